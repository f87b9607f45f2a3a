"""The default method: Pham's ICA for a first estimate, then guided ICA at the best window.

The window matters more than the source model. It must span the room's echoes, yet leave enough
frames to learn from, so the best one is 64 ms in a dry room and 500 ms in an office. ICA cannot
order the bins of so long a window, but the sources found at half its length can guide it.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sottovoce.checks import Floats
from sottovoce.separation.analysis import SHORTEST_SECONDS, Analysis, Estimate, usual_framing
from sottovoce.separation.overlap import Overlap
from sottovoce.separation.separator import Framing
from sottovoce.solvers.ica import guided_ica, pham_ica
from sottovoce.stft import frame_sizes, stft

LONGEST_SECONDS = 1.2
LENGTH_HANDICAP = 0.003  # For each doubling: more taps fit chance a little better.
CLEAR_LEAD = 0.05  # Less than this between two estimates says little of which is better.
STEADY = 0.5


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
        self.overlap = Overlap(self.mixture[:, self.microphone], self.rate)

    @cached_property
    def complete(self) -> Estimate:
        """An output for every channel, at the usual window."""
        return self._ica(usual_framing(self.rate, len(self.mixture)))

    def at_window(self, window: int) -> Estimate:
        estimate = self._with_background(self.complete)
        while estimate.framing.window != window:
            estimate = self._refine(estimate, min(2 * estimate.framing.window, window))
        return estimate

    def at_best_window(self) -> Estimate:
        """ICA needs the sources to share bins, which steady pitches do only at a short window.

        So if shorter windows do better, it starts again from there. Outputs of steady noise may
        follow the sources that were asked for.
        """
        best, least = self._climb(self.complete)
        if best.framing.window < self.complete.framing.window:
            rival, cost = self._climb(self._ica(Framing(self.rate, frame_sizes(self.rate)[0] // 2)))
            best = rival if cost < least + CLEAR_LEAD else best
        if self.sources == best.demixing.sources:
            return best
        ranked, steadiness = self._talkers_first(best)
        if steadiness > STEADY:
            return ranked
        # Outputs that are not noise may hold a talker's echoes, which a background would not.
        rival, cost = self._climb(self._with_background(self.complete))
        return rival if cost < self._cost(ranked.first(self.sources)) + CLEAR_LEAD else ranked

    def _ica(self, framing: Framing) -> Estimate:
        analysis = Analysis(self.mixture, framing)
        demixing = pham_ica(analysis.without_pauses(), None, self.iterations, self.threads)
        return self.guided(analysis, analysis.estimate(demixing, self.microphone).signals)

    def _talkers_first(self, complete: Estimate) -> tuple[Estimate, float]:
        """By how much their level varies, and the share of the other outputs that is steady."""
        energies = (np.abs(stft(complete.signals, self.rate)) ** 2).sum(axis=1)
        order = np.argsort(-energies.std(axis=1))
        spare = energies[order[self.sources :]].sum(axis=0)
        return complete.reordered(order), float(np.quantile(spare, 0.1) / (spare.mean() + 1e-20))

    def _with_background(self, complete: Estimate) -> Estimate:
        """The talkers, with all else taken as one steady background."""
        if self.sources == complete.demixing.sources:
            return complete
        talkers = self._talkers_first(complete)[0].first(self.sources)
        return self._refine(talkers, complete.framing.window)

    def _climb(self, start: Estimate) -> tuple[Estimate, float]:
        """Doubles or halves the window for as long as the outputs come to overlap less."""
        best, least = start, self._cost(start)
        longest = min(LONGEST_SECONDS * self.rate, len(self.mixture) / 4)
        for factor in (2, 0.5):
            while SHORTEST_SECONDS * self.rate <= best.framing.window * factor <= longest:
                candidate = self._refine(best, int(best.framing.window * factor))
                if (cost := self._cost(candidate)) >= least:
                    break
                best, least = candidate, cost
            if best is not start:
                break
        return best, least

    def _refine(self, guide: Estimate, window: int) -> Estimate:
        return self.guided(Analysis(self.mixture, Framing(self.rate, window)), guide.signals)

    def guided(self, analysis: Analysis, guides: Floats) -> Estimate:
        """The sources that rough (samples, sources) ``guides`` stand for, in their order."""
        powers = np.abs(analysis.without_pauses(analysis.framing.spectra(guides))) ** 2
        demixing = guided_ica(analysis.without_pauses(), powers, threads=self.threads)
        return analysis.estimate(demixing, self.microphone)

    def _cost(self, estimate: Estimate) -> float:
        return self.overlap.of(estimate.signals) + LENGTH_HANDICAP * math.log2(
            estimate.framing.window
        )
