"""Keeps the wearer's own voice from being taken for noise when the air microphone hears it.

No likelihood can tell a voice that reaches both microphones from a noise that does. What tells
them apart is that the voice is the sound which favours the body microphone most.
Powers are (frames, bins), with bins about 16 Hz apart, and levels are in dB.
"""

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.kernels.joint import Limits, coherence, moments, pool

VOICE_BINS = slice(6, 100)  #: 100 to 1500 Hz, where both microphones hear a voice well
#: The guard comes on as the air channel's rise with the wearer's speech goes through this range.
LIFT = (5.0, 9.0)
#: It comes on this much sooner as the channels' coherence grows as alike as this to the voice's.
KNOWN_VOICE, LIKENESS = 5.0, (0.6, 0.85)
#: It lets go of a frame as its air-to-body ratio goes through this range above the voice's.
FOREIGN = (8.0, 14.0)
#: How far above the air channel's floor noise may be, with the guard coming on and fully on.
HEADROOM = (26.0, 6.0)


class Levels:
    """Both channels' levels in the voice's bins, and what they say about each other."""

    def __init__(self, body: Floats, air: Floats) -> None:
        self.body, self.air = (_level(_smooth(power[:, VOICE_BINS])) for power in (body, air))
        amplitude = np.sqrt(body[:, VOICE_BINS].mean(axis=0)) + 1e-12
        self.weights = amplitude / amplitude.sum()

    def kinship(self) -> float:
        """The correlation between the channels' levels, in standard deviations of chance."""
        # The first and last frames are half empty in both channels.
        body, air = (x[2:-2] - x[2:-2].mean(axis=0) for x in (self.body, self.air))
        spread = np.sqrt(np.mean(body**2, axis=0) * np.mean(air**2, axis=0)) + 1e-6
        correlation = np.mean(body * air, axis=0) / spread
        return float(correlation @ self.weights * np.sqrt(len(body) / 4 / np.sum(self.weights**2)))

    def lift(self) -> float:
        """How far the air channel is above its mean in the cells that are most clearly speech."""
        count = _eighth(self.air)
        clearest = np.argpartition((self.air / 2 - self.body).T, count)[:, :count]
        lifted = np.take_along_axis(self.air.T, clearest, axis=1).mean(axis=1)
        return float((lifted - self.air.mean(axis=0)) @ self.weights)

    def resembles(self, path: Complexes, body: Complexes, air: Complexes) -> float:
        """The spectra's coherence as a share of the voice's own, at the delay that fits best."""
        known = path[VOICE_BINS]
        found = coherence(moments(body[:, VOICE_BINS], air[:, VOICE_BINS]))
        by_delay = np.fft.fft(self.weights * found * known.conj(), 1024)
        # A voice that the air microphone hardly hears has a path of mere chance, like nothing.
        return float(np.abs(by_delay).max() / max(self.weights @ np.abs(known) ** 2, 0.4))

    def foreignness(self) -> Floats:
        """Each frame's air-to-body ratio, over that of the loud frames where it is low."""
        ratio = (self.air - self.body) @ self.weights
        for _ in range(4):
            ratio = _smooth(ratio)
        loudness = 10 ** (self.body / 20) @ self.weights
        excess: Floats = ratio - np.quantile(ratio, 0.25, weights=loudness, method="inverted_cdf")
        return excess


def limits(body: Floats, air: Floats, levels: Levels, likeness: float) -> Limits:
    """If the voice dominates the air channel, only what lasts through its pauses is noise."""
    heard = ramp(levels.lift() + KNOWN_VOICE * ramp(likeness, LIKENESS), LIFT)
    if heard == 0:
        gain = np.full_like(pool(body[0]), np.inf)
        return Limits(np.ones((len(body), len(gain)), gain.dtype), gain)
    body, air = (_smooth(pool(power)) + 1e-12 for power in (body, air))
    body_floor, air_floor = _floor(body), _floor(air)
    headroom = 10 ** (float(np.interp(heard, (0, 1), HEADROOM)) / 10)
    mask = np.minimum(headroom * air_floor / _smooth(air.T).T, 1)
    mask **= 1 - ramp(levels.foreignness(), FOREIGN)[:, None].astype(mask.dtype)
    return Limits(mask, body_floor / air_floor * headroom / 10 ** (HEADROOM[1] / 10))


def ramp(value: Floats | float, ends: tuple[float, float]) -> Floats:
    """0 below the first of ``ends``, and 1 above the second."""
    return np.asarray(np.interp(value, ends, (0, 1)))


def _level(power: Floats) -> Floats:
    level: Floats = 10 * np.log10(power + 1e-12)
    return level


def _smooth(values: Floats) -> Floats:
    padded = np.concatenate([values[:1], values, values[-1:]])
    smoothed: Floats = (padded[:-2] + padded[2:]) / 4 + values / 2
    return smoothed


def _eighth(frames: Floats) -> int:
    return max(len(frames) // 8, 1)


def _floor(power: Floats) -> Floats:
    """The geometric mean of each band's quietest frames."""
    count = _eighth(power)
    floor: Floats = np.exp(np.log(np.partition(power[1:-1].T, count)[:, :count]).mean(axis=1))
    return floor
