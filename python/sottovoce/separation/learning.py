"""From an excerpt of a mixture to what separates it, by any of the methods."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sottovoce import checks
from sottovoce.checks import Complexes, Floats
from sottovoce.separation import microphones, movement
from sottovoce.separation.analysis import SHORTEST_SECONDS, Analysis, Estimate, usual_framing
from sottovoce.separation.clocks import Clocks
from sottovoce.separation.dereverberation import dereverberated
from sottovoce.separation.excerpt import excerpt
from sottovoce.separation.hiss import Hiss
from sottovoce.separation.lone_talker import LoneTalker
from sottovoce.separation.separator import Framing, Separator
from sottovoce.separation.streams import Pieces, Stage, gathered
from sottovoce.separation.underdetermined import SpatialModel
from sottovoce.separation.window_search import Search
from sottovoce.solvers import ica
from sottovoce.solvers.demixing import MAX_CHANNELS, SCALINGS, Demixing

SOLVERS = {"ica": ica.pham_ica, "auxiva": ica.auxiva, "ilrma": ica.ilrma}
#: Each method, and the iterations that it makes unless it is told otherwise.
METHODS = {"auto": 10, "ica": 10, "auxiva": 50, "ilrma": 100}
NOTABLE_OFFSET = 0.03  # A mean under this share of a channel's deviation is part of the sound.


@dataclass(frozen=True, eq=False)
class _Core:
    """How a prepared mixture is separated, for one microphone."""

    framing: Framing
    filters: Complexes | None
    stages: tuple[Stage, ...]

    @classmethod
    def fixed(cls, framing: Framing, filters: Complexes) -> "_Core":
        return cls(framing, filters, (partial(framing.stream, filters),))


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
        dereverberate: bool = False,
        threads: int = 1,
        scaling: str = "microphone",
    ) -> None:
        checks.one_of(method, "method", METHODS)
        checks.one_of(scaling, "scaling", SCALINGS)
        self.method, self.scaling, self.dereverberate = method, scaling, dereverberate
        self.channels, self.rate = channels, checks.rate(rate)
        self.sources = checks.whole(
            channels if sources is None else sources, "The number of sources", 1, MAX_CHANNELS
        )
        self.is_default = method == "auto" and scaling == "microphone"
        if self.sources > channels and not self.is_default:
            raise ValueError(f"Only the defaults find {sources} sources for {channels} channels.")
        self.window = None if window is None else checks.whole(window, "window", 16, 2 * self.rate)
        self.iterations = METHODS[method] if iterations is None else checks.iterations(iterations)
        self.microphone = checks.whole(microphone, "microphone", 0, channels - 1)
        self.threads = checks.threads(threads)

    def listen(self, pieces: Pieces, length: int, listeners: Iterable[int]) -> list[Separator]:
        """A separator for each of the ``listeners``, which are microphones. All keep one order."""
        clocks = Clocks.compare(pieces("aligning"), self.channels, self.microphone, self.rate)
        aligned = partial(clocks.stream, length=length)
        heard = excerpt(aligned(pieces("listening")), (length, self.channels), self.rate)
        return [
            replace(separator, preparation=(aligned, *separator.preparation))
            for separator in self._learn(heard, listeners)
        ]

    def _learn(self, mixture: Floats, listeners: Iterable[int]) -> list[Separator]:
        offsets, levels, levelled = _levelled(mixture, self.rate)
        framing = usual_framing(self.rate, len(mixture))
        if self.window is not None:
            framing = Framing(self.rate, self.window)
        if len(mixture) < SHORTEST_SECONDS * self.rate or not levelled.any():
            return [self._pass_through(framing, listener) for listener in listeners]
        by_source = self.scaling == "minimal-distortion"
        references = range(self.sources) if by_source else [self.microphone]
        microphones.check_signals(levelled, min(self.sources, self.channels), references)

        before: list[Stage] = [partial(_less, offsets)]
        after: list[Stage] = []
        if self.dereverberate:
            dry = partial(dereverberated, rate=self.rate, threads=self.threads)
            levelled = gathered(dry([levelled]), len(levelled))
            before.append(dry)
            if self.sources > 1:
                # A talker's own pauses show their echoes far better than the mixture's do.
                after.append(partial(dry, shared_power=False))
        learn = self._by_search if self.method == "auto" else self._by_solver
        if self.sources > self.channels:
            learn = self._by_clustering
        cores = map(learn(levelled, levels, framing), listeners)
        return [Separator(c.framing, c.filters, tuple(before), (*c.stages, *after)) for c in cores]

    def _by_clustering(
        self, mixture: Floats, levels: Floats, framing: Framing
    ) -> Callable[[int], _Core]:
        microphones.check_not_mono(mixture, levels, self.rate)
        model = SpatialModel.learn(mixture, framing, self.sources, self.threads).for_levels(levels)
        return lambda listener: _Core(framing, None, (partial(model.stream, microphone=listener),))

    def _by_search(
        self, mixture: Floats, levels: Floats, framing: Framing
    ) -> Callable[[int], _Core]:
        search = self._search(mixture, self.sources, self.microphone)
        found = search.at_window(self.window) if self.window else search.at_best_window()
        found = found.loudest_first(self.sources)
        complete = found if found.demixing.sources == self.channels else search.complete
        lone = LoneTalker.find(mixture, complete.signals, self.rate)
        if self.sources > 1:
            microphones.check_not_mono(mixture, levels, self.rate, None if lone else found)
        if lone and self.is_default:
            if self.sources > 1:
                warnings.warn(
                    "Only one talker was found, who is in the first output.", stacklevel=1
                )
            parts = partial(self._filters, complete, levels)
            return lambda listener: _Core.fixed(
                complete.framing, lone.gathered(parts(listener))[:, : self.sources]
            )
        return partial(self._following, found, mixture, levels)

    def _following(self, found: Estimate, mixture: Floats, levels: Floats, listener: int) -> _Core:
        """The filters, and the steps that follow movement and remove hiss."""
        framing, filters = found.framing, self._filters(found, levels, listener)
        wanted = filters[:, : self.sources]
        if not self.is_default or found.demixing.sources == 1:
            return _Core.fixed(framing, wanted)
        stages = list(_Core.fixed(framing, filters).stages)
        if len(mixture) > 1.5 * movement.LOCAL_SECONDS * self.rate:
            search = partial(self._search, sources=found.demixing.sources, microphone=listener)
            stages = [partial(movement.relearned, framing=framing, filters=filters, search=search)]
        stages.append(partial(movement.without_leaks, framing=framing, threads=self.threads))
        unit = found.demixing.filters(microphone=listener)
        heard = found.signals if listener == self.microphone else framing.filtered(unit, mixture)
        hiss = Hiss.measure(heard, unit, float(levels[listener]), self.rate)
        return _Core(framing, wanted, (*stages, hiss.stream, partial(_first, self.sources)))

    def _by_solver(
        self, mixture: Floats, levels: Floats, framing: Framing
    ) -> Callable[[int], _Core]:
        analysis, solver = Analysis(mixture, framing), SOLVERS[self.method]
        demixing = solver(analysis.without_pauses(), self.sources, self.iterations, self.threads)
        found = analysis.estimate(demixing, self.microphone).loudest_first(self.sources)
        if self.sources > 1:
            microphones.check_not_mono(mixture, levels, self.rate, found)
        return lambda listener: _Core.fixed(framing, self._filters(found, levels, listener))

    def _filters(self, found: Estimate, levels: Floats, listener: int) -> Complexes:
        """For the channels at their own ``levels``."""
        demixing = Demixing(found.demixing.matrices / levels, found.demixing.sources)
        return demixing.filters(self.scaling, listener)

    def _search(self, mixture: Floats, sources: int, microphone: int) -> Search:
        return Search(mixture, self.rate, sources, self.iterations, microphone, self.threads)

    def _pass_through(self, framing: Framing, listener: int) -> Separator:
        """With nothing to learn from, the first output is the microphone and the rest silence."""
        filters = np.zeros((framing.window // 2 + 1, self.sources, self.channels), complex)
        filters[:, 0, listener] = 1
        return Separator(framing, filters, (), _Core.fixed(framing, filters).stages)


def _first(count: int, blocks: Iterable[Floats]) -> Iterator[Floats]:
    return (block[:, :count] for block in blocks)


def _less(offsets: Floats, blocks: Iterable[Floats]) -> Iterator[Floats]:
    """The filters would amplify each channel's DC offset."""
    return (block - offsets for block in blocks)


def _levelled(mixture: Floats, rate: int) -> tuple[Floats, Floats, Floats]:
    """Each channel's offset and level, and the mixture in float32 at zero mean and unit power.

    It is silenced wherever a microphone is at fault.
    """
    channels = np.array(mixture.T, np.float64, order="C")
    length = max(len(mixture), 1)
    means = channels.sum(axis=1) / length
    channels -= means[:, None]
    channels *= microphones.sound_samples(channels.T, rate)
    levels = np.sqrt(np.einsum("ct,ct->c", channels, channels) / length)
    offsets = np.where(np.abs(means) > NOTABLE_OFFSET * levels, means, 0)
    constant = levels <= 1e-12 * np.abs(means)
    levels[constant], channels[constant] = 1, 0
    channels /= levels[:, None]
    return offsets.astype(mixture.dtype), levels, channels.astype(np.float32).T
