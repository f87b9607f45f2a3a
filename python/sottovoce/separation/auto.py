"""The default method: Pham's ICA for a first estimate, then guided ICA at the best window.

The window matters more than the source model. It must span the room's echoes, yet leave enough
frames to learn from, so the best one is 64 ms in a dry room and 500 ms in an office. ICA cannot
order the bins of so long a window, but the sources found at half its length can guide it.
"""

from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Floats
from sottovoce.separation.analysis import SHORTEST_SECONDS, Analysis, Estimate, usual_framing
from sottovoce.separation.separator import Framing
from sottovoce.solvers.ica import guided_ica, pham_ica
from sottovoce.stft import frame_sizes, stft

LONGEST_SECONDS = 1.2
OVERLAP_FLOOR = 1e-3
FRAME_WEIGHT = 0.5  # Of the overlap of whole frames, beside that of cells.
LENGTH_HANDICAP = 0.003  # For each doubling: more taps fit chance a little better.
CLEAR_LEAD = 0.04  # Less than this between the two starts says little of which is better.


@dataclass(eq=False)
class Search:
    """Separates one mixture at one window after another."""

    mixture: Floats
    rate: int
    sources: int
    iterations: int
    microphone: int
    threads: int

    def __post_init__(self) -> None:
        self.band_powers = self._fine_powers(self.mixture[:, [self.microphone]])[0].mean(axis=1)

    def at_window(self, window: int) -> Estimate:
        estimate = self._start(usual_framing(self.rate, len(self.mixture)))
        while estimate.framing.window != window:
            estimate = self._refine(estimate, min(2 * estimate.framing.window, window))
        return estimate

    def at_best_window(self) -> Estimate:
        """ICA needs the sources to share bins, which steady pitches do only at a short window.

        So it starts there too, but speech in a room does better from the usual one.
        """
        usual = self._start(usual_framing(self.rate, len(self.mixture)))
        short = self._start(Framing(self.rate, frame_sizes(self.rate)[0] // 2))
        best, least = self._climb(usual)
        if self._overlap(short) + CLEAR_LEAD < self._overlap(usual):
            rival, overlap = self._climb(short)
            if overlap < least + CLEAR_LEAD:
                return rival
        return best

    def _start(self, framing: Framing) -> Estimate:
        analysis = Analysis(self.mixture, framing)
        demixing = pham_ica(analysis.without_pauses(), self.sources, self.iterations, self.threads)
        return self._guided(analysis, analysis.estimate(demixing, self.microphone))

    def _climb(self, start: Estimate) -> tuple[Estimate, float]:
        """Doubles or halves the window for as long as the outputs come to overlap less."""
        best, least = start, self._overlap(start)
        longest = min(LONGEST_SECONDS * self.rate, len(self.mixture) / 4)
        for factor in (2, 0.5):
            while SHORTEST_SECONDS * self.rate <= best.framing.window * factor <= longest:
                candidate = self._refine(best, int(best.framing.window * factor))
                if (overlap := self._overlap(candidate)) >= least:
                    break
                best, least = candidate, overlap
            if best is not start:
                break
        return best, least

    def _refine(self, guide: Estimate, window: int) -> Estimate:
        return self._guided(Analysis(self.mixture, Framing(self.rate, window)), guide)

    def _guided(self, analysis: Analysis, guide: Estimate) -> Estimate:
        powers = np.abs(analysis.without_pauses(analysis.framing.spectra(guide.signals))) ** 2
        demixing = guided_ica(analysis.without_pauses(), powers, threads=self.threads)
        return analysis.estimate(demixing, self.microphone)

    def _overlap(self, estimate: Estimate) -> float:
        """The log of the outputs' geometric mean power over their total, in cells and in frames.

        Talkers seldom share a cell, so it falls as less of one is left in another's output. Only
        the frames show whether the bands are in the same order.
        """
        signals = estimate.signals
        if signals.shape[1] == 1:  # One source is set against all that was left out.
            signals = np.hstack([signals, self.mixture[:, [self.microphone]] - signals])
        powers = self._fine_powers(signals)
        powers += (OVERLAP_FLOOR * self.band_powers + 1e-30)[:, None]
        by_band = np.log(powers / powers.sum(axis=0)).mean(axis=(0, 2))
        frames = powers.sum(axis=1)
        return float(
            np.average(by_band, weights=np.sqrt(self.band_powers))
            + FRAME_WEIGHT * np.log(frames / frames.sum(axis=0)).mean()
            + LENGTH_HANDICAP * np.log2(estimate.framing.window)
        )

    def _fine_powers(self, signals: Floats) -> Floats:
        """Powers in cells of about 16 ms and three bins, whichever window made the signals."""
        powers = np.abs(stft(signals, self.rate, window=frame_sizes(self.rate)[0] // 4)) ** 2
        cells: Floats = powers[:, :-2] + powers[:, 1:-1] + powers[:, 2:]
        return cells
