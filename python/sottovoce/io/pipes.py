"""Audio on standard input and output: WAV of unknown length, or bare 16-bit samples."""

import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sottovoce.checks import Floats
from sottovoce.io import audio

NAME = "standard input"
_UNKNOWN_SIZE = 0xFFFFFFFF


@contextmanager
def opened(raw_rate: int | None, raw_channels: int) -> Iterator[Any]:
    """As `audio.opened`. With ``raw_rate``, the input is little-endian 16-bit with no header."""
    import soundfile

    raw = ("r", raw_rate, raw_channels, "PCM_16", "LITTLE", "RAW") if raw_rate else ()
    with audio.naming(NAME), soundfile.SoundFile(sys.stdin.fileno(), *raw, closefd=False) as file:
        yield file


@contextmanager
def writer(rate: int, subtype: str, *, raw: bool) -> Iterator[Callable[[Floats], None]]:
    """Yields a function that sends one channel's samples on at once."""
    out = sys.stdout.buffer
    if out.isatty():
        raise ValueError("Standard output is a terminal. Pipe it to a player, or name a file.")
    pcm = raw or subtype not in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")
    if not raw:  # libsndfile will not write WAV where it cannot go back to mend the header.
        tag, width = (1, 2) if pcm else (3, 4)
        layout = struct.pack("<HHIIHH", tag, 1, rate, rate * width, width, 8 * width)
        out.write(struct.pack("<4sI8sI", b"RIFF", _UNKNOWN_SIZE, b"WAVEfmt ", len(layout)))
        out.write(layout + struct.pack("<4sI", b"data", _UNKNOWN_SIZE))

    def write(samples: Floats) -> None:
        out.write((audio.to_pcm16(samples).astype("<i2") if pcm else samples.astype("<f4")).data)
        out.flush()

    yield write
