"""Running a whole-recording method in aligned, overlapping blocks.

Each block is fitted afresh, which follows changing noise and bounds the memory. The output goes
with the primary channel, and the other is moved to match it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sottovoce import parallel
from sottovoce.checks import Floats
from sottovoce.denoising.alignment import REACH, Alignment, align
from sottovoce.denoising.notices import Notices, Stretch
from sottovoce.tape import Tape, spliced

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
    notices = Notices(rate, name)

    def results() -> Iterator[tuple[Floats, bool]]:
        for block, result in parallel.in_order(lambda b: (b, work(b)), blocks, threads):
            for start, stop, cause in result.untouched:
                notices.add(Stretch(block.start + start, block.start + stop, cause))
            yield result.samples, block.last

    yield from spliced(results(), overlap)
    notices.warn()


def _cut(primary: Tape, other: Tape | None, rate: int, overlap: int) -> Iterator[Block]:
    alignment = Alignment()
    for start, stop, last in primary.spans(BLOCK_SECONDS * rate, overlap):
        samples, moved, unheard = primary.read(start, stop), None, (0, 0)
        if other is not None:
            other.forget(start + alignment.delay - round(2 * REACH * rate))
            alignment = align(samples, other, start, rate, alignment)
            moved = alignment.read(other, start, stop)
            needed = stop + alignment.after(stop - start).delay
            unheard = max(-start - alignment.delay, 0), needed - other.available(needed)
        yield Block(samples, moved, unheard, start, last)
        alignment = alignment.after(stop - overlap - start)
