"""Running a whole-recording method in aligned, overlapping blocks.

Each block is fitted afresh, which follows changing noise and bounds the memory. The output goes
with the primary channel, and the other is moved to match it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sottovoce import parallel
from sottovoce.checks import Floats
from sottovoce.denoising.alignment import REACH, Alignment, align
from sottovoce.denoising.notices import Notices, Stretch
from sottovoce.denoising.tape import Tape

BLOCK_SECONDS = 12
OVERLAP_SECONDS = 0.5


class Block(NamedTuple):
    primary: Floats
    other: Floats | None
    unheard: tuple[int, int]  #: samples at the start and at the end that the other channel lacks
    start: int
    last: bool


class Result(NamedTuple):
    samples: Floats
    untouched: Sequence[Stretch] = ()


def in_blocks(
    work: Callable[[Block], Result],
    primary: Tape,
    other: Tape | None,
    rate: int,
    threads: int,
    name: str = "",
) -> Iterator[Floats]:
    """Yields consecutive pieces of the results, and then warns of whatever was left untouched."""
    overlap = round(OVERLAP_SECONDS * rate)
    blocks = _cut(primary, other, rate, overlap)
    notices, tail = Notices(rate, name), None
    for block, (samples, untouched) in parallel.in_order(lambda b: (b, work(b)), blocks, threads):
        for start, stop, cause in untouched:
            notices.add(Stretch(block.start + start, block.start + stop, cause))
        if tail is not None:
            # Both estimate the same speech, so their weights sum to 1 and not their squares.
            fade = np.sin(np.linspace(0, np.pi / 2, overlap)) ** 2
            samples[:overlap] = tail + fade * (samples[:overlap] - tail)
        tail = samples[-overlap:]
        yield samples if block.last else samples[:-overlap]
    notices.warn()


def _cut(primary: Tape, other: Tape | None, rate: int, overlap: int) -> Iterator[Block]:
    size = BLOCK_SECONDS * rate
    longest = size * 3 // 2  # The last block takes the remainder, so that none is too short to fit.
    start, last, alignment = 0, False, Alignment()
    while not last:
        end = primary.available(start + longest + 1)
        last = end <= start + longest
        stop = end if last else start + size
        samples, moved, unheard = primary.read(start, stop), None, (0, 0)
        if other is not None:
            other.forget(start + alignment.delay - round(2 * REACH * rate))
            alignment = align(samples, other, start, rate, alignment)
            moved = alignment.read(other, start, stop)
            needed = stop + alignment.after(stop - start).delay
            unheard = max(-start - alignment.delay, 0), needed - other.available(needed)
        yield Block(samples, moved, unheard, start, last)
        alignment = alignment.after(stop - overlap - start)
        start = stop - overlap
        primary.forget(start)
