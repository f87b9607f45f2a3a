"""`denoise`, `enhance` and `voice_activity`, on arrays or on chunks as they arrive."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import tee

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising import methods
from sottovoce.denoising.blocks import in_blocks
from sottovoce.denoising.settings import Settings
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.denoising.stream import Denoiser, Enhancer
from sottovoce.denoising.tape import Tape
from sottovoce.io import audio


def denoise(
    body: ArrayLike,
    air: ArrayLike,
    rate: int,
    model: SpeechModel | None = None,
    method: str = "auto",
    *,
    air_rate: int | None = None,
    voice_in_air: bool | Sequence[bool] = True,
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
        max_attenuation: Leaves the noise at most this many dB quieter. 0 changes nothing.
        threads: How many blocks of a long recording are cleaned at once.
    """
    settings = Settings(model, method, max_attenuation, threads, voice_in_air)
    body, air, rate = _at_the_bodys_rate(body, air, rate, air_rate, settings)
    return _joined((speech for _, speech in clean_chunks([body], [air], rate, settings)), body)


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
    body, air, rate = _at_the_bodys_rate(body, air, rate, air_rate, settings)
    work = partial(methods.voice_probability, rate=rate, settings=settings)
    return _joined(in_blocks(work, Tape([body]), Tape([air]), rate, threads), body)


def clean_chunks(
    body: Iterable[Floats], air: Iterable[Floats], rate: int, settings: Settings, name: str = ""
) -> Iterator[tuple[Floats, Floats]]:
    """Yields consecutive pieces of the channel that the output goes with, each with its output."""
    primary, other = (air, body) if settings.enhancing else (body, air)
    primary, copy = tee(primary)
    if settings.method == "stream":
        stream = Enhancer(rate) if settings.enhancing else Denoiser(rate, settings.model)
        pieces = stream.aligned(primary, Tape(other))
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


def _at_the_bodys_rate(
    body: ArrayLike, air: ArrayLike, rate: int, air_rate: int | None, settings: Settings
) -> tuple[Floats, Floats, int]:
    body, air, rate = checks.mono(body, "body"), checks.audio(air, "air"), checks.rate(rate)
    settings.check_references(1 if air.ndim == 1 else air.shape[1])
    air = air[:, 0] if air.shape[1:] == (1,) else air
    return (
        body,
        audio.resample(air, rate if air_rate is None else checks.rate(air_rate), rate),
        rate,
    )


def _joined(pieces: Iterable[Floats], like: Floats) -> Floats:
    whole, done = np.empty(len(like), like.dtype), 0
    for piece in pieces:
        whole[done : done + len(piece)] = piece
        done += len(piece)
    return whole
