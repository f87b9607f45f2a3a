"""The default denoiser's model: a voice blocker, a multi-tap canceller and IS-NTF, fitted in turn.

Everything here is (frames, bins) or (frames, bands), as the solver has it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Complexes, Floats

STRIP = 8
MAX_LAGS = 8
SPEECH_RANK, NOISE_RANK = 12, 8
#: Faint templates beside a model's, which grow to hold whatever speech the model does not know.
SPARE_RANK, SPARE_LEVEL = 6, 0.2


def band_edges(bins: int) -> NDArray[np.intp]:
    """Each band's first bin, then ``bins``. Bands widen from 1 bin to 8, as in strips.hpp."""
    edges = np.r_[0:64, 64:128:2, 128:256:4, 256:bins:STRIP]
    return np.append(edges[edges < bins], bins)


def pool(powers: Floats) -> Floats:
    """The mean of each band, along the last axis."""
    edges = band_edges(powers.shape[-1])
    pooled: Floats = np.add.reduceat(powers, edges[:-1], axis=-1)
    pooled /= np.diff(edges).astype(pooled.dtype)
    return pooled


def moments(body: Complexes, air: Complexes) -> Complexes:
    """Sums over frames of conj(body) air, |body|² and |air|², as (3, bins)."""
    return np.stack([np.vecdot(a.T, b.T) for a, b in ((body, air), (body, body), (air, air))])


def coherence(sums: Complexes) -> Complexes:
    """The complex coherence in each bin, from `moments`; 0 where a channel is silent."""
    scale = np.sqrt(sums[1].real) * np.sqrt(sums[2].real)
    ratio: Complexes = sums[0] / np.where(scale > 0, scale, 1)
    return ratio


@dataclass(frozen=True, eq=False)
class Limits:
    """What is known of the voice in the air channel, and so what may be taken for noise."""

    mask: Floats  #: (frames, bands) in (0, 1]: the share of the air channel's power
    gain: Floats  #: (bands,): the largest ratio of its power in the body to that in the air
    leak: Complexes  #: (bins,): a first guess at air / body for the wearer's voice

    @classmethod
    def none(cls, frames: int, bins: int) -> "Limits":
        bands = len(band_edges(bins)) - 1
        return cls(np.ones((frames, bands), "f4"), np.full(bands, np.inf), np.zeros(bins, complex))


@dataclass(frozen=True, eq=False)
class Start:
    """Templates, each (rank, bands). Those to be learned are scaled by the recording's spectrum."""

    trained: Floats  #: speech that stays as it is; there may be none
    speech: Floats
    noise: Floats

    @classmethod
    def seeded(cls, bins: int, trained: Floats | None = None) -> "Start":
        """The same random start every time, with a model's (bins, rank) templates if given."""
        size = len(band_edges(bins)) - 1, SPEECH_RANK + NOISE_RANK
        speech, noise = np.split(np.random.default_rng(0).uniform(0.5, 1.5, size).T, [SPEECH_RANK])
        if trained is None:
            return cls(speech[:0], speech, noise)
        return cls(pool(trained.T), SPARE_LEVEL * speech[:SPARE_RANK], noise)


@dataclass(frozen=True)
class Schedule:
    lags: int = MAX_LAGS  #: how many frames the canceller reaches either way
    neighbour_lags: int = 3  #: the same in the two neighbouring bins; 0 leaves them out
    rounds: int = 3  #: refits of the filters under the variances
    iterations: int = 4  #: updates of the variances in each round
    sweeps: int = 6  #: passes over the taps in each refit
    least_gain: float = 0  #: the floor of the Wiener gain

    def __post_init__(self) -> None:
        checks.whole(self.lags, "lags", 0, MAX_LAGS)
        checks.whole(self.neighbour_lags, "neighbour_lags", 0, MAX_LAGS)
        checks.whole(self.iterations, "iterations", 1, checks.MAX_ITERATIONS)


def joint_noise(
    body: Complexes, air: Complexes, limits: Limits, start: Start, schedule: Schedule
) -> Complexes:
    """All that is not speech in ``body``. Scale each channel to a mean power near 1 first."""
    frames, bins = body.shape
    bands = len(band_edges(bins)) - 1
    real = body.real.dtype
    templates = np.concatenate([start.trained, start.speech, start.noise], dtype=real)
    shapes = [array.shape for array in (air, limits.mask, limits.gain, limits.leak, templates[0])]
    wanted = [body.shape, (frames, bands), (bands,), (bins,), (bands,)]
    if not body.size or bins % STRIP or shapes != wanted:
        raise ValueError(
            f"Spectra of shape {body.shape} need a multiple of {STRIP} bins. The air channel, "
            f"limits and each template should be {wanted}, but are {shapes}."
        )
    body, air = (y if y.strides[1] == y.itemsize else y.copy() for y in (body, air))
    noise = np.empty(body.shape, body.dtype)
    native.joint(
        body,
        air,
        np.ascontiguousarray(limits.mask, real),
        np.ascontiguousarray(limits.gain, real),
        np.ascontiguousarray(limits.leak, body.dtype),
        np.ascontiguousarray(templates),
        len(start.trained),
        len(start.trained) + len(start.speech),
        noise,
        **vars(schedule),
    )
    return noise
