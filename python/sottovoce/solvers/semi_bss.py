"""Semi-blind source separation: cancelling in each bin what the air channel explains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Complexes

MAX_STEP = 1.0


@dataclass(frozen=True, eq=False)
class SemiBssFit:
    speech: Complexes  #: (bins, frames): the body channel with the noise cancelled
    demixing: Complexes  #: (bins, 2, 2): ``[[1, d12], [0, d22]]``, to apply to the given spectra


def semi_bss(
    spectra: ArrayLike, iterations: int = 200, threads: int = 1, *, step: float = 0.01
) -> SemiBssFit:
    """Learns a triangular demixing matrix for (2, bins, frames) spectra by natural gradient.

    Channel 0 is the body microphone and channel 1 the air microphone. The levels do not matter.
    """
    values = checks.complex_array(spectra, "spectra", "channels, bins, frames")
    channels, bins, frames = values.shape
    if channels != 2:
        raise ValueError(f"spectra must be (2, bins, frames), body then air, not {values.shape}.")
    if checks.non_negative(step, "step") > MAX_STEP:
        raise ValueError(f"step is {step}, but the updates diverge past the limit of {MAX_STEP}.")
    speech = np.empty((frames, bins), values.dtype)
    learned = np.empty((bins, 2), values.dtype)
    iterations, threads = checks.iterations(iterations), checks.threads(threads)
    native.semi_bss(values.swapaxes(1, 2), speech, learned, iterations, step, threads)
    fixed = np.broadcast_to(np.array([1, 0], values.dtype), learned.shape)
    return SemiBssFit(speech.T, np.stack([fixed, learned], axis=2))
