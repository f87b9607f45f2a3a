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
    clean: Floats  #: (samples, sources)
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
        clean = fitted(audio.read_at(scene.clean, rate), len(noisy), rate, str(scene.clean))
        if channels:
            if max(channels) >= noisy.shape[1]:
                raise ValueError(f"{scene.noisy} has no channel {max(channels)}, counted from 0.")
            if scene.sources == 1 and clean.shape[1] > channels[0]:
                clean = clean[:, channels[0] :]
            noisy = noisy[:, channels]
        if clean.shape[1] < scene.sources:
            raise ValueError(f"{scene.clean} needs a channel for each of {scene.sources} sources.")
        return cls(noisy, clean[:, : scene.sources], rate, subtype)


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
