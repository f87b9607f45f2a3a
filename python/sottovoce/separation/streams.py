"""Ways to run a function of a whole signal over consecutive blocks, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeAlias

import numpy as np

from sottovoce.checks import Floats
from sottovoce.tape import Tape, spliced

#: Turns consecutive (samples, columns) blocks into others, of the same length in all.
Stage: TypeAlias = Callable[[Iterable[Floats]], Iterator[Floats]]
#: Each call, with a word for what it is for, reads a recording from its start.
Pieces: TypeAlias = Callable[[str], Iterator[Floats]]


class Sliceable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, samples: slice, /) -> Floats: ...


def with_context(
    blocks: Iterable[Floats], transform: Callable[[Floats], Floats], step: int, margin: int
) -> Iterator[Floats]:
    """``transform`` of the joined blocks, a part at a time.

    It must keep the length, look no further than ``margin``, and be unchanged by a shift of
    ``step`` samples, of which the margin is a multiple.
    """
    held = None
    done = 0  # The samples in `held` that are there only as context.
    for block in blocks:
        if held is not None and (ready := len(held) // step * step - margin) >= 4 * margin:
            yield transform(held)[done:ready]
            held, done = held[ready - margin :], margin
        held = block if held is None else np.concatenate([held, block])
    if held is not None:
        yield transform(held)[done:]


def cross_faded(
    blocks: Iterable[Floats], transform: Callable[[Floats], Floats], size: int, overlap: int
) -> Iterator[Floats]:
    """``transform`` of one segment after another, for a function that learns from what it is given.

    The segments are a tape's `spans`.
    """
    tape = Tape(blocks)
    spans = tape.spans(size, overlap)
    return spliced(((np.array(transform(tape.read(a, b))), last) for a, b, last in spans), overlap)


def gathered(blocks: Iterable[Floats], length: int) -> Floats:
    """The blocks as one array, without holding them all twice."""
    done = 0
    for number, block in enumerate(blocks):
        if number == 0:
            whole = np.empty((length, *block.shape[1:]), block.dtype)
        whole[done : done + len(block)] = block
        done += len(block)
    return whole


def pieces_of(samples: Sliceable, size: int) -> Iterator[Floats]:
    """At least one, even of nothing."""
    return (samples[start : start + size] for start in range(0, len(samples) or 1, size))


def side_by_side(streams: Sequence[Iterable[Floats]], size: int) -> Iterator[Floats]:
    """The streams' columns together, in blocks of ``size``, cut or padded to the first's length.

    Each stream must have a block, if only an empty one.
    """
    first, *others = (_reblocked(stream, size) for stream in streams)
    lasts: list[Floats] = [np.empty((0, 0))] * len(others)
    for block in first:
        lasts = [next(other, last[:0]) for other, last in zip(others, lasts, strict=True)]
        parts = [last[: len(block)] for last in lasts]
        padded = [np.pad(part, ((0, len(block) - len(part)), (0, 0))) for part in parts]
        yield np.hstack([block, *padded], dtype=block.dtype) if others else block


def _reblocked(blocks: Iterable[Floats], size: int) -> Iterator[Floats]:
    held = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) > size:
            yield held[:size]
            held = held[size:]
    if held is not None:
        yield held
