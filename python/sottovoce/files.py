"""Writing that loses nothing: no input overwritten, and no partial file under a final name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sottovoce.checks import AnyPath


def check_output(path: AnyPath, inputs: Iterable[AnyPath] = (), *, force: bool = False) -> None:
    """Refuses an output that is one of ``inputs``, or that exists unless ``force`` is set."""
    output = Path(path)
    if not output.exists():
        return
    if any(Path(source).exists() and output.samefile(source) for source in inputs):
        raise ValueError(f"{output} is also an input. Choose another name for the output.")
    if not output.is_file():
        raise ValueError(f"{output} is not a regular file. Choose another name for the output.")
    if not force:
        raise ValueError(f"{output} exists already. Use --force to replace it.")


@contextmanager
def atomic(path: AnyPath) -> Iterator[Path]:
    """Yields a hidden path, with the same suffix, that becomes ``path`` if the block succeeds."""
    final = Path(path).resolve()
    if final.exists() and not final.is_file():
        raise ValueError(f"{path} is not a regular file. Choose another name for the output.")
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".partial-{os.urandom(6).hex()}{final.suffix}")
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)
