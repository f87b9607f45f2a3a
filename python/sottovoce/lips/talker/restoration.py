"""Gains that have been estimated, applied to any stretch of the signal at any rate."""

from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Floats
from sottovoce.lips.talker.frames import FRAME_RATE, FREQUENCIES, around, power_of, sizes
from sottovoce.stft import istft, stft

DEEPEST_CUT = 10 ** (-15 / 20)


@dataclass(frozen=True, eq=False)
class Restoration:
    gains: Floats  #: amplitude gains at `FREQUENCIES`; the last is held above them
    noise: Floats | None = None  #: the power of a steady noise to turn down, as `power_of` gives it

    def apply(self, signal: Floats, rate: int) -> Floats:
        if self.noise is not None and self.noise.any():
            signal = _without(self.noise, signal, rate)
        # The default window is three times as long as the frames, so it follows the gains closely.
        spectra = stft(signal, rate)
        frequencies = np.linspace(0, rate / 2, len(spectra))
        spectra *= np.interp(frequencies, FREQUENCIES, self.gains).astype(signal.dtype)[:, None]
        return istft(spectra, rate, len(signal))


UNCHANGED = Restoration(np.ones(len(FREQUENCIES)))


def _without(noise: Floats, signal: Floats, rate: int) -> Floats:
    """A Wiener filter. Smoothing over five frames and a shallow floor keep it from warbling."""
    local = np.maximum(around(power_of(signal, rate), 5) / 5, noise + 1e-300)
    gains = np.maximum(1 - noise / local, DEEPEST_CUT).astype(signal.dtype)
    window, hop = sizes(rate)
    spectra = stft(signal, rate, window=window, hop=hop).T
    frames = np.round(np.arange(len(spectra)) * hop / rate * FRAME_RATE).astype(int)
    bins = np.round(np.fft.rfftfreq(window, 1 / rate) / FREQUENCIES[1]).astype(int)
    spectra *= gains.take(frames, axis=0, mode="clip").take(bins, axis=1, mode="clip")
    return istft(spectra.T, rate, len(signal), window=window, hop=hop)
