"""Keeps the wearer's own voice from being taken for noise when the air microphone hears it.

No likelihood can tell a voice that reaches both microphones from a noise that does. What tells
them apart is that the voice is the sound which favours the body microphone most.
Spectra are (frames, bins), with bins about 16 Hz apart, and levels are in dB.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sottovoce.checks import Complexes, Floats
from sottovoce.solvers.joint import Limits, Schedule, Start, coherence, joint_noise, moments, pool

VOICE_BINS = slice(6, 100)  #: 100 to 1500 Hz, where both microphones hear a voice well
TRIAL_BINS = 104  #: whole strips that cover them
PART_FRAMES = 64  #: 2 s
SYLLABLE_FRAMES = 13  #: 0.4 s, which no single vowel outlasts
PHASE_CHANCE = (1.0, 0.12)  #: the mean and deviation of unrelated channels' phase agreement

# Each pair is the two ends of a ramp, so that no result hangs on one side of a threshold.
EVIDENCE = (9.5, 11.0)  #: the lift is put down to the wearer's voice
BLOCKING_LIFT = (2.0, 5.0)  #: the fit starts with the voice blocked from the air channel
CEILING_LIFT = (4.5, 7.5)  #: noise is held under a ceiling
HEADROOM = (22.0, 4.0)  #: how far that ceiling is above the air channel's floor, along that ramp
FOREIGN = (8.0, 14.0)  #: a stretch whose air-to-body ratio is this far above the voice's has none
LIKENESS = (0.6, 0.85)  #: a model's voice is recognised
SHORT_FRAMES = (64.0, 128.0)  #: a block is long enough to need no caution

CAUTION = 1.5  #: added to the lift of a short block, where a voice may never fall silent
KNOWN_VOICE = 4.0  #: what recognising the voice adds to the lift
CERTAIN_LIFT = 15.0  #: only a voice lifts the air channel this far, so no trial fit is made
AUDIBLE = 40.0  #: frames further than this below the loudest are silence
#: A pause stays this near the quietest level, and this far below speech, for this many frames.
PAUSE_SPREAD, PAUSE_DEPTH, PAUSE_FRAMES = 8.0, 12.0, 7
#: With no pause the floors may be speech, so the noise's gain gets only this share of their ratio.
GAIN_SHARE = 0.5


class VoiceGuard:
    def __init__(self, body: Complexes, air: Complexes) -> None:
        self._spectra = body, air
        powers = [np.abs(y[:, VOICE_BINS]) ** 2 for y in self._spectra]
        self._body, self._air = (10 * np.log10(_smoothed(power)) for power in powers)
        self._level = 10 * np.log10(_smoothed(powers[0].mean(axis=1)))
        # The loud bins count most, but not so much that one harmonic decides.
        weights = (powers[0].mean(axis=0) + 1e-12) ** 0.75
        self._weights = weights / weights.sum()
        self._clearest = _clearest(self._body, self._air)

    def kinship(self) -> float:
        """How well the channels' levels or phases agree, in standard deviations of chance."""
        # The outermost frames are half empty in both channels.
        correlation = _correlation(self._body[2:-2], self._air[2:-2])
        # Overlap and smoothing leave about one cell in four independent.
        by_level = correlation.sum() * np.sqrt(len(self._body) / 4 / len(correlation))
        return float(max(by_level, phase_agreement(*self._spectra)))

    def lift(self) -> float:
        """How far the air channel is above its mean in the cells that are most clearly speech.

        A stretch in which the air microphone is muffled would hold all of those cells and hide
        the voice, so the median of the block's parts counts if it is higher.
        """

        def lift_of(air: Floats, clearest: NDArray[np.intp]) -> float:
            lifted = np.take_along_axis(air, clearest, axis=0).mean(axis=0)
            return float((lifted - air.mean(axis=0)) @ self._weights)

        count = len(self._air) // PART_FRAMES
        whole = lift_of(self._air, self._clearest)
        if count < 3 or whole >= CEILING_LIFT[1]:
            return whole
        parts = zip(*(np.array_split(x, count) for x in (self._body, self._air)), strict=True)
        lifts = sorted(lift_of(air, _clearest(body, air)) for body, air in parts)
        return max(whole, lifts[count // 2])

    def echo(self) -> float:
        """How closely the output of a quick, unguarded fit rises and falls with the air channel.

        Loud talkers lift the air channel too. But speech freed of them is independent of it,
        whereas what is left of a cancelled voice is an echo of that voice.
        """
        body, air = (y[:, :TRIAL_BINS] for y in self._spectra)
        quick = Schedule(lags=2, neighbour_lags=0, rounds=0)
        noise = joint_noise(body, air, Limits.none(*body.shape), Start.seeded(TRIAL_BINS), quick)
        kept = 10 * np.log10(_smoothed(np.abs((body - noise)[:, VOICE_BINS]) ** 2))
        audible = self._level > self._level.max() - AUDIBLE  # Any two signals share a silence.
        return float(_correlation(kept[audible], self._air[audible]) @ self._weights)

    def likeness(self, path: Complexes) -> float:
        """The channels' coherence as a share of a known voice's, at the delay that fits best."""
        known = path[VOICE_BINS]
        by_delay = np.fft.fft(self._weights * self._coherence() * known.conj(), 1024)
        # A voice that the air microphone hardly hears has a path of mere chance, like nothing.
        return float(np.abs(by_delay).max() / max(self._weights @ np.abs(known) ** 2, 0.4))

    def limits(self, path: Complexes | None) -> Limits:
        """If the voice dominates the air channel, only what outlasts it is noise."""
        lift = self.lift() + CAUTION * (1 - float(ramp(len(self._air), SHORT_FRAMES)))
        known = 0 if path is None else KNOWN_VOICE * float(ramp(self.likeness(path), LIKENESS))
        belief = 1.0
        if BLOCKING_LIFT[0] < lift + known and lift < CERTAIN_LIFT:
            echo = self.echo()
            # A voice's paths change with each sound, so it is less coherent than a loud source.
            incoherence = 1 - np.abs(self._coherence()).mean()
            belief = float(ramp(lift + 12 * echo + 15 * incoherence, EVIDENCE))
            lift += 3 * echo
        leak = self._leak() * ramp(belief * lift, BLOCKING_LIFT)
        lift = belief * (lift + known)
        if lift <= CEILING_LIFT[0]:
            return replace(Limits.none(*self._spectra[0].shape), leak=leak)

        body, air = (_smoothed(pool(np.abs(y) ** 2)) for y in self._spectra)
        pauses = self._pauses()
        if pauses.any():
            air_floor = air[pauses].mean(axis=0)
            gain = body[pauses].mean(axis=0) / air_floor
        else:
            air_floor = _floor(air)
            gain = GAIN_SHARE * _floor(body) / air_floor
        headroom = 10 ** (float(np.interp(lift, CEILING_LIFT, HEADROOM)) / 10)
        mask = np.minimum(headroom * air_floor / _smoothed(air.T).T, 1)
        mask **= 1 - ramp(self._foreignness(), FOREIGN)[:, None].astype(mask.dtype)
        mask[pauses] = 1
        return Limits(mask, gain, leak)

    def _pauses(self) -> NDArray[np.bool_]:
        """Frames in a stretch of the body channel that is steady, and far quieter than speech."""
        level = self._level
        quietest, usual = np.sort(level[1:-1])[[len(level) // 20, len(level) * 8 // 10]]
        quiet = level < min(quietest + PAUSE_SPREAD, usual - PAUSE_DEPTH)
        quiet[[0, -1]] = False
        return around(around(quiet, np.min, PAUSE_FRAMES), np.max, PAUSE_FRAMES) > 0

    def _coherence(self) -> Complexes:
        return coherence(moments(*(y[:, VOICE_BINS] for y in self._spectra)))

    def _leak(self) -> Complexes:
        """air / body by least squares on the clearest cells."""
        clearest = (np.take_along_axis(y[:, VOICE_BINS], self._clearest, 0) for y in self._spectra)
        cross, body, _ = moments(*clearest)
        leak: Complexes = np.zeros_like(self._spectra[0][0])
        leak[VOICE_BINS] = cross / (body + 1e-12)
        return leak

    def _foreignness(self) -> Floats:
        """Each frame's air-to-body ratio, over that of the loud frames where it is low."""
        ratio = (self._air - self._body) @ self._weights
        ratio = _smooth(_smooth(ratio))
        loudness = 10 ** (self._body / 20) @ self._weights
        excess = ratio - np.quantile(ratio, 0.25, weights=loudness, method="inverted_cdf")
        # An open vowel can be as foreign as noise, but not for as long: level the short peaks.
        return around(around(excess, np.min), np.max)


def phase_agreement(body: Complexes, air: Complexes) -> float:
    """How steady the phase between the channels is, in standard deviations of chance."""
    cross = body[:, VOICE_BINS].conj() * air[:, VOICE_BINS]
    turns = cross * (1 / (np.abs(cross) + 1e-20))
    # Odd and even frames apart, since those that overlap agree by more than chance.
    agreement = sum(np.mean(np.abs(turns[i::2].sum(axis=0)) ** 2) for i in (0, 1)) / len(turns)
    return float((agreement - PHASE_CHANCE[0]) / PHASE_CHANCE[1])


def ramp(value: Floats | float, ends: tuple[float, float]) -> Floats:
    """0 below the first of ``ends``, and 1 above the second."""
    return np.asarray(np.interp(value, ends, (0, 1)))


def around(values: Floats, extreme: Callable[..., Floats], frames: int = SYLLABLE_FRAMES) -> Floats:
    """The least or greatest value within the syllable about each frame, with zeros outside."""
    beyond = np.zeros(frames // 2)
    padded = np.concatenate([beyond, values, beyond])
    return extreme(sliding_window_view(padded, len(values)), axis=0)


def _smooth(values: Floats) -> Floats:
    padded = np.concatenate([values[:1], values, values[-1:]])
    smoothed: Floats = (padded[:-2] + padded[2:]) / 4 + values / 2
    return smoothed


def _smoothed(power: Floats) -> Floats:
    return _smooth(power + 1e-12)


def _eighth(frames: Floats) -> int:
    return max(len(frames) // 8, 1)


def _clearest(body: Floats, air: Floats) -> NDArray[np.intp]:
    """For each bin, the eighth of the frames where the body is both loud and favoured."""
    count = _eighth(body)
    return np.argpartition((air / 2 - body).T, count)[:, :count].T


def _correlation(a: Floats, b: Floats) -> Floats:
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    spread = np.sqrt(np.sum(a * a, axis=0) * np.sum(b * b, axis=0))
    correlation: Floats = np.sum(a * b, axis=0) / (spread + 1e-6)
    return correlation


def _floor(power: Floats) -> Floats:
    """The geometric mean of each band's quietest frames."""
    count = _eighth(power)
    floor: Floats = np.exp(np.log(np.partition(power[1:-1].T, count)[:, :count]).mean(axis=1))
    return floor
