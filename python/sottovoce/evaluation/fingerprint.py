"""Digests that change whenever a result could: of values, files, our code and a method."""

import hashlib
import pickle
from collections.abc import Callable
from functools import cache, partial
from inspect import isfunction
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def digest(*parts: object) -> str:
    """A digest of values that their `repr` describes in full."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """A digest of a file's content. Sizes and dates can stay the same when that changes."""
    state = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            state.update(block)
    return state.hexdigest()[:32]


@cache
def package_digest() -> str:
    """A digest of the code and weights with which sottovoce reads, cleans and scores a scene."""
    left_out = {"__pycache__", "cli", "reference", "reports"}
    paths = (p for p in PACKAGE.rglob("*") if left_out.isdisjoint(p.relative_to(PACKAGE).parts))
    return digest([file_digest(path) for path in sorted(paths) if path.is_file()])


def function_digest(function: Callable[..., object]) -> str | None:
    """None for someone else's function that states no `version`, since it may change unseen."""
    inner = function.func if isinstance(function, partial) else function
    version = getattr(function, "version", getattr(inner, "version", None))
    is_ours = isfunction(inner) and PACKAGE in Path(inner.__code__.co_filename).parents
    if version is None and not is_ours:
        return None
    bound = (function.args, function.keywords) if isinstance(function, partial) else ()
    try:
        settings = pickle.dumps(bound)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
    name = [getattr(inner, part, "") for part in ("__module__", "__qualname__")]
    return digest(name, version, settings)
