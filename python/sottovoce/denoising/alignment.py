"""Finding how late one channel is, and how fast its clock runs, from what both channels hear.

Each second of one channel is cross-correlated with the other around it, every frequency counting
equally (GCC-PHAT). The sum of their powers peaks at the delay. The clocks' difference is the rate
of slip at which the correlations add up best, and lost samples show as a step in that slip.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sottovoce.checks import Complexes, Floats
from sottovoce.io import audio
from sottovoce.tape import Tape

REACH = 2.1  #: Seconds searched to either side of the last delay found.
MAX_DRIFT = 550e-6

_FIRST_REACH = 0.09  # The delay has seldom moved, so look nearby first.
_SEARCH_RATE = 4000  # Sound enters a body microphone mostly below half of this. Lags are at it.
_SEGMENT = 4096
_NEAR = 8  # Lags, 2 ms: the canceller's taps absorb a delay as small as this.
_RESPONSE = 256  # Lags around the peak that hold the path between the channels.
_FINE = 8 * _RESPONSE
_DRIFTS = np.linspace(-MAX_DRIFT, MAX_DRIFT, 551)


@dataclass(frozen=True)
class Alignment:
    """How to read one channel so that it goes with a block of another."""

    delay: int = 0  #: samples by which it is late at the start of the block
    drift: float = 0  #: how much that grows with each sample
    jump: int = 0  #: how much it grows at once, where samples were lost or repeated
    jump_at: int = 0

    def after(self, samples: int) -> "Alignment":
        """For a block that starts so much later."""
        return Alignment(self.delay + self.jump + round(self.drift * samples), self.drift)

    def read(self, other: Tape, start: int, stop: int) -> Floats:
        first, length = start + self.delay, int((stop - start) * (1 + self.drift)) + 4
        samples = other.read(first, first + length)
        if self.jump:
            cut = min(self.jump_at, length)
            rest = other.read(first + self.jump + cut, first + self.jump + length)
            samples = np.concatenate([samples[:cut], rest])
        if self.drift:  # Centred, since the resampler would ring at the step to an offset.
            samples = audio.resample(samples - samples.mean(axis=0), 1 + self.drift, 1)
        return samples[: stop - start]


def align(block: Floats, other: Tape, start: int, rate: int, last: Alignment) -> Alignment:
    """The alignment of ``other`` with the ``block`` that begins at ``start``, or else ``last``."""
    search = _Search(block, other, start + last.delay, rate, _FIRST_REACH)
    if search.has_a_gap():
        wider = _Search(block, other, start + last.delay, rate, REACH)
        search = wider if wider.peak(slice(None)) is not None else search
    found = search.alignment()
    return last if found is None else replace(found, delay=found.delay + last.delay)


class _Search:
    def __init__(self, block: Floats, other: Tape, first: int, rate: int, reach: float) -> None:
        self.factor = factor = round(rate / _SEARCH_RATE)
        self.margin = -(-round(reach * rate / factor + _RESPONSE / 2) // 512) * 512
        self.count = max(round(len(block) / factor / _SEGMENT), 1)
        first -= self.margin * factor
        around = other.read(first, first + (self.count * _SEGMENT + 2 * self.margin) * factor)
        self.other = _decimated(around if around.ndim == 1 else around[:, 0], factor)
        self.block = np.zeros(self.count * _SEGMENT, np.float32)
        self.block[: len(block) // factor] = _decimated(block, factor)[: len(self.block)]
        self.correlations = self._correlate()
        squares = self.correlations**2
        # Summing neighbours gathers a ringing, slipping peak.
        self.powers = sum((np.roll(squares, lag, 1) for lag in (-2, -1, 1, 2)), squares)

    def _correlate(self) -> Floats:
        """(segments, lags), each of unit power, with the present delay in the middle."""
        context = _SEGMENT + 2 * self.margin
        segments = self.block.reshape(self.count, _SEGMENT).copy()
        contexts = sliding_window_view(self.other, context)[::_SEGMENT].copy()
        fade = np.sin(np.linspace(0, np.pi / 2, 256, dtype=np.float32)) ** 2
        for part in (segments, contexts):  # Two abrupt edges would correlate with each other.
            part[:, : len(fade)] *= fade
            part[:, -len(fade) :] *= fade[::-1]
        cross = np.fft.rfft(segments, context, norm="ortho").conj()
        cross *= np.fft.rfft(contexts, norm="ortho")
        sizes = np.abs(cross)  # The floor keeps a pure tone's rounding errors from counting.
        cross *= 1 / (sizes + (1e-7 * sizes.max(axis=1, keepdims=True) + 1e-20))
        return np.fft.irfft(cross, norm="ortho")[:, : 2 * self.margin]

    def peak(self, segments: slice) -> int | None:
        """The lag at which those segments agree, if they agree anywhere more than by chance."""
        powers = self.powers[segments]
        power, edge, present = powers.sum(axis=0), _RESPONSE // 2, self.margin
        chance = np.median(power[::7])
        best = edge + int(power[edge:-edge].argmax())
        near = present - _NEAR + int(power[present - _NEAR : present + _NEAR + 1].argmax())
        # An echo or a repeating noise has other peaks, so only a clear winner moves the delay.
        if power[best] - chance < 2 * (power[near] - chance):
            best = near
        # Chance gives a sum of this many squares; allow twice its likely excess at any of the lags.
        terms = 2.5 * max(int(powers.any(axis=1).sum()), 1)
        return best if power[best] > chance * (1 + 48 / terms + 8 / terms**0.5) else None

    def has_a_gap(self) -> bool:
        """Whether either end holds no peak, as when the delay is, or becomes, out of reach."""
        return any(self.peak(end) is None for end in (slice(2), slice(-2, None)))

    def alignment(self) -> Alignment | None:
        """Relative to the present delay."""
        lag = self.peak(slice(None))
        if lag is None:
            return None
        steady = _Slip(self._responses(slice(None), lag))
        found = Alignment(self._delay(lag + steady.first_lag), steady.drift)
        return (
            self._with_jump(steady.score) if steady.is_broken or steady.drift else None
        ) or found

    def _responses(self, segments: slice, lag: int) -> Complexes:
        around = slice(lag - _RESPONSE // 2, lag + _RESPONSE // 2)
        spectra = np.fft.rfft(self.correlations[segments, around])
        spectra[:, -_RESPONSE // 6 :] = 0  # Aliases are strong here, and slip differently.
        return spectra

    def _delay(self, lag: float) -> int:
        return 0 if abs(lag - self.margin) <= _NEAR else round((lag - self.margin) * self.factor)

    def _with_jump(self, steady_score: float) -> Alignment | None:
        """The best alignment with one step in it, if one path recurs, shifted, after the step."""
        best, least = None, 1.02 * steady_score
        for split in range(1, self.count):
            sides = slice(split), slice(split, None)
            first, second = map(self.peak, sides)
            if first is None or second is None:
                continue
            if abs(second - first) < _RESPONSE // 8:
                second = first
            slip = _Slip(self._responses(sides[0], first), self._responses(sides[1], second))
            jump = second - first + slip.step
            if slip.score > least and slip.recurs and abs(jump) * self.factor > 1:
                best, least = (split, first, second, slip, jump), slip.score
        if best is None:
            return None
        split, first, second, slip, jump = best
        delay = self._delay(first + slip.first_lag)
        moment = self._moment(split, (first, second), slip)
        return Alignment(delay, slip.drift, round(jump * self.factor), moment * self.factor)

    def _moment(self, split: int, lags: tuple[int, int], slip: "_Slip") -> int:
        """Where, near the start of a segment, the second path comes to predict the block better."""
        start, size = (split - 1) * _SEGMENT, 2 * _SEGMENT
        block = self.block[start : start + size].reshape(-1, 64)
        matches = []
        for lag, response in zip(lags, slip.paths_at(split - 0.5), strict=True):
            heard = self.other[start + lag - _RESPONSE // 2 :][: size + _RESPONSE - 1]
            predicted = np.correlate(heard, response).reshape(block.shape)
            power = np.vecdot(block, block) * np.vecdot(predicted, predicted)
            matches.append(np.vecdot(block, predicted) / np.sqrt(power + 1e-20))
        return start + 64 * (1 + int(np.cumsum(matches[0] - matches[1]).argmax()))


class _Slip:
    """The drift that lines up successive responses, and the step between two runs of them."""

    def __init__(self, *runs: Complexes) -> None:
        self.drift = _drift(runs)
        responses = np.concatenate(runs)
        # Each as it would be at the middle of the first segment.
        level = np.multiply(
            responses, self._turns(-np.arange(len(responses), dtype=float)[:, None])
        )
        self.paths = [part.sum(axis=0) for part in np.split(level, [len(runs[0])])[: len(runs)]]
        peak = int(np.abs(np.fft.irfft(self.paths[0])).argmax()) - _RESPONSE // 2
        self.first_lag = peak - self.drift * _SEGMENT / 2
        powers = [float(np.vdot(path, path).real) for path in self.paths]
        own = float(np.vdot(level, level).real)
        self.score = sum(powers) - own  # The agreement of every pair of segments.
        if len(runs) == 1:
            neighbours = float(np.vdot(level[1:], level[:-1]).real)
            self.is_broken = self.score < 0.9 * len(level) * neighbours
        else:
            match = _upsampled(self.paths[1] * self.paths[0].conj())
            self.step = (int(match.argmax()) - _FINE // 2) * _RESPONSE / _FINE
            self.recurs = match.max() > 0.6 * np.sqrt(np.prod(powers))
            self.score += 2 * float(match.max())

    def paths_at(self, segment: float) -> list[Floats]:
        return [np.fft.irfft(path * self._turns(segment)) for path in self.paths]

    def _turns(self, segments: Floats | float) -> Complexes:
        return np.exp(-2j * np.pi * self.drift * _SEGMENT * segments * np.fft.rfftfreq(_RESPONSE))


def _drift(runs: tuple[Complexes, ...]) -> float:
    """The slip per sample that lines up the responses within each run, if it matters."""
    if max(map(len, runs)) < 2:
        return 0
    agreement, chance = _agreement(runs)
    best, still = int(agreement[1:-1].argmax()) + 1, len(_DRIFTS) // 2
    before, peak, after = agreement[best - 1 : best + 2]
    if peak <= max(before, after) or peak - agreement[still] <= 0.002 * peak + 0.6 * chance:
        return 0
    if len(runs) == 1 and len(runs[0]) >= 6:
        # A path that changes once also seems to slip, but not within each half.
        within, _ = _agreement(tuple(np.array_split(runs[0], 2)))
        if within[best] <= within[still]:
            return 0
    offset = (after - before) / (2 * (2 * peak - before - after))
    return float(_DRIFTS[best] + offset * (_DRIFTS[1] - _DRIFTS[0]))


def _agreement(runs: tuple[Complexes, ...]) -> tuple[Floats, float]:
    """How well pairs of responses in one run agree under each of `_DRIFTS`, and would by chance."""
    apart = np.arange(1, max(map(len, runs)))
    # Responses that are equally far apart have slipped alike, so sum their products first.
    sums = np.array([sum(np.vecdot(r[:-d].T, r[d:].T) for r in runs) for d in apart])
    shifts = _FINE // 2 + np.outer(apart, _DRIFTS) * _SEGMENT * _FINE / _RESPONSE
    grid = np.arange(_FINE, dtype=float)
    matches = zip(shifts, _upsampled(sums), strict=True)
    agreement = np.sum([np.interp(shift, grid, match) for shift, match in matches], axis=0)
    return agreement, float(np.sqrt(np.sum(np.abs(sums) ** 2) / 2 / (len(apart) + 1)))


def _upsampled(products: Complexes) -> Floats:
    """The real part of their sum, at each of `_FINE` shifts, with none in the middle."""
    return np.fft.fftshift(np.fft.irfft(products, _FINE), axes=-1) * (_FINE / 2)


def _decimated(signal: Floats, factor: int) -> Floats:
    """Differences of sums of neighbours, at unit peak. It is quick, but it aliases."""
    usable = len(signal) // factor * factor
    sums = signal[:usable:factor].copy()
    for phase in range(1, factor):
        sums += signal[phase:usable:factor]
    slopes = np.diff(sums, prepend=sums[:1])  # Offsets and rumble would leak across the spectrum.
    scaled: Floats = slopes / (np.abs(slopes).max(initial=0) or 1)
    return scaled.astype(np.float32, copy=False)
