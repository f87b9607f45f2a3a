"""Running a whole-recording method in aligned, overlapping blocks.

Each block is fitted afresh, which follows changing noise and bounds the memory.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sottovoce import parallel
from sottovoce.checks import Floats
from sottovoce.denoising.alignment import Alignment, align
from sottovoce.denoising.edges import mend_start
from sottovoce.denoising.tape import Tape
from sottovoce.stft import frame_sizes

BLOCK_SECONDS = 12
OVERLAP_SECONDS = 0.5

#: (body, air) -> speech. The channels are aligned float32, each with a peak of 1.
Cleaner = Callable[[Floats, Floats], Floats]


class _Block(NamedTuple):
    body: Floats
    air: Floats
    unheard: tuple[int, int]  #: samples at the start and at the end that lie beyond the air channel
    last: bool


def in_blocks(
    cleaner: Cleaner, body: Tape, air: Tape | None, rate: int, threads: int
) -> Iterator[Floats]:
    """Yields consecutive pieces of the speech. With no ``air``, the body channel stands in."""
    overlap = round(OVERLAP_SECONDS * rate)

    def clean(block: _Block) -> tuple[Floats, bool]:
        if len(block.body) < frame_sizes(rate)[0]:
            return block.body.copy(), block.last
        (noisy, level), (reference, reference_level) = map(_unit_peak, block[:2])
        if level == 0 or reference_level == 0:
            return block.body.copy(), block.last
        if air is not None:
            refuse_copy(noisy, reference)
        speech = cleaner(noisy, reference)
        mend_start(noisy, speech, block.unheard[0], rate)
        mend_start(noisy[::-1], speech[::-1], block.unheard[1], rate)
        return speech.astype(block.body.dtype, copy=False) * level, block.last

    tail = None
    for speech, last in parallel.in_order(clean, _cut(body, air, rate, overlap), threads):
        if tail is not None:
            # Both estimate the same speech, so their weights sum to 1 and not their squares.
            fade = np.sin(np.linspace(0, np.pi / 2, overlap)) ** 2
            speech[:overlap] = tail + fade * (speech[:overlap] - tail)
        tail = speech[-overlap:]
        yield speech if last else speech[:-overlap]


def refuse_copy(body: Floats, air: Floats) -> None:
    """Raises if one channel is the other but for its level."""
    step = max(len(body) // 4096, 1) | 1
    # Differences, so that an offset or a hum in both does not pass for a copy.
    a, b = (x[1::step].astype(np.float64) - x[:-1:step] for x in (body, air))
    if np.sum(a * b) ** 2 > 0.9999 * np.sum(a * a) * np.sum(b * b):
        raise ValueError(
            "The body and air channels are identical, so cancelling would leave silence. "
            "Check that two different microphones were recorded."
        )


def _cut(body: Tape, air: Tape | None, rate: int, overlap: int) -> Iterator[_Block]:
    size = BLOCK_SECONDS * rate
    longest = size * 3 // 2  # The last block takes the remainder, so that none is too short to fit.
    start, last, alignment = 0, False, Alignment()
    while not last:
        end = body.available(start + longest + 1)
        last = end <= start + longest
        stop = end if last else start + size
        samples = reference = body.read(start, stop)
        unheard = 0, 0
        if air is not None:
            air.forget(start + alignment.delay - 2 * rate)
            alignment = align(samples, air, start, rate, alignment)
            reference = alignment.read(air, start, stop)
            needed = stop + alignment.delay
            unheard = max(-start - alignment.delay, 0), needed - air.available(needed)
        yield _Block(samples, reference, unheard, last)
        start = stop - overlap
        body.forget(start)


def _unit_peak(samples: Floats) -> tuple[Floats, float]:
    """A float32 copy with a peak of 1, and the peak that it had: 0 if it never moves."""
    low, high = float(samples.min()), float(samples.max())
    if low == high:
        return samples, 0
    peak = max(-low, high)
    return (samples / peak).astype(np.float32, copy=False), peak
