"""A scene's audio, read and brought to one rate and length."""

from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Floats
from sottovoce.evaluation.scenes import Scene
from sottovoce.io import audio

# Codecs and frame-based methods add or drop a frame or two. More suggests the wrong file.
LENGTH_TOLERANCE = 0.13


@dataclass(frozen=True)
class Recording:
    noisy: Floats  #: (samples, channels), the body channel first
    clean: Floats | None  #: (samples, sources)
    clean_air: Floats | None  #: (samples, 1)
    rate: int
    subtype: str | None

    @classmethod
    def read(cls, scene: Scene, channels: tuple[int, ...] | None = None) -> "Recording":
        with audio.opened(scene.noisy) as file:
            noisy = _columns(file.read())
            rate, subtype = file.samplerate, file.subtype
        if scene.air:
            air = _columns(audio.read_at(scene.air, rate))
            noisy = np.hstack([noisy, _cut_or_padded(air, len(noisy))])
        clean, clean_air = (
            fitted(audio.read_at(path, rate), len(noisy), rate, str(path)) if path else None
            for path in (scene.clean, scene.clean_air)
        )
        if channels:
            if max(channels) >= noisy.shape[1]:
                raise ValueError(f"{scene.noisy} has no channel {max(channels)}, counted from 0.")
            noisy = noisy[:, channels]
        if clean is not None:
            if clean.shape[1] < scene.sources:
                raise ValueError(
                    f"{scene.clean} needs a channel for each of {scene.sources} sources."
                )
            first, second, *_ = (*channels, 1) if channels and scene.sources == 1 else (0, 1)
            if clean_air is None and scene.sources == 1 and clean.shape[1] > max(first, second):
                clean_air = clean[:, [second]]
            clean = clean[:, first if clean.shape[1] > first else 0 :][:, : scene.sources]
        return cls(noisy, clean, clean_air, rate, subtype)

    def unprocessed(self, in_air: bool) -> Floats:
        if in_air and self.noisy.shape[1] < 2:
            raise ValueError("The recording has no air channel. Use --air, or two-channel files.")
        return self.noisy[:, [int(in_air)]]

    def reference(self, in_air: bool) -> Floats | None:
        """What an output is scored against, or None if nothing clean was given."""
        if in_air and self.clean_air is None and self.clean is not None:
            raise ValueError(
                "The scene has no clean air channel to score against. Give it a clean_air file or "
                "a two-channel clean file, or mix it from two-channel speech or with --sensor."
            )
        return self.clean_air if in_air else self.clean


def fitted(samples: Floats, length: int, rate: int, name: str) -> Floats:
    """`samples` as (length, channels), if they are nearly that long."""
    if abs(len(samples) - length) > LENGTH_TOLERANCE * rate:
        raise ValueError(
            f"{name} lasts {len(samples) / rate:.2f} s, and the input {length / rate:.2f} s."
        )
    return _cut_or_padded(_columns(samples), length)


def _columns(samples: Floats) -> Floats:
    return samples[:, None] if samples.ndim == 1 else samples


def _cut_or_padded(samples: Floats, length: int) -> Floats:
    missing = length - len(samples)
    return np.pad(samples, ((0, missing), (0, 0))) if missing > 0 else samples[:length]
