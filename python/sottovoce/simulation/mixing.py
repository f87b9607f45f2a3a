"""Noisy recordings with a known answer, made from clean ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.simulation.acoustics import convolve, doubles


class _Pair(NamedTuple):
    noisy: Floats
    clean: Floats


class Mixture(_Pair):
    """What the microphones hear, `(samples, channels)`, and what a method should recover.

    It unpacks as `noisy, clean`.
    """

    clean_air: Floats | None = None  #: the speech in the air channel, if there is any

    @classmethod
    def of(cls, noisy: Floats, body: Floats, air: Floats | None) -> "Mixture":
        mixture = cls(noisy, body.copy())
        mixture.clean_air = air.copy() if air is not None and air.any() else None
        return mixture


def mix(
    speech: ArrayLike,
    noise: ArrayLike,
    snr: float,
    *,
    air_snr: float | None = None,
    sensor_snr: float | None = None,
    seed: int = 0,
) -> Mixture:
    """Add two-channel noise to clean speech, at `snr` dB in the body channel.

    Args:
        speech: The body channel, `(samples,)`, or body and air, `(samples, 2)`.
        noise: Body and air, `(samples, 2)`; see `through_body` for noise recorded in the air.
            It starts at a random place, and is repeated if it is too short.
        snr: Both channels of the noise get the gain that gives this SNR.
        air_snr: Sets the level of the speech in the air channel. If only the body channel is
            given, its first difference stands in. By default the speech stays as recorded.
        sensor_snr: Adds white noise this many dB below each channel.
        seed: Chooses the start of the noise, and the white noise.
    """
    voice = np.atleast_2d(doubles(speech, "speech").T).T
    noise = doubles(noise, "noise")
    if voice.shape[1] > 2 or noise.ndim != 2 or noise.shape[1] != 2:
        raise ValueError(
            f"The speech has shape {np.shape(speech)} and the noise {noise.shape}. Give the speech "
            "as (samples,) or (samples, 2), and the noise as (samples, 2): body, then air."
        )
    _require_sound(voice[:, 0], "speech")
    random = np.random.default_rng(seed)
    noise = stretch_of(noise, len(voice), random)

    body = voice[:, 0]
    noise = noise * _gain(noise[:, 0], body, -snr, "noise")
    air = voice[:, 1] if voice.shape[1] == 2 else np.zeros_like(body)
    if air_snr is not None:
        air = air if voice.shape[1] == 2 else np.diff(body, prepend=0)
        air = air * _gain(air, noise[:, 1], air_snr, "speech in the air channel")
    noisy = np.stack([body, air], axis=1) + noise
    return Mixture.of(_add_white_noise(noisy, sensor_snr, random), body, air)


def in_quiet(speech: Floats, *, sensor_snr: float | None = None, seed: int = 0) -> Mixture:
    """`mix` with no noise from outside."""
    if speech.shape[1:] != (2,):
        raise ValueError(
            "Without --noise the speech needs two channels, body and air, or else a --sensor."
        )
    voice = doubles(speech, "speech")
    return Mixture.of(_add_white_noise(voice, sensor_snr, np.random.default_rng(seed)), *voice.T)


def disturbed(mixture: Mixture, sound: Floats, channel: int, snr: float) -> Mixture:
    """With a mono `sound` in one channel, `snr` dB below the speech there."""
    voice = mixture.clean_air if channel else mixture.clean
    if voice is None:
        raise ValueError(
            "The air channel has no speech to set a disturbance's level by. "
            "Use two-channel speech, --leak or --sensor."
        )
    _require_sound(voice, "speech")
    noisy = mixture.noisy.copy()
    noisy[:, channel] += sound * _gain(sound, voice, -snr, "disturbance")
    return Mixture.of(noisy, mixture.clean, mixture.clean_air)


def mix_sources(
    sources: Sequence[ArrayLike],
    responses: Sequence[ArrayLike],
    *,
    sensor_snr: float | None = None,
    seed: int = 0,
) -> Mixture:
    """Play each mono source through its own `(taps, microphones)` impulse response.

    The sources keep their levels, and short ones end in silence. `clean` is `(samples, sources)`:
    each as microphone 0 hears it. `sensor_snr` adds white noise that many dB below each channel.
    """
    if not len(sources) or len(sources) != len(responses):
        raise ValueError(
            f"There are {len(sources)} sources and {len(responses)} impulse responses. "
            "Give a list of sources, and one response for each."
        )
    shapes = [np.shape(response) for response in responses]
    if any(len(shape) != 2 or shape[1] != shapes[0][1] for shape in shapes):
        raise ValueError(
            f"The responses have shapes {shapes}. Give each as (taps, microphones), "
            "with the same microphones."
        )
    signals = [checks.mono(source, "A source") for source in sources]
    length = max(len(signal) for signal in signals)
    images = [
        convolve(np.pad(signal, (0, length - len(signal))), response)
        for signal, response in zip(signals, responses, strict=True)
    ]
    noisy = _add_white_noise(np.sum(images, axis=0), sensor_snr, np.random.default_rng(seed))
    return Mixture(noisy, np.stack([image[:, 0] for image in images], axis=1))


def stretch_of(noise: Floats, length: int, random: np.random.Generator) -> Floats:
    """`length` samples from a random place. Noise that is too short is repeated."""
    if not len(noise):
        raise ValueError("The noise is empty. Use another recording.")
    starts = len(noise) - length + 1 if len(noise) >= length else len(noise)
    return noise[(random.integers(starts) + np.arange(length)) % len(noise)]


def _require_sound(signal: Floats, name: str) -> None:
    if not signal.any():
        raise ValueError(f"The {name} is silent, so no SNR can be set. Use another recording.")


def _gain(signal: Floats, other: Floats, decibels: float, name: str) -> float:
    """The gain that puts `signal` that many dB above `other`."""
    _require_sound(signal, name)
    if not abs(decibels) <= 200:
        raise ValueError("An SNR must be between -200 and 200 dB.")
    return float(np.sqrt(np.sum(other**2) / np.sum(signal**2)) * 10 ** (decibels / 20))


def _add_white_noise(channels: Floats, snr: float | None, random: np.random.Generator) -> Floats:
    if snr is None:
        return channels
    white = random.standard_normal(channels.shape)
    gains = [_gain(w, c, -snr, "mixture") for w, c in zip(white.T, channels.T, strict=True)]
    noisy: Floats = channels + white * np.array(gains)
    return noisy
