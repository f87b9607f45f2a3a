"""`separate`: from a recording with several microphones to each source alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Complexes, Floats
from sottovoce.separation import microphones
from sottovoce.separation.excerpt import piece_size
from sottovoce.separation.learning import Learner
from sottovoce.separation.separator import Framing, Separator
from sottovoce.separation.streams import gathered, pieces_of
from sottovoce.solvers.demixing import apply_filters


@dataclass(frozen=True, eq=False)
class Separation:
    """The sources as spectra, for a caller who wants to work on them before they are sound."""

    spectra: Complexes  #: (sources, bins, frames), as `stft` gives them at this window and hop
    rate: int
    window: int
    hop: int
    length: int
    #: (bins, sources, channels): what made them from the mixture's. None for more sources than
    #: channels, which no fixed filter can part.
    filters: Complexes | None = None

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
    dereverberate: bool = False,
    threads: int = 1,
) -> Floats:
    """The (samples, sources) in a mixture of (samples, 2 to 8 channels), loudest first.

    Args:
        sources: How many to find, up to 8. By default as many as there are channels.
        method: "auto", or one solver alone: "ica" (Pham's), "auxiva" or "ilrma".
        window: In samples. By default "auto" finds the best, and the others use about 128 ms.
        iterations: Of the solver; for "auto", of the ICA that it starts with.
        microphone: Each source is given as this channel hears it.
        dereverberate: Take out the room's late echoes too.
    """
    samples = checked_mixture(mixture)
    learner = Learner(
        samples.shape[1],
        rate,
        sources=sources,
        method=method,
        window=window,
        iterations=iterations,
        microphone=microphone,
        dereverberate=dereverberate,
        threads=threads,
    )
    return separated(learner, samples)[0]


def separate_images(mixture: ArrayLike, rate: int, **options: Any) -> Floats:
    """As `separate`, but (samples, sources, channels): each source as every microphone hears it."""
    samples = checked_mixture(mixture)
    learner = Learner(samples.shape[1], rate, **options)
    separators = _listen(learner, samples, range(learner.channels))
    return np.stack([_sources(separator, samples) for separator in separators], axis=2)


def separate_spectra(mixture: ArrayLike, rate: int, **options: Any) -> Separation:
    """As `separate`, but stops at one set of filters, and the spectra that they give.

    Hiss is still in them, and movement is not followed. It takes the same options, and also the
    ``scaling`` of `Demixing.filters`.
    """
    samples = checked_mixture(mixture)
    learner = Learner(samples.shape[1], rate, **options)
    [separator] = _listen(learner, samples, [learner.microphone])
    framing, filters = separator.framing, separator.filters
    if filters is None:
        spectra = framing.spectra(_sources(separator, samples))
    else:
        prepared = gathered(separator.prepared([samples]), len(samples))
        spectra = apply_filters(filters, framing.spectra(prepared))
    return Separation(spectra, framing.rate, framing.window, framing.hop, len(samples), filters)


def checked_mixture(mixture: ArrayLike) -> Floats:
    samples = checks.audio(mixture, "mixture")
    microphones.check_count(samples.shape[1] if samples.ndim == 2 else 1, "mixture")
    return samples


def separated(learner: Learner, samples: Floats) -> tuple[Floats, Framing]:
    """The sources, and the framing at which they were separated."""
    [separator] = _listen(learner, samples, [learner.microphone])
    return _sources(separator, samples), separator.framing


def _listen(learner: Learner, samples: Floats, listeners: Iterable[int]) -> list[Separator]:
    size = piece_size(learner.rate)
    return learner.listen(lambda _: pieces_of(samples, size), len(samples), listeners)


def _sources(separator: Separator, samples: Floats) -> Floats:
    pieces = pieces_of(samples, 4 * piece_size(separator.framing.rate))
    return gathered(separator.sources(pieces), len(samples))
