"""Imports of optional packages."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Put around an import, so that a failure says which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}. Install sottovoce with its {extra!r} extra: "
            f'pip install ".[{extra}]" in its folder.',
            name=error.name,
        ) from None
