"""From an excerpt of a mixture to the filters that separate it, by any of the methods."""

import numpy as np

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.separation import auto, microphones
from sottovoce.separation.analysis import SHORTEST_SECONDS, Analysis, Estimate, usual_framing
from sottovoce.separation.hiss import Hiss
from sottovoce.separation.separator import Framing, Separator
from sottovoce.solvers import ica
from sottovoce.solvers.demixing import SCALINGS, Demixing

SOLVERS = {"ica": ica.pham_ica, "auxiva": ica.auxiva, "ilrma": ica.ilrma}
#: Each method, and the iterations that it makes unless it is told otherwise.
METHODS = {"auto": 10, "ica": 10, "auxiva": 50, "ilrma": 100}
NOTABLE_OFFSET = 0.03  # A mean under this share of a channel's deviation is part of the sound.


class Learner:
    """Checks the options of `separate` at once, before a long recording is read."""

    def __init__(
        self,
        channels: int,
        rate: int,
        *,
        sources: int | None = None,
        method: str = "auto",
        window: int | None = None,
        iterations: int | None = None,
        microphone: int = 0,
        threads: int = 1,
        scaling: str = "microphone",
    ) -> None:
        checks.one_of(method, "method", METHODS)
        checks.one_of(scaling, "scaling", SCALINGS)
        self.method, self.scaling = method, scaling
        self.rate = checks.rate(rate)
        self.sources = ica.source_count(sources, channels)
        self.window = None if window is None else checks.whole(window, "window", 16, 2 * self.rate)
        self.iterations = METHODS[method] if iterations is None else checks.iterations(iterations)
        self.microphone = checks.whole(microphone, "microphone", 0, channels - 1)
        self.threads = checks.threads(threads)

    def learn(self, mixture: Floats) -> Separator:
        offsets, levels, levelled = _levelled(mixture)
        framing = usual_framing(self.rate, len(mixture))
        if self.window is not None:
            framing = Framing(self.rate, self.window)
        if len(mixture) < SHORTEST_SECONDS * self.rate or not levelled.any():
            return self._pass_through(framing, offsets)
        by_source = self.scaling == "minimal-distortion"
        references = range(self.sources) if by_source else [self.microphone]
        microphones.check_signals(levelled, self.sources, references)

        found = self._estimate(levelled, framing)
        order = np.argsort(-np.einsum("tk,tk->k", found.signals, found.signals))
        demixing = found.demixing.reordered(order)
        hiss = None
        if self.method == "auto" and self.scaling == "microphone" and self.sources > 1:
            filters = demixing.filters(microphone=self.microphone)
            level = float(levels[self.microphone])
            hiss = Hiss.measure(found.signals[:, order], filters, level, self.rate)
        demixing = Demixing(demixing.matrices / levels, self.sources)
        filters = demixing.filters(self.scaling, self.microphone)
        return Separator(filters, found.framing, offsets, hiss)

    def _estimate(self, mixture: Floats, framing: Framing) -> Estimate:
        if self.method != "auto":
            analysis = Analysis(mixture, framing)
            solver = SOLVERS[self.method]
            demixing = solver(
                analysis.without_pauses(), self.sources, self.iterations, self.threads
            )
            return analysis.estimate(demixing, self.microphone)
        search = auto.Search(
            mixture, self.rate, self.sources, self.iterations, self.microphone, self.threads
        )
        return search.at_window(self.window) if self.window else search.at_best_window()

    def _pass_through(self, framing: Framing, offsets: Floats) -> Separator:
        """With nothing to learn from, the first output is the microphone and the rest silence."""
        filters = np.zeros((framing.window // 2 + 1, self.sources, len(offsets)), complex)
        filters[:, 0, self.microphone] = 1
        return Separator(filters, framing, np.zeros_like(offsets))


def _levelled(mixture: Floats) -> tuple[Floats, Floats, Floats]:
    """Each channel's offset and level, and the mixture in float32 at zero mean and unit power."""
    channels = np.array(mixture.T, np.float64, order="C")
    length = max(len(mixture), 1)
    means = channels.sum(axis=1) / length
    channels -= means[:, None]
    levels = np.sqrt(np.einsum("ct,ct->c", channels, channels) / length)
    offsets = np.where(np.abs(means) > NOTABLE_OFFSET * levels, means, 0)
    constant = levels <= 1e-12 * np.abs(means)
    levels[constant], channels[constant] = 1, 0
    channels /= levels[:, None]
    return offsets.astype(mixture.dtype), levels, channels.astype(np.float32).T
