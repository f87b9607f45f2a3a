"""Simulated ways from a source to the microphones: a room, a walk through it, and the body."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats


def doubles(value: ArrayLike, name: str) -> Floats:
    """Finite audio in float64, in which all mixing is done."""
    return checks.audio(value, name).astype(np.float64, copy=False)


def convolve(signal: ArrayLike, response: ArrayLike) -> Floats:
    """A mono signal through a `(taps,)` or `(taps, microphones)` response, at its own length."""
    x, h = doubles(signal, "signal"), doubles(response, "response")
    if x.ndim != 1 or h.ndim not in (1, 2) or not h.size:
        raise ValueError(
            f"The signal has shape {x.shape} and the response {h.shape}. "
            "Give (samples,) and (taps,) or (taps, microphones)."
        )
    # Overlap-save, a batch of blocks at a time, so that time grows in step with the signal.
    lead = len(h) - 1
    least = min(max(4 * len(h), 1024), len(x) + len(h))
    size = min(odd << (least // odd).bit_length() for odd in (1, 3, 5))
    step = size - lead
    padded = np.concatenate([np.zeros(lead), x, np.zeros(step - len(x) % step)])
    blocks = np.lib.stride_tricks.sliding_window_view(padded, size)[::step]
    transfer = np.fft.rfft(h.T, size)[..., None, :]
    heard = np.empty((*h.shape[1:], len(blocks), step))
    batch = max(1, (1 << 15) // size)
    for first in range(0, len(blocks), batch):
        spectra = np.fft.rfft(blocks[first : first + batch]) * transfer
        heard[..., first : first + batch, :] = np.fft.irfft(spectra, size)[..., lead:]
    return heard.reshape(*h.shape[1:], -1)[..., : len(x)].T


def moving_source(
    signal: ArrayLike, responses: Sequence[ArrayLike], rate: int, *, seed: int = 0
) -> Floats:
    """A source that walks back and forth, once every 8 to 16 s, as `(samples, microphones)`.

    `responses` are those of the places on its way, in order. Neighbours are cross-faded.
    """
    if len(responses) < 2:
        raise ValueError("A moving source needs the responses of two places or more.")
    x = checks.mono(signal, "signal")
    random = np.random.default_rng(seed)
    turns = np.arange(len(x)) / (rate * random.uniform(8, 16)) + random.uniform()
    place = (len(responses) - 1) * np.abs(2 * (turns % 1) - 1)
    heard: Floats = np.zeros(())
    for index, response in enumerate(responses):
        heard = heard + convolve(x * np.maximum(1 - np.abs(place - index), 0), response)
    return heard


def body_path(rate: int, *, seed: int = 0) -> Floats:
    """A random impulse response from the air to a body microphone.

    It is 0.75 ms of delay, 5 ms of decaying reflections, and a second-order Butterworth band-pass
    from 120-200 Hz to 1.2-2.2 kHz. A seed gives the same path at every rate.
    """
    rate, random = checks.rate(rate), np.random.default_rng(seed)
    reflections = random.normal(size=80) * 0.4 * np.exp(-np.arange(80) / 12)
    reflections[0] = 1
    delays = (12 + np.arange(80)) / 16000
    edges = np.minimum([random.uniform(120, 200), random.uniform(1200, 2200)], 0.45 * rate)

    taps = 2 * round(0.032 * rate)
    hertz = np.fft.rfftfreq(taps, 1 / rate)[1:-1]  # the band-pass is zero at both ends
    s = 1j * np.tan(np.pi * hertz / rate)
    low, high = np.tan(np.pi * edges / rate)
    p = (s**2 + low * high) / (s * (high - low))
    band_pass = 1 / (p**2 + np.sqrt(2) * p + 1)
    echoes = np.exp(-2j * np.pi * np.outer(hertz, delays)) @ reflections
    return np.fft.irfft(np.pad(band_pass * echoes, 1), taps)


def through_body(noise: ArrayLike, rate: int, *, seed: int = 0) -> Floats:
    """Noise recorded in the air, as a body and an air microphone would hear it: `(samples, 2)`.

    The first channel goes through `body_path`, and the last is the air microphone's.
    """
    channels = np.atleast_2d(doubles(noise, "noise").T)
    return np.stack([convolve(channels[0], body_path(rate, seed=seed)), channels[-1]], axis=1)
