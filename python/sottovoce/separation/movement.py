"""Follows talkers who move: from place to place by new filters, and in between by their leaks.

Filters that were learned from a whole recording are better than local ones if nobody moves. So
either step is kept only where it leaves the outputs overlapping clearly less.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.separation import microphones
from sottovoce.separation.analysis import Analysis, Estimate
from sottovoce.separation.overlap import Overlap
from sottovoce.separation.separator import Framing
from sottovoce.separation.streams import cross_faded
from sottovoce.separation.window_search import Search
from sottovoce.solvers.leak_tracking import track_leaks
from sottovoce.stft import frame_sizes

LOCAL_SECONDS, LOCAL_OVERLAP = 6, 1.5
LOCAL_LEAD = 0.1

LEAK_SECONDS, LEAK_OVERLAP = 32, 4
LEAK_ITERATIONS = 3
#: λ at 700 Hz, for one frame a second. Each is tried if the last has helped.
STIFFNESSES = 300, 100, 30
#: Chance lowers the overlap too, and more at a longer window, which has fewer frames.
LEAK_LEAD, LEAK_LEAD_A_SECOND = 0.01, 0.1


def relearned(
    blocks: Iterable[Floats],
    framing: Framing,
    filters: Complexes,
    search: Callable[[Floats], Search],
) -> Iterator[Floats]:
    """The mixture through ``filters``, or through local ones where those have gone stale."""
    bins, _, channels = filters.shape
    unchanged = np.broadcast_to(np.eye(channels), (bins, channels, channels))
    both = framing.stream(np.concatenate([unchanged, filters], axis=1), blocks)
    follower = _Follower(_no_longer_than(framing, 8), search)
    return cross_faded(
        both,
        lambda segment: follower.outputs(segment[:, :channels], segment[:, channels:]),
        LOCAL_SECONDS * framing.rate,
        round(LOCAL_OVERLAP * framing.rate),
    )


@dataclass(eq=False)
class _Follower:
    framing: Framing
    search: Callable[[Floats], Search]
    last: Estimate | None = None  #: The last segment's, if it had filters of its own.

    def outputs(self, mixture: Floats, fixed: Floats) -> Floats:
        """``fixed`` is what the whole recording's filters make of this segment."""
        sound = microphones.sound_samples(mixture, self.framing.rate)[:, None]
        if not (level := float(np.abs(mixture * sound).max(initial=0))):
            return fixed
        search = self.search(np.asarray(mixture * sound / level, np.float32))
        guide = np.asarray(fixed * sound / level, np.float32)
        analysis = Analysis(search.mixture, self.last.framing if self.last else self.framing)
        overlap_of_fixed = before = search.overlap.of(guide)
        start, candidates = guide, {}
        if self.last:  # While a talker pauses, the last filters remember where they were.
            carried = analysis.estimate(self.last.demixing, search.microphone)
            start = carried.signals
            candidates[carried] = before = search.overlap.of(start)
        refined = search.guided(analysis, start)
        candidates[refined] = search.overlap.of(refined.signals)
        if candidates[refined] + LOCAL_LEAD < before:
            # So stale a guide may have its bands in any order.
            fresh = search.at_best_window().in_order_of(start)
            candidates[fresh] = search.overlap.of(fresh.signals)
        best = min(candidates, key=candidates.__getitem__)
        if self.last:
            back_in_place = candidates[best] >= overlap_of_fixed and best.matches(guide)
        else:
            back_in_place = candidates[best] + LOCAL_LEAD >= overlap_of_fixed
        if back_in_place:
            self.last = None
            return fixed
        self.last = best
        return best.framing.filtered(best.demixing.filters(microphone=search.microphone), mixture)


def without_leaks(blocks: Iterable[Floats], framing: Framing, threads: int) -> Iterator[Floats]:
    """Outputs with the leaks that small movements cause returned to their sources."""
    framing = _no_longer_than(framing, 4)
    rate = framing.rate
    hertz = np.fft.rfftfreq(framing.window, 1 / rate)
    unit = (rate / framing.hop) ** 2 * 1000 / (hertz + 300)  # Shorter waves change sooner.
    lead = LEAK_LEAD + LEAK_LEAD_A_SECOND * framing.window / rate

    def tracked(outputs: Floats) -> Floats:
        if not (level := float(np.abs(outputs).max(initial=0))):
            return outputs
        scaled = np.asarray(outputs / level, np.float32)
        overlap, spectra = Overlap(scaled.sum(axis=1), rate), framing.spectra(scaled)
        least = overlap.of(scaled)
        for stiffness in STIFFNESSES:
            spectra = track_leaks(spectra, stiffness * unit, LEAK_ITERATIONS, threads)
            result = framing.signal(spectra, len(outputs))
            if (found := overlap.of(result)) + lead >= least:
                break
            outputs, least = result.astype(outputs.dtype) * level, found
        return outputs

    return cross_faded(blocks, tracked, LEAK_SECONDS * rate, LEAK_OVERLAP * rate)


def _no_longer_than(framing: Framing, multiple: int) -> Framing:
    """With a window of at most so many times 64 ms."""
    return Framing(framing.rate, min(framing.window, multiple * frame_sizes(framing.rate)[0]))
