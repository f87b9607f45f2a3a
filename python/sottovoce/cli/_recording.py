"""The microphones that `separate` is given, in one file or several."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising.alignment import MAX_DRIFT, REACH
from sottovoce.io import audio
from sottovoce.lips import video
from sottovoce.messages import progress_bar
from sottovoce.separation import microphones
from sottovoce.separation.excerpt import piece_size
from sottovoce.separation.streams import side_by_side


class Recording:
    """The chosen channels, which are read more than once and never held whole.

    They are counted on from file to file, and have the rate and length of the first file.
    """

    def __init__(self, paths: Sequence[Path], channels: str | None) -> None:
        self.paths, count = paths, 0
        self._gaps: dict[Path, list[tuple[int, int]]] = {}
        for path in paths:
            with audio.opened(path) as file:
                count += file.channels
                gaps = video.sound_gaps(path, file.samplerate) if video.has_pictures(path) else []
                if not self._gaps:
                    self.rate, self.subtype = checks.rate(file.samplerate), file.subtype
                    self.length = file.frames + sum(length for _, length in gaps)
                self._gaps[path] = gaps
        self.channels = list(range(count))
        if channels is not None:
            words = channels.replace(",", " ").split()
            if len(set(words) & set(map(str, self.channels))) != max(len(words), 2):
                raise ValueError(
                    f"--channels must list two or more different numbers from 0 to {count - 1}."
                )
            self.channels = list(map(int, words))
        microphones.check_count(len(self.channels), " with ".join(map(str, paths)))

    def place_of(self, microphone: str) -> int:
        if microphone not in map(str, self.channels):
            raise ValueError(
                f"--microphone must be all, or one of the channels in use, {self.channels}."
            )
        return self.channels.index(int(microphone))

    def pieces(self, activity: str) -> Iterator[Floats]:
        """Several files run on past `length`, so that one that is late keeps its end."""
        with progress_bar(self.length / self.rate, "s") as bar:
            bar.set_description(activity, refresh=False)
            for piece in side_by_side(list(map(self._blocks, self.paths)), piece_size(self.rate)):
                yield piece[:, self.channels]
                bar.update(len(piece) / self.rate)

    def _blocks(self, path: Path) -> Iterator[Floats]:
        with audio.opened(path) as file:
            yield np.empty((0, file.channels), np.float32)
            chunks = video.in_step(file.chunks(piece_size(file.samplerate)), self._gaps[path])
            yield from audio.resample_chunks(chunks, file.samplerate, self.rate)
            if len(self.paths) > 1:
                overrun = round(REACH * self.rate + MAX_DRIFT * self.length)
                yield np.zeros((overrun, file.channels), np.float32)
