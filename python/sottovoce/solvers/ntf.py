"""Itakura-Saito factorisation of one power spectrogram (IS-NMF) or of several channels (IS-NTF)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.solvers.ntf_start import mean_spectrum, start_factors

MAX_RANK = 1024
MAX_CELLS = 1 << 31
UPDATES = ("fast", "plain")
_SKETCH_STRIDE, _SKETCH_ITERATIONS = 4, 20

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
    updates: str = "fast",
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
        updates: "plain" is the paper's multiplicative updates. "fast" extrapolates them, and
            starts from a sketch: a short fit to every fourth frame. The loss never rises.
    """
    power = _powers(power, "power", "bins, frames")
    run = _run(iterations, tol, threads, updates)
    bins, frames = power.shape
    given = _templates(templates, "templates", bins)
    count = given.shape[1]
    rank = checks.whole((count or 20) if rank is None else rank, "rank", max(count, 1), MAX_RANK)
    mask = _mask(frozen, count, rank, "frozen")
    rows = _activations(activations, rank, frames)
    # Four frames a template are enough for the sketch to be worth its time.
    if updates == "fast" and not count and not len(rows) and frames >= 4 * rank * _SKETCH_STRIDE:
        sample = power[:, ::_SKETCH_STRIDE]
        given = is_nmf(sample, rank, _SKETCH_ITERATIONS, threads=threads, seed=seed).templates
        # A zero would never grow to fit what only the other frames hold.
        spectrum = mean_spectrum(power)
        given = given + 1e-6 * (spectrum / spectrum.mean())[:, None]
    w, h = start_factors(power, rank, given, rows, seed)
    loss = native.is_nmf(power.T, w, h, mask, *run, progress)
    return NmfFit(w.T, h.T, loss)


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
    updates: str = "plain",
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
        updates: As in `is_nmf`, but with no sketch.
    """
    powers = _powers(powers, "powers", "channels, bins, frames")
    run = _run(iterations, tol, threads, updates)
    channels, bins, frames = powers.shape
    checks.whole(channels, "The number of channels, powers.shape[0],", 1, checks.MAX_CHANNELS)
    speech = _templates(np.asarray(speech_templates), "speech_templates", bins)
    noise = _templates(noise_templates, "noise_templates", bins)
    speech_rank = checks.whole(speech.shape[1], "The number of speech templates", 1, MAX_RANK)
    noise_rank = (noise.shape[1] or 20) if noise_rank is None else noise_rank
    rank = speech_rank + checks.whole(noise_rank, "noise_rank", max(noise.shape[1], 1), MAX_RANK)
    held = _broadcast(frozen_gains, (channels, 2), "frozen_gains").astype(np.bool_, "C")
    mask = _mask(frozen_templates, speech_rank, rank, "frozen_templates")

    rows = _activations(activations, rank, frames)
    w, h = start_factors(powers[0], rank, np.hstack([speech, noise]), rows, seed)
    if gains is None:
        spectra = np.array([mean_spectrum(power) for power in powers])
        body_only = np.broadcast_to(np.eye(channels, 1), spectra.shape)
        gains = np.stack([body_only, spectra / spectra[0]], axis=1)
    gains = _broadcast(gains, (channels, 2, bins), "gains")
    a = checks.non_negative_array(gains, "gains", "channels, 2, bins").astype(powers.dtype, "C")
    loss = native.is_ntf(powers.swapaxes(1, 2), a, w, h, speech_rank, held, mask, *run, progress)
    return NtfFit(w.T, h.T, loss, a, speech_rank)


def _powers(value: ArrayLike, name: str, axes: str) -> Floats:
    array = np.asarray(value)
    if array.size > MAX_CELLS:
        raise ValueError(f"{name} has {array.size:,} values, but the limit is {MAX_CELLS:,}.")
    return checks.non_negative_array(array, name, axes)


def _templates(value: ArrayLike | None, name: str, bins: int) -> Floats:
    if value is None:
        return np.empty((bins, 0), np.float32)
    templates = checks.non_negative_array(value, name, "bins, rank")
    if len(templates) != bins:
        raise ValueError(f"{name} must be ({bins}, rank) to match the data, not {templates.shape}.")
    return templates


def _activations(value: ArrayLike | None, rank: int, frames: int) -> Floats:
    if value is None:
        return np.empty((0, frames), np.float32)
    rows = checks.non_negative_array(value, "activations", "rank, frames")
    if len(rows) > rank or rows.shape[1] != frames:
        raise ValueError(f"activations must be (at most {rank}, {frames}), not {rows.shape}.")
    return rows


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


def _run(iterations: int, tol: float, threads: int, updates: str) -> tuple[int, float, int, bool]:
    checks.one_of(updates, "updates", UPDATES)
    tol = checks.non_negative(tol, "tol")
    return checks.iterations(iterations), tol, checks.threads(threads), updates == "fast"
