"""`denoise`, `enhance` and `voice_activity`, on arrays or on chunks as they arrive."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import tee

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising import accelerometer, methods
from sottovoce.denoising.blocks import in_blocks
from sottovoce.denoising.settings import Settings
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.denoising.stream import Denoiser, Enhancer
from sottovoce.io import audio
from sottovoce.tape import Tape


def denoise(
    body: ArrayLike,
    air: ArrayLike,
    rate: int,
    model: SpeechModel | None = None,
    method: str = "auto",
    *,
    air_rate: int | None = None,
    voice_in_air: bool | Sequence[bool] = True,
    axes: int = 1,
    preset: str = "default",
    air_delay: float = 0,
    max_attenuation: float | None = None,
    threads: int = 1,
) -> Floats:
    """The speech in ``body``, with its length, alignment and level. The rest is ``body - speech``.

    A `PassedThroughWarning` names any stretch that comes back untouched, and the cause.

    Args:
        body: The body microphone, (samples,). Integers are PCM, and float32 stays float32.
        air: The air microphone, at any level and length, or (samples, references) for up to four.
            Except with "stream", it may be up to 2 s early or late, and its clock may be 500 ppm
            fast or slow.
        model: The wearer's clean speech, if there is any to learn from.
        method: "auto"; "stream", its causal form; or the paper's "semi-bss", "nmf" or "ntf".
        air_rate: The air microphone's rate, if it is not ``rate``.
        voice_in_air: False promises that ``air`` holds none of the wearer's voice, as with a
            murmur or a loudspeaker's signal, so that all it predicts is removed. It may be a list,
            with one value for each reference.
        axes: The columns of ``body``, if it is an accelerometer. Its ``rate`` may be from 1 kHz.
        preset: For "stream", as in `Denoiser`.
        air_delay: For "stream", the seconds by which ``air`` is known to lag.
        max_attenuation: Leaves the noise at most this many dB quieter. 0 changes nothing.
        threads: How many blocks of a long recording are cleaned at once.
    """
    settings = Settings(model, method, max_attenuation, threads, voice_in_air)
    settings = replace(settings, axes=axes, preset=preset, air_delay=air_delay)
    body, air, rate = _at_the_working_rate(body, air, rate, air_rate, settings)
    return _joined((speech for _, speech in sensor_chunks([body], [air], rate, settings)), body)


def enhance(
    body: ArrayLike,
    air: ArrayLike,
    rate: int,
    model: SpeechModel | None = None,
    *,
    air_rate: int | None = None,
    max_attenuation: float | None = None,
    threads: int = 1,
) -> Floats:
    """The wearer's voice as ``air`` would hear it in quiet, at its rate, length and level.

    Where the air channel has no voice to give, the cleaned body channel stands in. The arguments
    are those of `denoise`, but ``air`` is one channel.
    """
    settings = Settings(model, "auto", max_attenuation, threads, enhancing=True)
    body, air, rate = checks.mono(body, "body"), checks.mono(air, "air"), checks.rate(rate)
    air_rate = rate if air_rate is None else checks.rate(air_rate)
    body = audio.resample(body, rate, air_rate)
    return _joined((voice for _, voice in clean_chunks([body], [air], air_rate, settings)), air)


def voice_activity(
    body: ArrayLike, air: ArrayLike, rate: int, *, air_rate: int | None = None, threads: int = 1
) -> Floats:
    """The probability, for each sample of ``body``, that the wearer is speaking or murmuring.

    Other people's voices do not count. The arguments are those of `denoise`.
    """
    settings = Settings(threads=threads)
    body, air, rate = _at_the_working_rate(body, air, checks.rate(rate), air_rate, settings)
    work = partial(methods.voice_probability, rate=rate, settings=settings)
    return _joined(in_blocks(work, Tape([body]), Tape([air]), rate, threads), body)


def sensor_chunks(
    body: Iterable[Floats], air: Iterable[Floats], rate: int, settings: Settings, name: str = ""
) -> Iterator[tuple[Floats, Floats]]:
    """`clean_chunks` for any body sensor. ``air`` is already at its working rate."""
    working, given = accelerometer.working_rate(rate), 0

    def counted() -> Iterator[Floats]:
        nonlocal given
        for chunk in body:
            given += len(chunk)
            yield chunk

    channel = audio.resample_chunks(counted(), rate, working)
    if settings.axes > 1:
        air, heard = tee(air)
        channel = accelerometer.along_the_voice(channel, heard, working, settings.axes)
    pairs = clean_chunks(channel, air, working, settings, name)
    if working == rate:
        yield from pairs
        return
    done = 0
    for pair in audio.resample_chunks(map(np.column_stack, pairs), working, rate):
        yield pair[: given - done, 0], pair[: given - done, 1]
        done += len(pair)


def clean_chunks(
    body: Iterable[Floats], air: Iterable[Floats], rate: int, settings: Settings, name: str = ""
) -> Iterator[tuple[Floats, Floats]]:
    """Yields consecutive pieces of the channel that the output goes with, each with its output."""
    primary, other = (air, body) if settings.enhancing else (body, air)
    primary, copy = tee(primary)
    if settings.method == "stream":
        pieces = (Enhancer if settings.enhancing else Denoiser)(
            rate,
            preset=settings.preset,
            voice_in_air=settings.voice_in_air,
            air_delay=settings.air_delay,
        ).aligned(primary, Tape(other))
    else:
        method = methods.enhanced if settings.enhancing else methods.denoised
        work = partial(method, rate=rate, settings=settings)
        reference = None if settings.method == "nmf" else Tape(other)
        pieces = in_blocks(work, Tape(primary), reference, rate, settings.threads, name)

    originals, done = Tape(copy), 0
    for speech in pieces:
        original = originals.read(done, done + len(speech))
        done += len(speech)
        originals.forget(done)
        if settings.max_attenuation is not None:
            removed = 1 - 10 ** (-float(settings.max_attenuation) / 20)
            speech = original - removed * (original - speech)
        yield original, speech


def _at_the_working_rate(
    body: ArrayLike, air: ArrayLike, rate: int, air_rate: int | None, settings: Settings
) -> tuple[Floats, Floats, int]:
    """The body channel stays at its own rate."""
    body = (checks.mono if settings.axes == 1 else checks.audio)(body, "body")
    air, rate = checks.audio(air, "air"), accelerometer.checked_rate(rate)
    air_rate = rate if air_rate is None else checks.rate(air_rate)
    settings.check_references(1 if air.ndim == 1 else air.shape[1])
    air = air[:, 0] if air.shape[1:] == (1,) else air
    return (
        body,
        audio.resample(air, air_rate, accelerometer.working_rate(rate)),
        rate,
    )


def _joined(pieces: Iterable[Floats], like: Floats) -> Floats:
    whole, done = np.empty(len(like), like.dtype), 0
    for piece in pieces:
        whole[done : done + len(piece)] = piece
        done += len(piece)
    return whole
