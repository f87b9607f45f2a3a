"""The part of a recording that the filters are learned from: all of it, or about a minute."""

from collections.abc import Iterable

import numpy as np

from sottovoce.checks import Floats
from sottovoce.stft import frame_sizes, stft

PIECE_SECONDS = 4
MOST_PIECES = 16
MOST_VALUES = 1 << 24  # Samples times channels. This bounds the memory at high rates.


def piece_size(rate: int) -> int:
    return PIECE_SECONDS * rate


def excerpt(pieces: Iterable[Floats], shape: tuple[int, ...], rate: int) -> Floats:
    """From each of several equal stretches, the piece in which most directions are heard.

    ``pieces`` are consecutive, of `piece_size`, and make up a recording of ``shape``.
    """
    length, channels = shape
    count = -(-length // piece_size(rate))
    stretches = int(np.clip(MOST_VALUES // (piece_size(rate) * channels), 2, MOST_PIECES))
    if count <= stretches:
        return np.concatenate(list(pieces) or [np.empty((0, channels))])
    best: dict[int, tuple[float, Floats]] = {}
    for index, piece in enumerate(pieces):
        stretch, volume = index * stretches // count, _volume(piece, rate)
        if stretch not in best or volume > best[stretch][0]:
            best[stretch] = volume, piece
    return np.concatenate([piece for _, piece in best.values()])


def _volume(piece: Floats, rate: int) -> float:
    """The mean log determinant of the bins' covariances. Each talker adds a dimension to it."""
    spectra = stft(piece, rate, window=frame_sizes(rate)[0] // 2).transpose(1, 0, 2)
    spectra = spectra.astype(np.complex128, order="C")
    covariances = spectra @ spectra.conj().mT
    diagonal = np.einsum("fii->fi", covariances)
    diagonal += 1e-6 * diagonal + 1e-100
    return float(np.linalg.slogdet(covariances).logabsdet.mean())
