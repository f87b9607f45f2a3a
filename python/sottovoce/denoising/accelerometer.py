"""Whole recordings from a body sensor that has several axes, or a rate below a microphone's."""

from collections.abc import Iterable, Iterator

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising.stream import MIN_BODY_RATE, Denoiser
from sottovoce.tape import Tape

_WORKING_RATE = 16_000
_LISTENING_SECONDS = 10


def checked_rate(rate: object) -> int:
    return checks.whole(rate, "The body's sample rate in Hz", MIN_BODY_RATE, checks.MAX_RATE)


def working_rate(body_rate: int) -> int:
    """The rate at which it is denoised. The wearer model needs the air channel's whole band."""
    return body_rate if body_rate >= checks.MIN_RATE else _WORKING_RATE


def along_the_voice(
    body: Iterable[Floats], air: Iterable[Floats], rate: int, axes: int
) -> Iterator[Floats]:
    """One channel, as a stream makes it. It first listens ahead to find the direction."""
    stream = Denoiser(rate, axes=axes, max_attenuation=0)
    frames, heard = Tape(body), Tape(air)
    if not (start := frames.available(_LISTENING_SECONDS * rate)):
        return
    stream.whole(frames.read(0, start), heard.read(0, start))
    yield from stream.aligned(frames.chunks(rate), heard)
