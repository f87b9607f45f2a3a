"""Dereverberation of spectra by weighted prediction error (Nakatani and others, 2010)."""

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Complexes
from sottovoce.solvers.demixing import checked_spectra

MAX_TAPS = 128


def wpe(
    spectra: ArrayLike,
    taps: int = 10,
    delay: int = 3,
    iterations: int = 3,
    threads: int = 1,
    *,
    shared_power: bool = True,
) -> Complexes:
    """(channels, bins, frames) spectra, less what their earlier frames predict of them.

    Args:
        taps: How many frames of every channel the prediction uses.
        delay: How many frames back the first tap lies. What comes sooner is left alone.
        shared_power: Weigh the frames by the channels' mean power, as suits microphones.
            False weighs them by each channel's own, as suits talkers who have been separated.
    """
    values = checked_spectra(spectra, fewest=1)
    dry = np.empty(values.mT.shape, values.dtype)
    native.wpe(
        values.mT,
        dry,
        checks.whole(taps, "taps", 1, MAX_TAPS),
        checks.whole(delay, "delay", 1, MAX_TAPS),
        checks.whole(iterations, "iterations", 1, checks.MAX_ITERATIONS),
        shared_power,
        checks.threads(threads),
    )
    return dry.mT
