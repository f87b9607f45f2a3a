"""Digests that change whenever a result could: of files, and of Python callables."""

import dis
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

PACKAGE = Path(__file__).parents[1]
# A file of weights or settings that a function names is part of it. Its log file is not.
DATA_SUFFIXES = (
    *(".svm", ".npy", ".npz", ".pt", ".pth", ".ckpt", ".safetensors", ".onnx", ".h5", ".pkl"),
    *(".bin", ".mat", ".json", ".yaml", ".yml", ".toml"),
)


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
def package_digest(*left_out: str) -> str:
    """A digest of sottovoce's code, Python and compiled, without the sub-packages named."""
    paths = sorted(p for p in PACKAGE.rglob("*") if p.suffix in (".py", ".so", ".pyd"))
    return digest(
        [file_digest(p) for p in paths if p.relative_to(PACKAGE).parts[0] not in left_out]
    )


def methods_digest() -> str:
    """A digest of the code that sottovoce's own methods run."""
    return package_digest("cli", "evaluation", "reference")


def scoring_digest() -> str:
    """A digest of the code that reads a scene, calls a method and scores its output."""
    names = ("methods", "recording", "scores", "trial")
    return digest([file_digest(PACKAGE / "evaluation" / f"{name}.py") for name in names])


def value_digest(value: object) -> str | None:
    """A digest of any value. That of a function covers its code and all that it reaches by name.

    It is None if something on the way cannot be pickled, and so could change unseen.
    """
    state = hashlib.sha256()
    try:
        _Fingerprinter(SimpleNamespace(write=state.update)).dump(value)
    except Exception:  # an object's own pickling code may raise anything
        return None
    return state.hexdigest()[:32]


class _Fingerprinter(pickle.Pickler):
    """A pickler that writes out the content of functions, classes and modules, not their names."""

    def persistent_id(self, value: Any) -> Any:
        """Stands in for text, whose sharing and order in sets differ between interpreters."""
        if type(value) in (set, frozenset) and all(type(item) is str for item in value):
            return sorted(value)
        if type(value) is not str and not isinstance(value, Path):
            return None
        text = str(value)
        if text.lower().endswith(DATA_SUFFIXES) and os.path.isfile(text):  # noqa: PTH113 (any text)
            text += file_digest(Path(text))
        return text.encode(errors="surrogatepass")

    def reducer_override(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        content = _content(value)
        # As the state of an empty shell, content may refer back to the value that it describes.
        return NotImplemented if content is None else (tuple, (), content)


def _content(value: Any) -> object:
    if isinstance(value, CodeType):
        return value.co_code, *map(list, (value.co_names, value.co_varnames, value.co_consts))
    if isinstance(value, ModuleType):
        return value.__name__, _release(value.__name__) or _members(value)
    if isinstance(value, FunctionType):
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        if release := _release(value.__globals__.get("__name__", "")):
            return value.__qualname__, release, closure
        used = list(_names_used(value.__code__, value.__globals__))
        return value.__code__, value.__defaults__, value.__kwdefaults__, closure, vars(value), used
    if isinstance(value, type):
        return value.__qualname__, _release(value.__module__) or (value.__bases__, _members(value))
    if isinstance(value, property):
        return [value.fget]
    if hasattr(type(value), "cache_info") or isinstance(value, (staticmethod, classmethod)):
        return [value.__wrapped__]
    return None


def _members(owner: ModuleType | type) -> list[tuple[str, object]]:
    """What a module or a class defines, without Python's own bookkeeping."""
    return [
        (name, member)
        for name, member in vars(owner).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    ]


def _names_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[object]:
    """The globals that the code reads and the modules that it imports."""
    operations = list(dis.get_instructions(code))
    for index, operation in enumerate(operations):
        if operation.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(operation.argval)
        elif operation.opname == "IMPORT_NAME":
            dots = "." * operations[index - 2].argval
            name = resolve_name(dots + operation.argval, namespace.get("__package__"))
            yield _release(name) or import_module(name)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_used(constant, namespace)


def _release(module: str) -> str | None:
    """What tells this release of an installed library from others. None for the user's own code."""
    package = module.partition(".")[0]
    if package == PACKAGE.name:
        is_evaluation = module.startswith(f"{package}.evaluation")
        return package_digest("cli", "reference") if is_evaluation else methods_digest()
    if package in ("", "__main__"):
        return None
    spec = find_spec(package)
    origin = Path(spec.origin) if spec and spec.origin else Path()
    if {"site-packages", "dist-packages"}.intersection(origin.parts) or origin.suffix in (
        ".so",
        ".pyd",
    ):
        return f"{package} {origin.stat().st_mtime_ns}"  # installing a release rewrites its files
    return sys.version if package in sys.stdlib_module_names else None
