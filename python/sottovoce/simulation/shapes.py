"""Random curves over time and frequency, from which the simulated sounds and paths are made."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Floats
from sottovoce.simulation.acoustics import convolve

RATE = 16_000
#: A gain is a magnitude at each of these frequencies.
HERTZ = np.maximum(np.fft.rfftfreq(2048, 1 / RATE), 1)

Span = tuple[float, float]


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def unit(signal: Floats) -> Floats:
    """Each channel at an RMS of 1, unless it is silent."""
    signal = np.asfortranarray(signal)
    scaled: Floats = signal * (np.vecdot(signal.T, signal.T) / len(signal) + 1e-30) ** -0.5
    return scaled


def stereo(channels: Sequence[Floats]) -> Floats:
    """(samples, 2), with each channel contiguous: NumPy is slow along an axis of two."""
    return np.stack(channels).T


def wander(random: Generator, length: int, knots: float) -> Floats:
    """A line through about so many evenly spaced, normally distributed knots."""
    places = np.linspace(0, knots, length) + random.random()
    count = int(knots) + 3
    return np.asarray(np.interp(places, np.arange(count), random.standard_normal(count)))


def band_pass(low: float, high: float, order: float = 2, low_order: float = 2) -> Floats:
    """A Butterworth gain, of any order."""
    loss: Floats = (1 + (low / HERTZ) ** (2 * low_order)) * (1 + (HERTZ / high) ** (2 * order))
    return loss**-0.5


def ripple(random: Generator, decibels: float) -> Floats:
    """A gain with peaks and dips of about that height, from half an octave to two octaves wide."""
    curve = wander(random, 128, random.uniform(4, 18))
    gain: Floats = 10 ** (decibels / 20 * np.interp(np.log(HERTZ), np.linspace(3, 9, 128), curve))
    return gain


def filtered(signal: Floats, gain: Floats) -> Floats:
    """A mono signal through the minimum-phase filter that has ``gain``."""
    cepstrum = np.fft.irfft(np.log(gain + 1e-5 * gain.max()))[: len(gain) - 1]
    cepstrum[1:] *= 2
    response = np.fft.irfft(np.exp(np.fft.rfft(cepstrum, 2 * len(cepstrum))))
    return convolve(signal, response[: len(cepstrum)])


def coloured_noise(random: Generator, length: int, gain: Floats) -> Floats:
    size = -(-length // 4000) * 4000  # Its transform is quick.
    white = random.standard_normal(size + 2).view(complex)
    spectrum = white * np.interp(np.linspace(0, RATE / 2, len(white)), HERTZ, gain)
    return unit(np.fft.irfft(spectrum)[:length])


def swells(random: Generator, length: int, per_second: Span, decibels: Span) -> Floats:
    """An envelope that rises and falls at random."""
    curve = wander(random, length, log_uniform(random, *per_second) * length / RATE)
    return np.exp(random.uniform(*decibels) / 8.686 * np.minimum(curve, 1.2))


def strikes(random: Generator, length: int, period: float, decay: float, jitter: float) -> Floats:
    """An envelope of blows, ``period`` seconds apart, each of which dies away in ``decay``."""
    time = np.arange(length) / RATE
    count = int(2 * time[-1] / period) + 4
    gaps = period * np.exp(jitter * random.standard_normal(count))
    starts = np.cumsum(gaps) - gaps[0] - gaps[1] * random.random()
    last = np.searchsorted(starts, time, "right") - 1
    age, force = time - starts[last], np.exp((0.1 + jitter) * random.standard_normal(count))
    attack = decay * log_uniform(random, 0.01, 0.5)
    envelope: Floats = force[last] * np.exp(-age / decay) * np.minimum(age / attack, 1)
    return envelope


def periodic(phase: Floats, harmonics: Floats) -> Floats:
    """The wave with these complex ``harmonics``, from the first, at each ``phase`` in cycles."""
    size = 4096
    cycle = np.fft.irfft(np.r_[0, harmonics], size)
    return np.asarray(np.interp(phase % 1 * size, np.arange(size + 1), np.r_[cycle, cycle[0]]))
