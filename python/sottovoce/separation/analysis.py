"""A mixture at one window: what the solvers see of it, and what their answer sounds like."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Complexes, Floats
from sottovoce.separation.separator import Framing
from sottovoce.solvers.demixing import Demixing
from sottovoce.stft import frame_sizes

SHORTEST_SECONDS = 0.025
# A frame is a pause if its energy is within so many times the noise's, and this share of the mean.
PAUSE_OVER_NOISE, PAUSE_UNDER_MEAN = 2, 0.05
SILENT = 1e-7  # Under this share of the mean, a frame does not even hold the noise.


def usual_framing(rate: int, length: int) -> Framing:
    """About 128 ms, or less if the recording would hold fewer than eight windows."""
    window = 2 * frame_sizes(rate)[0]
    while 8 * window > length and window > 2 * SHORTEST_SECONDS * rate:
        window //= 2
    return Framing(rate, window)


@dataclass(frozen=True, eq=False)
class Estimate:
    framing: Framing
    demixing: Demixing
    signals: Floats  #: (samples, sources)

    def reordered(self, order: NDArray[np.intp]) -> "Estimate":
        return Estimate(self.framing, self.demixing.reordered(order), self.signals[:, order])

    def first(self, sources: int) -> "Estimate":
        return Estimate(
            self.framing, Demixing(self.demixing.matrices, sources), self.signals[:, :sources]
        )

    def loudest_first(self, sources: int) -> "Estimate":
        """With its first so many sources in order of loudness."""
        order = np.arange(self.demixing.sources)
        order[:sources] = np.argsort(-np.einsum("tk,tk->k", self.signals, self.signals)[:sources])
        return self.reordered(order)

    def in_order_of(self, others: Floats) -> "Estimate":
        """With each source in the place of the one in (samples, sources) that it is most like."""
        return self.reordered(self._order_of(others))

    def matches(self, others: Floats) -> bool:
        """Whether the sources are in that order already."""
        return bool((np.diff(self._order_of(others)) == 1).all())

    def _order_of(self, others: Floats) -> NDArray[np.intp]:
        from scipy.optimize import linear_sum_assignment

        return np.asarray(linear_sum_assignment(others.T @ self.signals, maximize=True)[1])


class Analysis:
    def __init__(self, mixture: Floats, framing: Framing) -> None:
        self.framing, self.length = framing, len(mixture)
        self.spectra = framing.spectra(mixture)
        energies = np.vecdot(self.spectra.mT, self.spectra.mT).real.sum(axis=0)
        mean = energies.mean()
        noise = np.quantile(energies[energies >= SILENT * mean], 0.05)
        self.active = energies >= min(PAUSE_OVER_NOISE * noise, PAUSE_UNDER_MEAN * mean)

    def without_pauses(self, spectra: Complexes | None = None) -> Complexes:
        """The mixture's spectra, or others of the same frames.

        The solvers weigh quiet frames as much as loud ones, so they would separate a pause's noise.
        """
        chosen = self.spectra if spectra is None else spectra
        return chosen if self.active.all() else chosen.mT.compress(self.active, axis=1).mT

    def estimate(self, demixing: Demixing, microphone: int) -> Estimate:
        outputs = demixing.apply(self.spectra, microphone=microphone)
        return Estimate(self.framing, demixing, self.framing.signal(outputs, self.length))
