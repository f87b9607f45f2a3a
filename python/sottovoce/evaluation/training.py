"""Which speech model each scene gets, and its training, done once and only when needed."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from sottovoce.checks import Floats
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.evaluation.fingerprint import digest, file_digest, package_digest
from sottovoce.evaluation.scenes import Scene
from sottovoce.io import audio

# Leave-one-out trains on this many sentences at most, so that its time grows in step with a corpus.
MOST_SENTENCES = 30


@dataclass(frozen=True)
class Training:
    """Clean recordings to train a model on, or one file that holds a model."""

    files: tuple[Path, ...]
    channels: tuple[int, ...]  #: body and air, in recordings that have several
    seed: int

    def fingerprint(self) -> str:
        contents = list(map(file_digest, self.files))
        return digest(contents, self.channels, self.seed, package_digest())

    def model(self, fingerprint: str, store: Path | None) -> SpeechModel:
        """The model, from memory, from the folder `store`, or newly trained."""
        if self.files[0].suffix.lower() not in audio.READABLE:
            return SpeechModel.load(self.files[0])
        with _lock(fingerprint, os.getpid()):  # One thread trains, and the others wait for it.
            return _trained(self, store / f"{fingerprint}.svm" if store else None, fingerprint)


@lru_cache(maxsize=64)
def _lock(fingerprint: str, process: int) -> threading.Lock:
    """Each process has its own: one inherited through a fork might never be released."""
    return threading.Lock()


@lru_cache(maxsize=64)
def _trained(training: Training, path: Path | None, fingerprint: str) -> SpeechModel:
    if path and path.exists():
        return SpeechModel.load(path)
    rate = audio.rate_of(training.files[0])
    clips = (audio.read_at(file, rate) for file in training.files)
    chosen = (clip if clip.ndim == 1 else clip[:, training.channels] for clip in clips)
    model = SpeechModel.train(chosen, rate, seed=training.seed)
    if path:
        model.save(path)
    return model


def listed(scenes: Sequence[Scene]) -> Iterator[tuple[Path, ...]]:
    """For each scene, the files that its `training` names."""
    files = cache(lambda path: tuple(audio.find([path])) if path else ())
    return (files(scene.training) for scene in scenes)


def leave_one_out(scenes: Sequence[Scene]) -> Iterator[tuple[Path, ...]]:
    """For each scene, recordings of the other sentences.

    They are those in its training folder or, if it has none, the clean files of the scenes around
    it. A sentence is known by its name, or else by its waveform at any level.
    """
    identify = _identifier()

    @cache
    def pool(folder: Path | None) -> tuple[list[Path], dict[object, int]]:
        if folder:
            takes = [(path, path.stem) for path in audio.find([folder])]
        else:
            single = (s for s in scenes if s.sources == 1 and not s.training)
            takes = [(s.clean, s.sentence) for s in single if s.clean]
        files: list[Path] = []
        places: dict[object, int] = {}
        for path, sentence in takes:
            if (sound := identify(path)) is None:
                continue
            keys = [sound, sentence] if sentence else [sound]
            place = next((places[key] for key in keys if key in places), len(files))
            places.update(dict.fromkeys(keys, place))
            if place == len(files):
                files.append(path)
        return files, places

    for scene in scenes:
        files, places = pool(scene.training)
        own = {places[key] for key in (identify(scene.clean), scene.sentence) if key in places}
        centred = min(own, default=0) - MOST_SENTENCES // 2
        start = max(0, min(centred, len(files) - MOST_SENTENCES - 1))
        others = (files[place] for place in range(start, len(files)) if place not in own)
        if not (chosen := tuple(islice(others, MOST_SENTENCES))):
            raise ValueError(f"Leave-one-out needs a sentence other than that of {scene.name}.")
        yield chosen


def _identifier() -> Callable[[Path | None], object]:
    """A function that gives files the same key if they differ only in level and rounding."""
    sketches: dict[int, list[Floats]] = {}

    @cache
    def identify(path: Path | None) -> object:
        if path is None:
            return None
        try:
            samples = np.atleast_2d(audio.read(path)[0].T)[0]
        except (ValueError, OSError):
            return None  # Its own scene will report it.
        if not samples.any():
            return None
        # Folding the waveform onto 64 numbers keeps its direction, nearly, in little memory.
        sketch = np.pad(samples, (0, -len(samples) % 64)).reshape(-1, 64).sum(axis=0)
        sketch /= np.linalg.norm(sketch) or 1
        rivals = sketches.setdefault(len(samples), [])
        match = next((n for n, other in enumerate(rivals) if other @ sketch > 0.99), len(rivals))
        if match == len(rivals):
            rivals.append(sketch)
        return len(samples), match

    return identify


TRAININGS: dict[str, Callable[[Sequence[Scene]], Iterator[tuple[Path, ...]]]] = {
    "listed": listed,
    "leave-one-out": leave_one_out,
    "none": lambda scenes: (() for _ in scenes),
}
