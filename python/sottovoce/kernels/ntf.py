"""Itakura-Saito factorisation of one power spectrogram (IS-NMF) or of several channels (IS-NTF)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Floats

MAX_RANK = 1024
MAX_CELLS = 1 << 31

#: Called with the iteration, counted from 1, and its loss. An exception abandons the fit.
Progress = Callable[[int, float], object]


@dataclass(frozen=True, eq=False)
class NmfFit:
    """``power ≈ templates @ activations``"""

    templates: Floats  #: (bins, rank)
    activations: Floats  #: (rank, frames)
    loss: Floats  #: the mean IS divergence after each iteration


@dataclass(frozen=True, eq=False)
class NtfFit(NmfFit):
    """Two sources, speech and noise. The first ``speech_rank`` templates are the speech's."""

    gains: Floats  #: (channels, 2, bins): each source's power gain into each channel
    speech_rank: int

    def speech_power(self, channel: int = 0) -> Floats:
        """The modelled power of the speech in a channel, (bins, frames)."""
        return self._power(self.gains[channel, 0], slice(self.speech_rank))

    def noise_power(self, channel: int = 0) -> Floats:
        """The modelled power of the noise in a channel, (bins, frames)."""
        return self._power(self.gains[channel, 1], slice(self.speech_rank, None))

    def _power(self, gain: Floats, owned: slice) -> Floats:
        return (self.activations[owned].T @ (self.templates[:, owned].T * gain)).T


def is_nmf(
    power: ArrayLike,
    rank: int | None = None,
    iterations: int = 200,
    tol: float = 0,
    threads: int = 1,
    *,
    templates: ArrayLike | None = None,
    activations: ArrayLike | None = None,
    frozen: ArrayLike = False,
    seed: int | None = 0,
    progress: Progress | None = None,
) -> NmfFit:
    """Factorises a (bins, frames) power spectrogram under the Itakura-Saito divergence.

    Args:
        rank: The number of templates. By default as many as are given, or else 20.
        tol: Stop once an iteration lowers the loss by less than this share. 0 never stops early.
        templates: A (bins, k) start for the first k templates. The rest start at random.
        activations: A (k, frames) start for the first k activations.
        frozen: True keeps the given templates as they are; a (rank,) mask keeps those it marks.
    """
    power = _powers(power, "power", "bins, frames")
    start = _Start(power, rank, templates, activations, seed)
    mask = _mask(frozen, start.given, start.rank, "frozen")
    loss = native.is_nmf(
        power.T, start.templates, start.activations, mask, *_run(iterations, tol, threads), progress
    )
    return NmfFit(start.templates.T, start.activations.T, loss)


def is_ntf(
    powers: ArrayLike,
    speech_templates: ArrayLike,
    noise_rank: int | None = None,
    iterations: int = 200,
    tol: float = 0,
    threads: int = 1,
    *,
    noise_templates: ArrayLike | None = None,
    activations: ArrayLike | None = None,
    gains: ArrayLike | None = None,
    frozen_templates: ArrayLike = True,
    frozen_gains: ArrayLike = (True, False),
    seed: int | None = 0,
    progress: Progress | None = None,
) -> NtfFit:
    """Splits (channels, bins, frames) powers into speech and noise (Tajiri, Kameoka and Toda).

    Channel 0 is the body microphone. By default it alone hears the speech, the speech's templates
    and gains are frozen, and all else is learned. With one channel this is semi-supervised IS-NMF.

    Args:
        speech_templates: (bins, speech rank), as `is_nmf` learns them from clean speech.
        noise_rank: By default as many as ``noise_templates`` has, or else 20.
        noise_templates: A (bins, k) start for the first k noise templates.
        activations: A (rank, frames) start, speech first.
        gains: A (channels, 2, bins) start, or anything that broadcasts to it.
        frozen_templates: True freezes the speech's; a (rank,) mask freezes those it marks.
        frozen_gains: A mask that broadcasts to (channels, 2).
    """
    powers = _powers(powers, "powers", "channels, bins, frames")
    channels, bins, _ = powers.shape
    checks.whole(channels, "The number of channels, powers.shape[0],", 1, checks.MAX_CHANNELS)
    given = _factor(speech_templates, "speech_templates", "bins, rank", bins)
    speech_rank = given.shape[1]
    if noise_templates is not None:
        given = np.hstack([given, _factor(noise_templates, "noise_templates", "bins, rank", bins)])
    if noise_rank is None:
        noise_rank = given.shape[1] - speech_rank or 20
    rank = speech_rank + checks.whole(noise_rank, "noise_rank", 1, MAX_RANK)

    start = _Start(powers[0], rank, given, activations, seed)
    if gains is None:
        spectra = np.array([_mean_spectrum(power) for power in powers])
        speech = np.broadcast_to(np.eye(channels, 1), spectra.shape)
        gains = np.stack([speech, spectra / spectra[0]], axis=1)
    start_gains = _broadcast(gains, (channels, 2, bins), "gains")
    start_gains = checks.non_negative_array(start_gains, "gains", "channels, 2, bins")
    start_gains = np.array(start_gains, powers.dtype, order="C")
    loss = native.is_ntf(
        powers.swapaxes(1, 2),
        start_gains,
        start.templates,
        start.activations,
        speech_rank,
        np.array(_broadcast(frozen_gains, (channels, 2), "frozen_gains"), bool, order="C"),
        _mask(frozen_templates, speech_rank, rank, "frozen_templates"),
        *_run(iterations, tol, threads),
        progress,
    )
    return NtfFit(start.templates.T, start.activations.T, loss, start_gains, speech_rank)


