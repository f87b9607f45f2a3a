"""What one talker sounds like, and how their lips move with the sound."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import AnyPath
from sottovoce.io.model_file import ModelFile
from sottovoce.lips.talker import paper
from sottovoce.lips.talker.colour import Voice
from sottovoce.lips.talker.frames import FRAME_RATE, MODEL_RATE, Frames, check_overlap, sizes
from sottovoce.lips.talker.paper import BandMixtures
from sottovoce.lips.talker.synchrony import Synchrony
from sottovoce.lips.track import LipTrack

FEWEST_TRAINING_SECONDS = 2
_FEWEST_STEADY_FRAMES = 50
_PARTS: dict[str, Any] = {
    "voice": Voice,
    "synchrony": Synchrony,
    "all_frames": BandMixtures,
    "steady": BandMixtures,
}


@dataclass(frozen=True, eq=False)
class LipModel:
    """One talker's voice and lips. Make one with `train` or `load`. It serves any sample rate."""

    voice: Voice
    synchrony: Synchrony
    all_frames: BandMixtures  #: the paper's model, without its frame selection
    steady: BandMixtures | None  #: and with it, unless the lips were hardly ever steady

    @classmethod
    def train(
        cls,
        clips: Iterable[ArrayLike],
        tracks: Iterable[LipTrack],
        rate: int,
        *,
        seed: int | None = 0,
    ) -> "LipModel":
        """Learns from clean, dry recordings of one talker, each with its lips: a minute in all."""
        rate = checks.rate(rate)
        if isinstance(tracks, LipTrack):
            clips, tracks = [np.asarray(clips)], [tracks]
        clips, tracks = list(clips), list(tracks)
        if len(clips) != len(tracks):
            raise ValueError(
                f"Each clip needs a track, but there are {len(clips)} and {len(tracks)}."
            )
        takes, paper_takes = [], []
        for number, (clip, track) in enumerate(zip(clips, tracks, strict=True)):
            samples = checks.mono(clip, f"clip {number}")
            check_overlap(track, len(samples) / rate, f"clip {number}")
            if (take := Frames.of(samples, rate, track)).power.any():
                takes.append(take)
                paper_takes.append(Frames.of(samples, rate, track, paper.TAPER))
        seconds = sum((take.seen & take.power.any(axis=1)).sum() for take in takes) / FRAME_RATE
        if seconds < FEWEST_TRAINING_SECONDS:
            raise ValueError(
                f"The clips have only {seconds:.1f} s of sound in which the lips are seen. "
                "Give about a minute."
            )
        if not any(np.ptp(track.height) for track in tracks):
            raise ValueError("The lips never move. Check the tracks with `sottovoce lips --draw`.")
        steady = sum(paper.steady(take.lips).sum() for take in takes) >= _FEWEST_STEADY_FRAMES
        return cls(
            Voice.train([take.power for take in takes], seed),
            Synchrony.train(takes),
            BandMixtures.train(paper_takes, False, seed),
            BandMixtures.train(paper_takes, True, seed) if steady else None,
        )

    def to_file(self) -> ModelFile:
        parts = {name: part for name in _PARTS if (part := getattr(self, name))}
        arrays = {f"{name}_{k}": v for name, part in parts.items() for k, v in vars(part).items()}
        return ModelFile("lips", MODEL_RATE, *sizes(MODEL_RATE), arrays)

    def save(self, path: AnyPath) -> None:
        self.to_file().save(path)

    @classmethod
    def load(cls, path: AnyPath) -> "LipModel":
        file = ModelFile.load(path, "lips")
        if (file.rate, file.window, file.hop) != (MODEL_RATE, *sizes(MODEL_RATE)):
            raise ValueError(f"{path} cannot be loaded: its frames are not a lip model's.")
        parts: dict[str, Any] = {"steady": None}
        for name, kind in _PARTS.items():
            arrays = [file.arrays.get(f"{name}_{field.name}") for field in fields(kind)]
            if all(array is not None for array in arrays) and kind(*arrays).is_sound():
                parts[name] = kind(*arrays)
            elif name != "steady" or any(array is not None for array in arrays):
                raise ValueError(
                    f"{path} cannot be loaded: its {name} arrays are missing or wrong."
                )
        return cls(**parts)


def check_model(model: object) -> None:
    if not isinstance(model, LipModel):
        raise ValueError(f"The model must be a LipModel, not {type(model).__name__}.")
