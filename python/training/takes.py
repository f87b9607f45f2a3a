"""The simulated takes, drawn once and kept on disk for every stage of the training."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sottovoce.checks import Floats
from training.corpus import Corpus
from training.scenes import LENGTH, HardScene, Scene

COUNT = 7000
#: How the wearers speak, in parts of a hundred.
MANNERS = {"aloud": 58, "murmur": 30, "both": 9, "silent": 3}

HARD_MANNERS = {"aloud": 85, "murmur": 10, "both": 5}

_corpus = cache(Corpus)


@dataclass(frozen=True)
class Store:
    path: Path
    count: int

    def fill(self, pool: Executor, data: Path, seed: int, hard: bool) -> None:
        """Draws every take; or, once that is done, replaces every fourth with a ``hard`` one."""
        shape = self.count, 4, LENGTH
        takes = np.lib.format.open_memmap(self.path, "r+" if hard else "w+", np.float32, shape)
        numbers = range(3, self.count, 4) if hard else range(self.count)
        drawn = pool.map(partial(draw, data, seed, hard=hard), numbers, chunksize=8)
        for number, take in zip(tqdm(numbers, desc="Takes", mininterval=20), drawn, strict=True):
            takes[number] = take
        takes.flush()

    def opened(self) -> Floats:
        takes: Floats = np.load(self.path, mmap_mode="r")
        return takes


def draw(data: Path, seed: int, number: int, hard: bool = False) -> Floats:
    """(4, samples): the noisy body and air channels, and then the voice in each."""
    kind, manners = (HardScene, HARD_MANNERS) if hard else (Scene, MANNERS)
    take, _ = kind(_corpus(data), np.random.default_rng([seed, number])).draw(manners)
    channels = np.concatenate([take.noisy.T, take.voice.T])
    return (channels / np.tile(take.noisy.std(axis=0), 2)[:, None]).astype(np.float32)
