"""Audio on standard input and output: WAV of unknown length, or bare 16-bit samples."""

import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sottovoce import checks
from sottovoce.io import encoding
from sottovoce.io.decoding import Reader


@contextmanager
def opened(raw_rate: int | None, raw_channels: int) -> Iterator[Reader]:
    """As `audio.opened`. With ``raw_rate``, the input is little-endian 16-bit with no header."""
    bare = None if raw_rate is None else (checks.rate(raw_rate), raw_channels)
    reader = Reader(sys.stdin.buffer, "standard input", bare)
    if not reader.is_pipe:
        yield reader
        return
    with _ended_by_interrupt():
        yield reader


@contextmanager
def _ended_by_interrupt() -> Iterator[None]:
    """Ctrl-C is how a live recording ends, so the first one only ends the input."""
    interrupted = False

    def end_input(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, usual)
        os.dup2(nothing, sys.stdin.fileno())

    nothing = os.open(os.devnull, os.O_RDONLY)
    usual = signal.signal(signal.SIGINT, end_input)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        os.close(nothing)
    if interrupted:
        warnings.warn("Ctrl-C ended the input. What came before it is kept.", stacklevel=1)


@contextmanager
def writer(rate: int, subtype: str | None, *, raw: bool) -> Iterator[encoding.Append]:
    """Yields a function that sends one channel's samples on at once."""
    if sys.stdout.isatty():
        raise ValueError("Standard output is a terminal. Pipe it to a player, or name a file.")
    name = "standard output"
    is_fine = subtype in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")
    written = "FLOAT" if is_fine and not raw else "PCM_16"
    with (
        encoding.by_ffmpeg("pipe:1", name, "S16LE" if raw else "WAV", written, rate, 1) as put,
        encoding.quantising(put, name, written) as append,
    ):
        yield append
