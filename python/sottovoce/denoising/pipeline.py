"""`denoise`, on arrays or on chunks as they arrive."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import tee

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising import paper
from sottovoce.denoising.auto import auto
from sottovoce.denoising.blocks import in_blocks
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.denoising.stream import stream_chunks
from sottovoce.denoising.tape import Tape
from sottovoce.io import audio

_BLOCK_METHODS = {"auto": auto, "semi-bss": paper.semi_bss, "nmf": paper.nmf, "ntf": paper.ntf}
METHODS = (*_BLOCK_METHODS, "stream")


@dataclass(frozen=True)
class Settings:
    """The options of `denoise`, checked."""

    model: SpeechModel | None = None
    method: str = "auto"
    max_attenuation: float | None = None
    threads: int = 1

    def __post_init__(self) -> None:
        checks.one_of(self.method, "method", METHODS)
        checks.threads(self.threads)
        if self.max_attenuation is not None:
            checks.non_negative(self.max_attenuation, "max_attenuation, in dB,")
        if not isinstance(self.model, SpeechModel | None):
            raise ValueError(
                f"model must be a SpeechModel, not {type(self.model).__name__}. "
                "Make one with SpeechModel.train or SpeechModel.load."
            )


def denoise(
    body: ArrayLike,
    air: ArrayLike,
    rate: int,
    model: SpeechModel | None = None,
    method: str = "auto",
    *,
    air_rate: int | None = None,
    max_attenuation: float | None = None,
    threads: int = 1,
) -> Floats:
    """The speech in ``body``, with its length, alignment and level. The rest is ``body - speech``.

    Args:
        body: The body microphone, (samples,). Integers are PCM, and float32 stays float32.
        air: The air microphone, at any level and length. Except with "stream", it may be up to
            500 ms early or late, and its clock may be 100 ppm fast or slow.
        model: The wearer's clean speech, if there is any to learn from.
        method: "auto"; "stream", its causal form; or the paper's "semi-bss", "nmf" or "ntf".
        air_rate: The air microphone's rate, if it is not ``rate``.
        max_attenuation: Leaves the noise at most this many dB quieter. 0 changes nothing.
        threads: How many blocks of a long recording are cleaned at once.
    """
    settings = Settings(model, method, max_attenuation, threads)
    body, air, rate = checks.mono(body, "body"), checks.mono(air, "air"), checks.rate(rate)
    if air_rate is not None:
        air = audio.resample(air, checks.rate(air_rate), rate)
    speech = np.empty(len(body), body.dtype)
    done = 0
    for _, piece in denoise_chunks([body], [air], rate, settings):
        speech[done : done + len(piece)] = piece
        done += len(piece)
    return speech


def denoise_chunks(
    body: Iterable[Floats], air: Iterable[Floats], rate: int, settings: Settings
) -> Iterator[tuple[Floats, Floats]]:
    """Yields consecutive pieces of the body channel, each with its speech."""
    body, copy = tee(body)
    if settings.method == "stream":
        pieces = stream_chunks(body, Tape(air), rate, settings.model)
    else:
        cleaner = partial(_BLOCK_METHODS[settings.method], rate=rate, model=settings.model)
        reference = None if settings.method == "nmf" else Tape(air)
        pieces = in_blocks(cleaner, Tape(body), reference, rate, settings.threads)

    originals, done = Tape(copy), 0
    for speech in pieces:
        original = originals.read(done, done + len(speech))
        done += len(speech)
        originals.forget(done)
        if settings.max_attenuation is not None:
            removed = 1 - 10 ** (-float(settings.max_attenuation) / 20)
            speech = original - removed * (original - speech)
        yield original, speech