class _Start:
    """Fresh factors in the solver's layout: what was given, then noise at the data's level."""

    def __init__(
        self,
        power: Floats,
        rank: int | None,
        templates: ArrayLike | None,
        activations: ArrayLike | None,
        seed: int | None,
    ) -> None:
        bins, frames = power.shape
        given: Floats = np.empty((0, bins))
        if templates is not None:
            given = _factor(templates, "templates", "bins, rank", bins).T
        self.given = len(given)
        rank = (self.given or 20) if rank is None else rank
        self.rank = checks.whole(rank, "rank", max(self.given, 1), MAX_RANK)

        random = np.random.default_rng(seed)
        spectrum = _mean_spectrum(power)
        level = spectrum.mean()
        shapes = random.uniform(0.1, 1.9, (self.rank, bins)) * (spectrum / level)
        shapes[: self.given] = given
        sizes = shapes.mean(axis=1)
        weights = random.uniform(0.1, 1.9, (frames, self.rank))
        weights *= level / self.rank / np.where(sizes > 0, sizes, 1)
        if activations is not None:
            rows = _factor(activations, "activations", "rank, frames", frames)
            checks.whole(len(rows), "The number of activations", 1, self.rank)
            weights[:, : len(rows)] = rows.T
        self.templates = shapes.astype(power.dtype)
        self.activations = weights.astype(power.dtype)


def _mean_spectrum(power: Floats) -> Floats:
    spectrum: Floats = power.mean(axis=1, dtype=np.float64)
    return spectrum + (1e-12 * spectrum.mean() or 1e-12)


def _powers(value: ArrayLike, name: str, axes: str) -> Floats:
    array = np.asarray(value)
    if array.size > MAX_CELLS:
        raise ValueError(f"{name} has {array.size:,} values, but the limit is {MAX_CELLS:,}.")
    return checks.non_negative_array(array, name, axes)


def _factor(value: ArrayLike, name: str, axes: str, size: int) -> Floats:
    """A factor whose axis other than "rank" is ``size`` long."""
    factor = checks.non_negative_array(value, name, axes)
    if factor.shape[axes.startswith("rank")] != size:
        raise ValueError(
            f"{name} must be ({axes}) and match the data's {size}, not {factor.shape}."
        )
    return factor


def _broadcast(value: ArrayLike, shape: tuple[int, ...], name: str) -> NDArray[np.generic]:
    try:
        return np.broadcast_to(value, shape)
    except ValueError:
        raise ValueError(f"{name} must broadcast to {shape}, not {np.shape(value)}.") from None


def _mask(frozen: ArrayLike, given: int, rank: int, name: str) -> NDArray[np.bool_]:
    mask = np.asarray(frozen)
    if mask.dtype != bool or mask.shape not in ((), (rank,)):
        raise ValueError(f"{name} must be True, False or {rank} of them, one for each template.")
    return mask.copy() if mask.ndim else mask & (np.arange(rank) < given)


def _run(iterations: int, tol: float, threads: int) -> tuple[int, float, int]:
    return checks.iterations(iterations), checks.non_negative(tol, "tol"), checks.threads(threads)
