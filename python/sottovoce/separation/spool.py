"""Sound that is too long to hold, and too costly to make twice."""

from collections.abc import Iterable
from typing import IO

import numpy as np

from sottovoce.checks import Floats


class Spool:
    """Blocks of (samples, columns), kept in a ``file`` and read back by slices."""

    def __init__(self, blocks: Iterable[Floats], file: IO[bytes]) -> None:
        self._file, self._length = file, 0
        for block in blocks:
            file.write(block.tobytes())
            self._length += len(block)
            self._row = np.dtype((block.dtype, block.shape[1:]))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, samples: slice) -> Floats:
        start, stop, _ = samples.indices(self._length)
        self._file.seek(start * self._row.itemsize)
        return np.frombuffer(self._file.read((stop - start) * self._row.itemsize), self._row)
