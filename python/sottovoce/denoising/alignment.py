"""Finding how late the air channel is, and how fast its clock runs, from what both channels hear.

Each second of the body channel is cross-correlated with the air channel around it, every frequency
counting equally (GCC-PHAT). The sum of their powers peaks at the delay, and the clocks' difference
is the rate of slip at which the correlations add up best.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sottovoce.checks import Floats
from sottovoce.denoising.tape import Tape
from sottovoce.io import audio

REACH = 0.55  # Seconds searched to either side of the last delay found.
MAX_DRIFT = 150e-6

_SEARCH_RATE = 4000  # Noise enters a body microphone mostly below half of this.
_SEGMENT, _CONTEXT = 4096, 9216  # The samples of body and of air that are correlated at once.
_NEAR = 8  # Lags, 2 ms: the canceller's taps absorb a delay as small as this.
_RESPONSE = 512  # Lags around the peak that hold the noise's path.
_DRIFTS = np.linspace(-MAX_DRIFT, MAX_DRIFT, 61)


@dataclass(frozen=True)
class Alignment:
    delay: int = 0  #: samples by which the air channel is late in the middle of a block
    drift: float = 0  #: how much that grows with each sample

    def read(self, air: Tape, start: int, stop: int) -> Floats:
        """The air channel that goes with the body's samples [start, stop)."""
        first = start + self.delay - round(self.drift * (stop - start) / 2)
        if self.drift == 0:
            return air.read(first, first + stop - start)
        slipping = air.read(first, first + int((stop - start) * (1 + self.drift)) + 4)
        centred = slipping - slipping.mean()  # The resampler would ring at the step to an offset.
        return audio.resample(centred, 1 + self.drift, 1)[: stop - start]


def align(body: Floats, air: Tape, start: int, rate: int, last: Alignment) -> Alignment:
    """The alignment of the block ``body`` that begins at ``start``, or else the ``last`` delay."""
    factor = round(rate / _SEARCH_RATE)
    # Rates that are no multiple of 4 kHz make a lag shorter, so more of them are needed.
    stretch = 1 if rate / factor < 4600 else 2
    segment, context = stretch * _SEGMENT, stretch * _CONTEXT
    margin = (context - segment) // 2
    count = max(round(len(body) / factor / segment), 1)
    first = start + last.delay - margin * factor
    around = air.read(first, first + (count * segment + 2 * margin) * factor)
    correlations = _correlate(_decimated(body, factor), _decimated(around, factor), count, context)

    lag = _peak(correlations, margin, min(round(REACH * rate / factor), margin - _RESPONSE // 2))
    if lag is None:
        return Alignment(last.delay)
    responses = correlations[:, lag - _RESPONSE // 2 : lag + _RESPONSE // 2]
    shift = 0 if abs(lag - margin) <= _NEAR else (lag - margin) * factor
    return Alignment(last.delay + shift, _drift(responses, segment))


def _decimated(signal: Floats, factor: int) -> Floats:
    """Differences of sums of neighbours, at unit peak. It is quick, but it aliases."""
    usable = len(signal) // factor * factor
    sums = signal[:usable:factor].copy()
    for phase in range(1, factor):
        sums += signal[phase:usable:factor]
    slopes = np.diff(sums, prepend=sums[:1])  # Offsets and rumble would leak across the spectrum.
    scaled: Floats = slopes / (np.abs(slopes).max(initial=0) or 1)
    return scaled.astype(np.float32, copy=False)


def _correlate(body: Floats, air: Floats, count: int, context: int) -> Floats:
    """(segments, lags) correlations, each of unit power, with the present delay in the middle."""
    segment = context * _SEGMENT // _CONTEXT
    segments = np.zeros((count, segment), np.float32)
    segments.reshape(-1)[: len(body)] = body[: segments.size]
    contexts = sliding_window_view(air, context)[::segment].copy()
    fade = np.sin(np.linspace(0, np.pi / 2, 256, dtype=np.float32)) ** 2
    for part in (segments, contexts):  # Two abrupt edges would correlate with each other.
        part[:, : len(fade)] *= fade
        part[:, -len(fade) :] *= fade[::-1]
    cross = np.fft.rfft(segments, context, norm="ortho").conj()
    cross *= np.fft.rfft(contexts, norm="ortho")
    cross *= 1 / (np.abs(cross) + np.float32(1e-20))
    return np.fft.irfft(cross, norm="ortho")[:, : context - segment]


def _peak(correlations: Floats, present: int, reach: int) -> int | None:
    """The lag at which the channels agree, if they agree anywhere more than chance has them."""
    power = np.einsum("sl,sl->l", correlations, correlations)
    power = np.convolve(power, np.ones(5, np.float32), "same")  # Gathers a ringing, slipping peak.
    searched = power[present - reach : present + reach + 1]
    chance = searched.mean()
    best = present - reach + int(searched.argmax())
    near = present - _NEAR + int(power[present - _NEAR : present + _NEAR + 1].argmax())
    # An echo or a repeating noise has other peaks, so only a clear winner moves the delay.
    if power[best] - chance < 2 * (power[near] - chance):
        best = near
    # Chance gives a sum of this many squares; allow twice its likely excess at any of the lags.
    terms = 2.5 * max(int(correlations.any(axis=1).sum()), 1)
    return best if power[best] > chance * (1 + 40 / terms + 8 / terms**0.5) else None


def _drift(responses: Floats, segment: int) -> float:
    """The slip per sample that lines up successive (segments, lags) responses, if it matters."""
    if len(responses) < 2:
        return 0
    spectra = np.fft.rfft(responses)
    spectra[:, -_RESPONSE // 6 :] = 0  # Aliases are strong here, and their phases slip differently.
    # Responses that are d segments apart have slipped alike, so sum their products first.
    products = spectra[:, None] * spectra.conj()
    sums = np.array([products.trace(-d) for d in range(1, len(responses))])
    agreement = np.einsum("dk,k->d", _turns(len(responses), segment), sums.view(np.float32).ravel())

    best = int(agreement[1:-1].argmax()) + 1
    before, peak, after = agreement[best - 1 : best + 2]
    chance = np.sqrt(np.sum(np.abs(sums) ** 2) / 2 / len(responses))
    gain = peak - agreement[len(_DRIFTS) // 2]
    if peak < max(before, after) or gain <= 0.002 * peak + 0.1 * chance:
        return 0
    offset = (after - before) / (2 * (2 * peak - before - after))
    return float(_DRIFTS[best] + offset * (_DRIFTS[1] - _DRIFTS[0]))


@lru_cache(maxsize=4)
def _turns(count: int, segment: int) -> Floats:
    """The phase that each drift adds over 1 to count - 1 segments, as cosines and sines."""
    slips = np.arange(1, count)[:, None] * segment * np.fft.rfftfreq(_RESPONSE)
    phases = (-2 * np.pi * _DRIFTS[:, None] * slips.ravel()).astype(np.float32)
    return np.stack([np.cos(phases), np.sin(phases)], axis=-1).reshape(len(_DRIFTS), -1)
