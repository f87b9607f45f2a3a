"""`separate`: from a recording with several microphones to each source alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Complexes, Floats
from sottovoce.separation import microphones
from sottovoce.separation.excerpt import excerpt, piece_size, pieces_of
from sottovoce.separation.learning import Learner
from sottovoce.separation.separator import Framing, Separator


@dataclass(frozen=True, eq=False)
class Separation:
    """The sources as spectra, for a caller who wants to work on them before they are sound."""

    spectra: Complexes  #: (sources, bins, frames), as `stft` gives them at this window and hop
    rate: int
    window: int
    hop: int
    length: int

    def signals(self, spectra: Complexes | None = None) -> Floats:
        """(samples, sources), from these spectra or from others of the same frames."""
        chosen = self.spectra if spectra is None else spectra
        return Framing(self.rate, self.window).signal(chosen, self.length)


def separate(
    mixture: ArrayLike,
    rate: int,
    *,
    sources: int | None = None,
    method: str = "auto",
    window: int | None = None,
    iterations: int | None = None,
    microphone: int = 0,
    threads: int = 1,
) -> Floats:
    """The (samples, sources) in a (samples, channels) mixture, loudest first.

    Neither the sources nor the 2 to 8 microphones may move.

    Args:
        sources: How many to find. By default as many as there are channels, which is the most.
        method: "auto", or one solver alone: "ica" (Pham's), "auxiva" or "ilrma".
        window: In samples. By default "auto" finds the best, and the others use about 128 ms.
        iterations: Of the solver; for "auto", of the ICA that it starts with.
        microphone: Each source is given as this channel hears it.
    """
    samples, separator = _learn(
        mixture,
        rate,
        sources=sources,
        method=method,
        window=window,
        iterations=iterations,
        microphone=microphone,
        threads=threads,
    )
    separated = np.empty((len(samples), separator.filters.shape[1]), samples.dtype)
    done = 0
    for block in separator.sources(pieces_of(samples, 4 * piece_size(separator.framing.rate))):
        separated[done : done + len(block)] = block
        done += len(block)
    return separated


def separate_spectra(mixture: ArrayLike, rate: int, **options: Any) -> Separation:
    """As `separate`, but stops at the demixed spectra, with any hiss still in them.

    It takes the same options, and also the ``scaling`` of `Demixing.filters`.
    """
    samples, separator = _learn(mixture, rate, **options)
    framing = separator.framing
    spectra = separator.spectra(samples)
    return Separation(spectra, framing.rate, framing.window, framing.hop, len(samples))


def _learn(mixture: ArrayLike, rate: int, **options: Any) -> tuple[Floats, Separator]:
    samples = checks.audio(mixture, "mixture")
    microphones.check_count(samples.shape[1] if samples.ndim == 2 else 1, "mixture")
    learner = Learner(samples.shape[1], rate, **options)
    pieces = pieces_of(samples, piece_size(learner.rate))
    return samples, learner.learn(excerpt(pieces, samples.shape, learner.rate))
