"""The recordings that the weights are trained on. docs/training.md credits them."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Floats
from sottovoce.io import audio
from sottovoce.simulation.mixing import stretch_of
from sottovoce.simulation.shapes import RATE, unit

#: Never trained on, so that scores on them say how the model treats strangers.
HELD_OUT = ("p32_u00", "p38_u00", "train")


class Corpus:
    def __init__(self, root: Path) -> None:
        def read(folder: str) -> list[Floats]:
            paths = [path for path in audio.find([root / folder]) if path.stem not in HELD_OUT]
            return [unit(audio.resample(*audio.read(path), RATE)) for path in paths]

        self.speech = [_with_silent_pauses(speech) for speech in read("corpus/speech")]
        self.pairs = read("throat")
        self.ambiences = read("corpus/noise") + 3 * read("noise")
        self.rooms = [read("rooms/room_a"), read("rooms/kemar")]


def excerpt(recordings: list[Floats], length: int, random: Generator, pace: float = 0) -> Floats:
    """Part of one recording, played up to a factor of ``exp(pace)`` faster or slower."""
    speed = np.exp(random.uniform(-pace, pace))
    recording = recordings[random.integers(len(recordings))]
    part = stretch_of(recording, int(length * speed) + 2, random)
    return audio.resample(part, speed, 1)[:length] if pace else part[:length]


def _with_silent_pauses(speech: Floats) -> Floats:
    """Fades the reader's own background, which would otherwise be taught as voice."""
    frames = speech[: len(speech) // 160 * 160].reshape(-1, 160)
    power = np.convolve(frames.var(axis=1), np.hanning(9) / 4, "same")
    gain = power / (power + 3 * np.quantile(power, 0.05) + 1e-9)
    return speech * np.interp(np.arange(len(speech)) / 160 - 0.5, range(len(gain)), gain)
