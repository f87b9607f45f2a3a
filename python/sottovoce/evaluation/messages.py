"""What a long run tells its user: how far it has got, and why a scene failed."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress_bar(scenes: Iterable[Item], total: int) -> Iterable[Item]:
    """Counts the scenes on a terminal, once they have taken half a second."""
    from tqdm import tqdm

    yield from tqdm(scenes, total=total, unit="scene", delay=0.5, leave=False, disable=None)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
