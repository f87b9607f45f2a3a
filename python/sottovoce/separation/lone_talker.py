"""Puts a lone talker back together. With no second talker, ICA separates them from their echoes."""

from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.separation.separator import Framing
from sottovoce.separation.smoothing import box
from sottovoce.solvers.wpe import wpe
from sottovoce.stft import frame_sizes, stft

BAND_BINS = 4
FLOOR = 0.03  #: Of a band's mean power. Less says nothing of who speaks.
STEADY_QUANTILE, STEADY_MARGIN = 0.1, 2
MOSTLY_STEADY = 0.9
DECAY = 0.8  #: Of an echo's power, from one frame of 16 ms to the next: an RT60 of 1 s.
SYLLABLE_REACH = 4  #: frames on either side
OWN_LEAD = 5.5  #: dB. An output that rises this far above another's echo holds a talker of its own.
FAINT, IN_STEP = 0.1, 0.4  #: An echo that is not faint correlates so well with its talker.
ECHO_SHARE = 0.055  #: What echoes leave off a lone talker's axis, even in a lively room.


@dataclass(frozen=True, eq=False)
class LoneTalker:
    #: (outputs, bands): where an output holds more than steady noise.
    parts: Floats
    hertz: Floats  #: Each band's lower edge.
    rate: int

    @classmethod
    def find(cls, mixture: Floats, outputs: Floats, rate: int) -> "LoneTalker | None":
        """None if two of the outputs swell at different times, or the sound has two directions."""
        window = frame_sizes(rate)[0] // 2
        powers = np.abs(stft(outputs, rate, window=window)) ** 2
        edges = np.arange(0, powers.shape[1] - 1, BAND_BINS)
        powers = np.add.reduceat(powers, edges, axis=1)
        powers = box(powers[..., powers.any(axis=(0, 1))], 2, 2) + 1e-20
        means = powers.mean(axis=2, keepdims=True)
        steady = STEADY_MARGIN * np.quantile(powers, STEADY_QUANTILE, axis=2, keepdims=True) / means
        swelling = (np.maximum(1 - steady, 0) * means).sum(axis=(1, 2))
        main = int(swelling.argmax())
        powers /= means
        echoes = powers.copy()
        for frame in range(1, powers.shape[2]):
            np.maximum(powers[..., frame], DECAY * echoes[..., frame - 1], out=echoes[..., frame])

        weights = np.cbrt(means.sum(axis=(0, 2)))
        for other in set(range(len(powers))) - {main}:
            floor = FLOOR + STEADY_MARGIN * np.maximum(steady[main], steady[other])
            for one, two in (main, other), (other, main):
                leads = np.log10((powers[one] + floor) / (echoes[two] + floor))
                if 10 * box(np.average(leads, 0, weights), SYLLABLE_REACH, 0).max() > OWN_LEAD:
                    return None
        parts = steady[..., 0] < MOSTLY_STEADY
        envelopes = np.sqrt(np.einsum("kb,kbt->kt", parts * means[..., 0], powers))
        talker, rest = envelopes[main], envelopes.sum(axis=0) - envelopes[main]
        if rest.std() > FAINT * talker.std() > 0 and np.corrcoef(talker, rest)[0, 1] < IN_STEP:
            return None
        if not parts[main].any() or _off_axis_share(mixture, rate) > ECHO_SHARE:
            return None
        parts[main] = True
        return cls(parts, edges * rate / window, rate)

    def gathered(self, filters: Complexes) -> Complexes:
        """(bins, outputs, channels) filters that give the talker, and then any noise."""
        hertz = np.linspace(0, self.rate / 2, len(filters))
        parts = self.parts.T[np.searchsorted(self.hertz, hertz, "right") - 1, :, None]
        main = int(self.parts.sum(axis=1).argmax())
        noises = np.delete(filters * (1 - parts), main, axis=1)
        return np.concatenate([(filters * parts).sum(axis=1, keepdims=True), noises], axis=1)


def _off_axis_share(mixture: Floats, rate: int) -> float:
    """The second principal component's power over the first's, after WPE and less steady noise.

    Talkers whom the filters failed to part also swell together, but they show here.
    """
    framing = Framing(rate, 2 * frame_sizes(rate)[0])
    hertz = np.fft.rfftfreq(framing.window, 1 / rate)
    spectra = framing.spectra(mixture)[:, (hertz > 200) & (hertz < 4000)]
    dry = wpe(spectra, max(12 // len(spectra), 2), 2, 2).transpose(1, 0, 2).copy()
    powers, axes = np.linalg.eigh(dry @ dry.conj().mT)
    components = np.abs(axes[..., -2:].conj().mT @ dry) ** 2
    second, first = (components / np.sqrt(powers[:, -1:, None] + 1e-20)).sum(axis=0)
    steady = np.quantile(second[first > 0], STEADY_QUANTILE)
    return float((second[first > 0].mean() - steady) / first[first > 0].mean())
