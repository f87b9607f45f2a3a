"""Writing that loses nothing: no input overwritten, and no partial file under a final name."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sottovoce.checks import AnyPath


def check_output(path: AnyPath, inputs: Iterable[AnyPath] = (), *, force: bool = False) -> None:
    """Refuses an output that is one of ``inputs``, or that exists unless ``force`` is set."""
    check_outputs([path], inputs, force=force)


def check_outputs(
    paths: Iterable[AnyPath], inputs: Iterable[AnyPath] = (), *, force: bool = False
) -> None:
    """`check_output` for several, which must also differ from each other."""
    sources = {_identity(Path(source)) for source in inputs if Path(source).exists()}
    planned: set[Path] = set()
    for output in map(Path, paths):
        if (resolved := output.resolve()) in planned:
            raise ValueError(f"Two results would both be written to {output}. Keep them apart.")
        planned.add(resolved)
        if not output.exists():
            continue
        if _identity(output) in sources:
            raise ValueError(f"{output} is also an input. Choose another name for the output.")
        _require_regular(output)
        if not force:
            raise ValueError(f"{output} exists already. Use --force to replace it.")


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name and link of one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _require_regular(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a regular file. Choose another name for the output.")


@contextmanager
def atomic(path: AnyPath) -> Iterator[Path]:
    """Yields a hidden path, with the same suffix, that becomes ``path`` if the block succeeds."""
    _require_regular(Path(path))
    final = Path(path).resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".partial-{os.urandom(6).hex()}{final.suffix}")
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)
