"""`denoise`: from two arrays to clean speech."""

from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising import paper
from sottovoce.denoising.speech_model import SpeechModel

METHODS = {"semi-bss": paper.semi_bss, "nmf": paper.nmf, "ntf": paper.ntf}


def denoise(
    body: ArrayLike,
    air: ArrayLike,
    rate: int,
    model: SpeechModel | None = None,
    method: str = "ntf",
) -> Floats:
    """The speech in ``body``, with its length, alignment and level."""
    checks.one_of(method, "method", METHODS)
    return METHODS[method](checks.mono(body, "body"), checks.mono(air, "air"), rate, model)
