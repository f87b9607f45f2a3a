"""The default method: Pham's ICA for a first estimate, then guided ICA at the best window.

The window matters more than the source model. It must span the room's echoes, yet leave enough
frames to learn from, so the best one is 64 ms in a dry room and 500 ms in an office. ICA cannot
order the bins of so long a window, but the sources found at half its length can guide it.
"""

from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.kernels.demixing import Demixing
from sottovoce.kernels.ica import guided_ica, pham_ica
from sottovoce.separation.separator import Framing
from sottovoce.stft import frame_sizes, stft

LONGEST_SECONDS = 1.2
SHORTEST_SECONDS = 0.025
OVERLAP_FLOOR = 1e-3


@dataclass(frozen=True, eq=False)
class Estimate:
    framing: Framing
    demixing: Demixing
    signals: Floats  #: (samples, sources)

    @classmethod
    def of(
        cls, demixing: Demixing, framing: Framing, spectra: Complexes, microphone: int, length: int
    ) -> "Estimate":
        outputs = demixing.apply(spectra, microphone=microphone)
        return cls(framing, demixing, framing.signal(outputs, length))


def first_framing(rate: int, length: int) -> Framing:
    """About 128 ms, or less if the recording would hold fewer than eight windows."""
    window = 2 * frame_sizes(rate)[0]
    while 8 * window > length and window > 2 * SHORTEST_SECONDS * rate:
        window //= 2
    return Framing(rate, window)


class Search:
    """Separates one mixture at one window after another."""

    def __init__(self, mixture: Floats, rate: int, microphone: int, threads: int) -> None:
        self.mixture, self.rate, self.microphone, self.threads = mixture, rate, microphone, threads
        self.first = first_framing(rate, len(mixture))
        self.band_powers = self._fine_powers(mixture[:, [microphone]])[0].mean(axis=1)

    def rough_sources(self, sources: int, iterations: int) -> Floats:
        spectra = self.first.spectra(self.mixture)
        demixing = pham_ica(spectra, sources, iterations, self.threads)
        return self._estimate(self.first, spectra, demixing).signals

    def at_window(self, guide: Floats, window: int) -> Estimate:
        step = 2 * self.first.window
        while step < window:
            guide, step = self._refine(guide, step).signals, 2 * step
        return self._refine(guide, window)

    def at_best_window(self, guide: Floats) -> Estimate:
        """Doubles or halves the window for as long as the outputs come to overlap less."""
        best = self._refine(guide, self.first.window)
        least = self._overlap(best.signals)
        longest = min(LONGEST_SECONDS * self.rate, len(self.mixture) / 4)
        for factor in (2, 0.5):
            while SHORTEST_SECONDS * self.rate <= best.framing.window * factor <= longest:
                candidate = self._refine(best.signals, int(best.framing.window * factor))
                if (overlap := self._overlap(candidate.signals)) >= least:
                    break
                best, least = candidate, overlap
            if best.framing != self.first:
                break
        return best

    def _refine(self, guide: Floats, window: int) -> Estimate:
        framing = Framing(self.rate, window)
        powers = np.abs(framing.spectra(guide)) ** 2
        spectra = framing.spectra(self.mixture)
        return self._estimate(framing, spectra, guided_ica(spectra, powers, threads=self.threads))

    def _estimate(self, framing: Framing, spectra: Complexes, demixing: Demixing) -> Estimate:
        return Estimate.of(demixing, framing, spectra, self.microphone, len(self.mixture))

    def _overlap(self, signals: Floats) -> float:
        """The log of the outputs' geometric mean power over their total, averaged over cells.

        Talkers seldom share a cell, so it falls as less of one is left in another's output.
        """
        powers = self._fine_powers(signals)
        powers += (OVERLAP_FLOOR * self.band_powers + 1e-30)[:, None]
        by_band = np.log(powers / powers.sum(axis=0)).mean(axis=(0, 2))
        return float(by_band @ np.sqrt(self.band_powers))

    def _fine_powers(self, signals: Floats) -> Floats:
        """Powers in cells of about 16 ms and three bins, whichever window made the signals."""
        powers = np.abs(stft(signals, self.rate, window=frame_sizes(self.rate)[0] // 4)) ** 2
        cells: Floats = powers[:, :-2] + powers[:, 1:-1] + powers[:, 2:]
        return cells
