"""Microphones that were started at different times, or whose clocks run apart.

The denoiser's alignment finds the delay, and the drift to some tens of ppm: talkers who take turns
mislead it. Fixed filters need far less, so the drift is then refined, and each correction is kept
only if it makes the phase between the two microphones steadier.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, tee

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Complexes, Floats
from sottovoce.denoising.alignment import Alignment, align
from sottovoce.io import audio
from sottovoce.separation.excerpt import MOST_VALUES, piece_size
from sottovoce.separation.streams import side_by_side
from sottovoce.stft import frame_sizes, stft
from sottovoce.tape import Tape

HEARD_PIECES = 30  #: The clocks are compared over the first two minutes, if memory allows.
SHORTEST_SECONDS, ROUGH_SECONDS = 2, 12
ACOUSTIC_DELAY = 0.005  #: Seconds. Less may be the way from one microphone to the other.
#: A talker who moves can change that way so fast, and by so many seconds in all.
WALK_DRIFT, WALK_SLIP = 12e-6, 0.0005
DRIFT_REACH, SLIP_REACH = 60e-6, 0.0015  #: The rough drift may be out by either.
SLIP_STEP = 8e-6  #: Seconds over the whole recording, between two drifts that are tried.
HARMONICS = 2, 4, 8  #: Of the phase. Higher ones tell nearer talkers apart.
HIGHEST_HERTZ = 4000
BIN_STEP = 2
CLEAR_GAIN = 1.1
NO_DRIFT = np.zeros(1)


@dataclass(frozen=True)
class Clocks:
    alignments: tuple[Alignment, ...]  #: of each channel with the reference
    rate: int

    @classmethod
    def compare(cls, pieces: Iterable[Floats], count: int, reference: int, rate: int) -> "Clocks":
        """From the first ``pieces`` of a mixture with ``count`` channels."""
        most = np.clip(MOST_VALUES // (piece_size(rate) * count), 4, HEARD_PIECES)
        heard = np.concatenate(list(islice(pieces, most))).T
        channels = [np.asarray(c / (np.abs(c).max(initial=0) or 1), np.float32) for c in heard]
        alignments = (
            Alignment() if c is channels[reference] else _alignment(channels[reference], c, rate)
            for c in channels
        )
        return cls(tuple(alignments), rate)

    def stream(self, blocks: Iterable[Floats], length: int) -> Iterator[Floats]:
        """The first ``length`` samples on the reference's clock."""
        count = len(self.alignments)
        if set(self.alignments) != {Alignment()}:
            whole, *copies = tee(blocks, 1 + count)
            blocks = side_by_side(
                [whole, *map(self._moved, copies, range(count))], piece_size(self.rate)
            )
        for block in blocks:
            yield block[:length, -count:]
            if (length := length - len(block)) <= 0:
                return

    def _moved(self, blocks: Iterable[Floats], channel: int) -> Iterator[Floats]:
        alignment = self.alignments[channel]
        shifted = _advanced((block[:, [channel]] for block in blocks), alignment.delay)
        return audio.resample_chunks(shifted, 1 + alignment.drift, 1)


def _advanced(blocks: Iterable[Floats], samples: int) -> Iterator[Floats]:
    yield np.zeros((max(-samples, 0), 1), np.float32)
    for block in blocks:
        yield block[max(samples, 0) :]
        samples -= len(block)


def _rough_alignment(reference: Floats, other: Floats, rate: int) -> Alignment:
    """From the stretch in which most is heard, carried back to the start."""
    size = ROUGH_SECONDS * rate
    starts = range(0, max(len(reference) - size, 0) + 1, size // 2)
    start = max(starts, key=lambda start: np.sqrt(np.abs(reference[start : start + size])).sum())
    found = align(reference[start : start + size], Tape([other]), start, rate, Alignment())
    return Alignment(round(found.delay - found.drift * start), found.drift)


def _alignment(reference: Floats, other: Floats, rate: int) -> Alignment:
    if len(reference) < SHORTEST_SECONDS * rate:
        return Alignment()

    rough = _rough_alignment(reference, other, rate)
    delay = rough.delay if abs(rough.delay) > ACOUSTIC_DELAY * rate else 0
    window = 2 * frame_sizes(rate)[0]
    bins = np.arange(1, min(HIGHEST_HERTZ * window // rate, window // 2), BIN_STEP)
    ours = stft(reference, rate, window=window)[bins]

    @cache
    def steadiness(alignment: Alignment) -> _Steadiness:
        theirs = stft(alignment.read(Tape([other]), 0, len(reference)), rate, window=window)
        return _Steadiness(ours * theirs[bins].conj(), bins)

    best = max(Alignment(), Alignment(delay), key=lambda tried: steadiness(tried).at(NO_DRIFT)[0])
    seconds = len(reference) / rate
    reach = max(DRIFT_REACH, SLIP_REACH / seconds)
    drifts = np.arange(-reach, reach, SLIP_STEP / seconds)
    by_drift = steadiness(Alignment(delay, rough.drift)).at(drifts)
    drift = rough.drift + float(drifts[by_drift.argmax()])
    could_be_a_walk = abs(drift) < min(WALK_DRIFT, WALK_SLIP / seconds)
    if could_be_a_walk or by_drift.max() <= CLEAR_GAIN * steadiness(best).at(NO_DRIFT)[0]:
        return best
    near = abs(np.arange(len(drifts)) - by_drift.argmax()) <= 2
    return Alignment(delay, rough.drift + _vertex(drifts[near], by_drift[near]))


def _vertex(places: Floats, values: Floats) -> float:
    """The top of the parabola that fits best."""
    [top] = np.polynomial.Polynomial.fit(places, values, 2).deriv().roots()
    return float(np.clip(top, places[0], places[-1]))


class _Steadiness:
    """How often the phase recurs in each bin of a cross-spectrum, whose frames overlap by half."""

    def __init__(self, cross: Complexes, bins: NDArray[np.intp]) -> None:
        phases = np.ascontiguousarray(cross / (np.abs(cross) + 1e-20))
        self.size = 4 << phases.shape[1].bit_length()
        # A drift turns the phase steadily, so the sum that undoes it is a bin of an FFT over time.
        sums = [np.fft.fft(phases**harmonic, self.size, norm="forward") for harmonic in HARMONICS]
        self.powers = np.abs(np.concatenate(sums)) ** 2
        self.turns = np.outer(HARMONICS, bins / 2).reshape(-1, 1)  # a frame, at unit drift

    def at(self, drifts: Floats) -> Floats:
        below, share = np.divmod(self.size * self.turns * drifts, 1)
        low, high = (
            np.take_along_axis(self.powers, (below.astype(int) + step) % self.size, axis=1)
            for step in (0, 1)
        )
        return np.asarray((low + share * (high - low)).sum(axis=0))
