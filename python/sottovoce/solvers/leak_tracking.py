"""Improves outputs that fixed filters made of moving sources."""

import numpy as np

from sottovoce._native import native
from sottovoce.checks import Complexes, Floats


def track_leaks(
    outputs: Complexes, stiffness: Floats, iterations: int, threads: int = 1, *, spread: int = 6
) -> Complexes:
    """(sources, bins, frames) spectra near unit level, with each one's leaks returned to it.

    A leak's gain makes a random walk, whose step from frame to frame has, in each bin, a variance
    of 1 / ``stiffness``. A source's variance is its power over ``spread`` bins on either side.
    """
    frames = np.array(outputs.mT, np.complex64, order="C")
    by_bin = np.array(np.broadcast_to(stiffness, outputs.shape[1]), np.float32)
    native.track_leaks(frames, by_bin, spread, iterations, threads)
    return frames.mT
