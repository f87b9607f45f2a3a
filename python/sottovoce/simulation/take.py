"""A simulated recording, built up from a voice one noise and one fault at a time."""

from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Floats
from sottovoce.io import audio
from sottovoce.simulation.shapes import stereo, unit


@dataclass(frozen=True, eq=False)
class Take:
    """Both are (samples, 2): the body channel and then the air channel."""

    noisy: Floats
    voice: Floats  #: what ``noisy`` would be with no noise

    @classmethod
    def of(cls, voice: Floats) -> "Take":
        """In quiet. Signal-to-noise ratios are relative to its RMS of 1."""
        voice = unit(voice)
        return cls(voice, voice)

    def plus(self, noise: Floats, body_snr: float = np.inf, air_snr: float = np.inf) -> "Take":
        """With a mono or two-channel noise, in the channels for which a ratio in dB is given."""
        levels = 10 ** (np.array([body_snr, air_snr]) / -20)
        return Take(self.noisy + (unit(noise).T * levels[:, None]).T, self.voice)

    def clipped(self, channel: int, limit: float) -> "Take":
        """The voice is clipped too, because no method here is meant to restore it."""
        limits = np.where(np.arange(2) == channel, limit, np.inf)
        return Take(self.noisy.clip(-limits, limits), self.voice.clip(-limits, limits))

    def drifting(self, lag: int = 0, ppm: float = 0) -> "Take":
        """With an air channel that is ``lag`` samples late, and whose clock is ``ppm`` fast."""

        def moved(pair: Floats) -> Floats:
            air = audio.resample(pair[:, 1], 1, 1 + ppm / 1e6) if ppm else pair[:, 1]
            air = np.pad(air, (max(lag, 0), len(pair)))[max(-lag, 0) :]
            return stereo([pair[:, 0], air[: len(pair)]])

        return Take(moved(self.noisy), moved(self.voice))
