"""The options of `denoise` and `enhance`, checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sottovoce import checks
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.denoising.stream import MAX_AXES, MAX_REFERENCES, PRESETS

METHODS = ("auto", "semi-bss", "nmf", "ntf", "stream")
_STEERED = ("auto", "stream")


@dataclass(frozen=True)
class Settings:
    model: SpeechModel | None = None
    method: str = "auto"
    max_attenuation: float | None = None
    threads: int = 1
    voice_in_air: bool | Sequence[bool] = True
    enhancing: bool = False  #: The output goes with the air channel, and not with the body's.
    preset: str = "default"
    air_delay: float = 0
    axes: int = 1

    def __post_init__(self) -> None:
        checks.one_of(self.method, "method", METHODS)
        checks.one_of(self.preset, "preset", PRESETS)
        checks.whole(self.axes, "axes", 1, MAX_AXES)
        if self.method != "stream" and (self.preset != "default" or self.air_delay):
            raise ValueError(f"A preset or a delay is for the method stream, not {self.method}.")
        checks.threads(self.threads)
        if self.max_attenuation is not None:
            checks.non_negative(self.max_attenuation, "max_attenuation, in dB,")
        if not isinstance(self.model, SpeechModel | None):
            raise ValueError(
                f"model must be a SpeechModel, not {type(self.model).__name__}. "
                "Make one with SpeechModel.train or SpeechModel.load."
            )
        if np.asarray(self.voice_in_air).dtype != bool:
            raise ValueError(
                f"voice_in_air must be True or False, or one of those for each reference, not "
                f"{self.voice_in_air!r}."
            )

    @cached_property
    def model_file(self) -> bytes:
        return b"" if self.model is None else self.model.to_file().to_bytes()

    def voiceless(self, references: int) -> int:
        """As in sottovoce.h: bit n is set if reference n holds none of the wearer's voice."""
        self.check_references(references)
        heard = np.broadcast_to(self.voice_in_air, references)
        return sum(1 << n for n in range(references) if not heard[n])

    def check_references(self, count: int) -> None:
        if self.enhancing and count > 1:
            raise ValueError(f"air has {count} channels, but enhance takes one.")
        most = MAX_REFERENCES if self.method in _STEERED else 1
        if count > most:
            raise ValueError(f"air has {count} channels, but {self.method} takes at most {most}.")
        if np.shape(self.voice_in_air) not in ((), (count,)):
            raise ValueError(
                f"voice_in_air has {np.size(self.voice_in_air)} values for {count} references."
            )
