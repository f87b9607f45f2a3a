"""What each method does to one aligned block. The default's arithmetic is all in C++."""

from collections.abc import Callable

import numpy as np

from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.denoising import paper
from sottovoce.denoising.blocks import Block, Result
from sottovoce.denoising.edges import mend_start
from sottovoce.denoising.notices import Cause, Stretch, stretches
from sottovoce.denoising.settings import Settings
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.stft import frame_sizes

_PAPERS: dict[str, Callable[[Floats, Floats, int, SpeechModel | None], Floats]] = {
    "semi-bss": paper.semi_bss,
    "nmf": paper.nmf,
    "ntf": paper.ntf,
}


def denoised(block: Block, rate: int, settings: Settings) -> Result:
    body, level, air = _prepared(block, rate)
    if level == 0:
        return Result(block.primary.copy())
    if settings.method == "auto":
        done = _fitted(body, air, rate, settings)
        speech, untouched = done.speech(), stretches(done.causes(), done.hop(), len(body))
    elif len(body) < frame_sizes(rate)[0]:
        speech, untouched = body, [Stretch(0, len(body), Cause.TOO_SHORT)]
    elif not air[0].any():
        speech, untouched = body, [Stretch(0, len(body), Cause.DEAD_AIR)]
    else:
        speech, untouched = _PAPERS[settings.method](body, air[0], rate, settings.model), []
    if sum(stop - start for start, stop, _ in untouched) == len(body):
        return Result(block.primary.copy(), untouched)

    first = mend_start(body, speech, block.unheard[0], rate)
    last = len(body) - mend_start(body[::-1], speech[::-1], block.unheard[1], rate)
    untouched = [Stretch(max(a, first), min(b, last), cause) for a, b, cause in untouched]
    return Result(speech.astype(block.primary.dtype, copy=False) * level, untouched)


def enhanced(block: Block, rate: int, settings: Settings) -> Result:
    assert block.other is not None
    # One scale for both, since the body channel may have to stand in at its own level.
    level = max(float(np.abs(x).max(initial=0)) for x in (block.primary, block.other)) or 1
    air, body = ((x / level).astype(np.float32, copy=False) for x in (block.primary, block.other))
    _refuse_copy(body, air, rate)
    weights = native.offline_weights(), native.enhancer_weights()
    done = native.Enhanced(body, air[None], rate, 0, settings.model_file, *weights)
    voice = done.speech().astype(block.primary.dtype, copy=False) * level
    return Result(voice, stretches(done.causes(), done.hop(), len(air)))


def voice_probability(block: Block, rate: int, settings: Settings) -> Result:
    body, _, air = _prepared(block, rate)
    return Result(_fitted(body, air, rate, settings).voice())


def _fitted(body: Floats, air: Floats, rate: int, settings: Settings) -> native.Denoised:
    voiceless = settings.voiceless(len(air))
    return native.Denoised(
        body, air, rate, voiceless, settings.model_file, native.offline_weights()
    )


def _prepared(block: Block, rate: int) -> tuple[Floats, float, Floats]:
    """The body channel, its peak, and the (references, samples), each with a peak of 1."""
    body, level = _unit_peak(block.primary)
    if block.other is None:
        return body, level, body[None]
    air = np.stack([_unit_peak(channel)[0] for channel in np.atleast_2d(block.other.T)])
    for reference in air:
        _refuse_copy(body, reference, rate)
    return body, level, air


def _refuse_copy(body: Floats, air: Floats, rate: int) -> None:
    if native.is_copy(body, air, rate):
        raise ValueError(
            "The body and air channels are identical, so nothing tells the wearer from the room. "
            "Check that two different microphones were recorded."
        )


def _unit_peak(samples: Floats) -> tuple[Floats, float]:
    """A float32 copy with a peak of 1, and the peak that it had. One that never moves is zeros."""
    low, high = (float(samples.min()), float(samples.max())) if len(samples) else (0, 0)
    if low == high:
        return np.zeros(len(samples), np.float32), 0
    peak = max(-low, high)
    return (samples / peak).astype(np.float32, copy=False), peak
