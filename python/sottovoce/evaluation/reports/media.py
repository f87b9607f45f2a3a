"""Sound and spectrograms as data URLs, for a page that needs no other file."""

import base64
import io
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Floats
from sottovoce.stft import stft

RATE = 16000
RANGE_DB = 70
# From black through violet and orange to pale yellow, rising steadily in lightness.
GRADIENT = [
    (4, 3, 14),
    (60, 15, 110),
    (150, 40, 125),
    (235, 90, 85),
    (253, 170, 110),
    (252, 250, 195),
]


def sound_url(samples: Floats) -> str:
    import soundfile

    file = io.BytesIO()
    soundfile.write(file, samples, RATE, format="FLAC")
    return _url("audio/flac", file.getvalue())


def levels(samples: Floats) -> Floats:
    """A spectrogram in dB, with the highest frequency in the first row."""
    decibels: Floats = 20 * np.log10(np.abs(stft(samples, RATE, window=512, hop=256)) + 1e-12)
    return decibels[::-1]


def spectrogram_url(decibels: Floats, top: float) -> str:
    """The RANGE_DB below `top`, in 64 shades."""
    shades = np.clip(63 * (1 + (decibels - top) / RANGE_DB), 0, 63).astype(np.uint8)
    stops = np.linspace(0, 63, len(GRADIENT))
    palette = np.transpose([np.interp(range(64), stops, part) for part in np.transpose(GRADIENT)])
    return _url("image/png", _png(shades, palette.astype(np.uint8)))


def _png(pixels: NDArray[np.uint8], palette: NDArray[np.uint8]) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    height, width = pixels.shape
    rows = np.pad(pixels, ((0, 0), (1, 0)))  # Each row opens with its filter: none.
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0))  # 8-bit, indexed
        + chunk(b"PLTE", palette.tobytes())
        + chunk(b"IDAT", zlib.compress(rows.tobytes(), 1))
        + chunk(b"IEND", b"")
    )


def _url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
