"""Takes back out the microphones' own noise, which demixing amplifies.

Sources are independent, but that noise reaches all outputs at once, with covariance Φ = σ² W Wᴴ.
So σ² shows in how the outputs correlate when they are quiet, and a source's own hiss is kept.
To first order the Wiener estimate is then ``y - Φ (y / p)``, with p the local power of y.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.separation.smoothing import box
from sottovoce.separation.streams import with_context
from sottovoce.solvers.demixing import apply_filters
from sottovoce.stft import frame_sizes, istft, stft

NEARBY_BINS, NEARBY_FRAMES = 1, 2  # On either side of a cell, for its local power.
POOLED_BINS = 8  # On either side of a bin, for σ².
#: ICA has already cancelled much of the correlation, so it understates σ² by about this much.
UNDERSTATEMENT = 3
#: Holds σ² down where the filters share so little noise that the correlation says nothing of it.
SHRINKAGE = 0.01
TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Hiss:
    covariances: Complexes  #: Φ, (bins, sources, sources), for signals divided by `level`
    level: float
    rate: int

    @classmethod
    def measure(cls, outputs: Floats, filters: Complexes, level: float, rate: int) -> "Hiss":
        """``filters`` made the ``outputs`` from microphones of unit power, at any window."""
        spectra = stft(outputs, rate, window=_window(rate))
        precision = np.ascontiguousarray(1 / _local_power(spectra).transpose(1, 0, 2))
        scores = np.ascontiguousarray(spectra.transpose(1, 0, 2) * precision)
        gram = _on_bins((filters @ filters.conj().mT).astype(complex), len(scores))
        gains = np.einsum("fii->fi", gram).real
        pairs = 1 - np.eye(len(spectra))

        # Least squares for y_i conj(y_j) ≈ σ² gram_ij, each cell weighted by 1 / (p_i p_j).
        seen = ((scores @ scores.conj().mT) * gram.conj()).real
        spread = np.abs(gram) ** 2 + SHRINKAGE * gains[:, :, None] * gains[:, None]
        sums = [(term * pairs).sum((1, 2)) for term in (seen, spread * (precision @ precision.mT))]
        above, below = (box(term, POOLED_BINS, 0) for term in sums)
        variance = UNDERSTATEMENT * np.maximum(above, 0) / (below + 1e-300)
        return cls(variance[:, None, None] * gram, level, rate)

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        hop = _window(self.rate) // 2
        return with_context(blocks, self.remove, hop, (NEARBY_FRAMES + 2) * hop)

    def remove(self, outputs: Floats) -> Floats:
        window = _window(self.rate)
        spectra = stft(outputs / self.level, self.rate, window=window)
        # Φ is at most its diagonal times the number of sources, so no cell is overcorrected.
        least = len(spectra) * np.einsum("fii->if", self.covariances).real[..., None]
        spectra *= 1 / np.maximum(_local_power(spectra), least.astype(outputs.dtype))
        noise = apply_filters(self.covariances, spectra)
        return outputs - self.level * istft(noise, self.rate, len(outputs), window=window)


def _window(rate: int) -> int:
    return frame_sizes(rate)[0] // 2


def _local_power(spectra: Complexes) -> Floats:
    return box(box(np.abs(spectra) ** 2, NEARBY_BINS, 1), NEARBY_FRAMES, 2) + TINY


def _on_bins(matrices: Complexes, bins: int) -> Complexes:
    """Averages the matrices that lie nearest to each of so many ``bins``."""
    ratio = (len(matrices) - 1) / (bins - 1)
    starts = np.rint((np.arange(bins) - 0.5) * ratio).clip(0).astype(int)
    counts = np.maximum(np.diff(starts, append=len(matrices)), 1)
    return np.asarray(np.add.reduceat(matrices, starts) / counts[:, None, None])
