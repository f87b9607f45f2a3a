"""Reading a recording of any length, known or not, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from sottovoce.checks import Floats


class Tape:
    """Audio that arrives in chunks. It holds what has been read and not yet forgotten."""

    def __init__(self, chunks: Iterable[Floats]) -> None:
        self._chunks = iter(chunks)
        self._held: Floats = np.zeros(0, np.float32)
        self._start = 0

    def available(self, stop: int) -> int:
        """``stop``, or the recording's length if that is less."""
        parts = [self._held] if len(self._held) else []
        end = self._start + len(self._held)
        while end < stop and (chunk := next(self._chunks, None)) is not None:
            parts.append(chunk)
            end += len(chunk)
        if parts:
            self._held = np.concatenate(parts) if len(parts) > 1 else parts[0]
        return min(stop, end)

    def read(self, start: int, stop: int) -> Floats:
        """Samples [start, stop). The end values hold beyond the ends, so offsets don't click."""
        end = self.available(stop)
        inside = self._held[max(start - self._start, 0) : max(end - self._start, 0)]
        if len(inside) == stop - start:
            return inside
        if not len(inside):
            return np.zeros((stop - start, *inside.shape[1:]), inside.dtype)
        before = max(self._start - start, 0)
        ends = (
            inside[:1].repeat(before, 0),
            inside[-1:].repeat(stop - start - before - len(inside), 0),
        )
        return np.concatenate([ends[0], inside, ends[1]])

    def chunks(self, size: int) -> Iterator[Floats]:
        """All that is left, which it then forgets."""
        while (stop := self.available(self._start + size)) > self._start:
            yield self.read(self._start, stop)
            self.forget(stop)

    def spans(self, size: int, overlap: int) -> Iterator[tuple[int, int, bool]]:
        """Each block's start and stop, and whether it is the last. It forgets those that are done.

        The last takes the remainder, up to half as much again, so that none is too short to fit.
        """
        start, last, longest = 0, False, size * 3 // 2
        while not last:
            end = self.available(start + longest + 1)
            last = end <= start + longest
            yield start, end if last else start + size, last
            start += size - overlap
            self.forget(start)

    def forget(self, before: int) -> None:
        count = min(max(before - self._start, 0), len(self._held))
        self._held = self._held[count:]
        self._start += count


def spliced(results: Iterable[tuple[Floats, bool]], overlap: int) -> Iterator[Floats]:
    """Cross-fades, in place, the results for a tape's `spans`. Each says if it is the last."""
    tail = None
    for samples, last in results:
        if tail is not None:
            # Both estimate the same sound, so their weights sum to 1 and not their squares.
            fade = np.sin(np.linspace(0, np.pi / 2, overlap)) ** 2
            samples[:overlap] = tail + (fade * (samples[:overlap] - tail).T).T
        tail = samples[-overlap:]
        yield samples if last else samples[:-overlap]
