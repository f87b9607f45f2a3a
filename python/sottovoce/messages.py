"""What a long job tells its user: how far it has got, and why it failed."""

from collections.abc import Iterable
from typing import Any

#: Failures that are reported as a sentence, with no traceback.
USER_ERRORS = (ValueError, OSError, ModuleNotFoundError, MemoryError)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    return str(error) if isinstance(error, USER_ERRORS) else f"{type(error).__name__}: {error}"


def progress_bar(
    total: float | None, unit: str, items: Iterable[Any] | None = None, *, shown: bool = True
) -> Any:
    """A tqdm bar, shown on a terminal once a job has taken half a second."""
    from tqdm import tqdm

    style = {"delay": 0.5, "leave": False, "unit_scale": unit == "s"}
    return tqdm(items, total=total, unit=unit, disable=None if shown else True, **style)
