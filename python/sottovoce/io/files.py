"""Writing that loses nothing: no input overwritten, and no partial file under a final name."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sottovoce.checks import AnyPath

#: As an input it is standard input, and as an output standard output.
PIPE = Path("-")

# The outputs that were absent when they were checked, and that `atomic` must therefore not replace.
_promised_new: set[Path] = set()


def check_output(path: AnyPath, inputs: Iterable[AnyPath] = (), *, force: bool = False) -> None:
    """Refuses an output that is one of ``inputs``, or that exists unless ``force`` is set."""
    check_outputs([path], inputs, force=force)


def check_outputs(
    paths: Iterable[AnyPath], inputs: Iterable[AnyPath] = (), *, force: bool = False
) -> None:
    """`check_output` for several, which must also differ from each other."""
    sources = {_identity(Path(source)) for source in inputs} - {None}
    planned: set[Path] = set()
    for output in map(Path, paths):
        if (resolved := output.resolve()) in planned:
            raise ValueError(f"Two results would both be written to {output}. Keep them apart.")
        planned.add(resolved)
        _promised_new.discard(resolved)
        if output == PIPE:
            continue
        if not output.exists():
            _promised_new.update([] if force else [resolved])
            continue
        if _identity(output) in sources:
            raise ValueError(f"{output} is also an input. Choose another name for the output.")
        _require_regular(output)
        if not force:
            raise ValueError(f"{output} exists already. Use --force to replace it.")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == PIPE else path.stat()
    except OSError:
        return None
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
    mode = stat.S_IMODE(final.stat().st_mode) if final.exists() else None
    try:
        partial.touch(0o666 if mode is None else 0o600)
        yield partial
        if mode is not None:
            partial.chmod(mode)
        if final in _promised_new:
            _claim(final)
        partial.replace(final)
    finally:
        _promised_new.discard(final)
        partial.unlink(missing_ok=True)


def write_text(path: AnyPath, pieces: Iterable[str]) -> None:
    """Writes UTF-8 through `atomic`, with the line endings that it is given."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def _claim(path: Path) -> None:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise ValueError(f"{path} was written by another run meanwhile, and is kept.") from None
