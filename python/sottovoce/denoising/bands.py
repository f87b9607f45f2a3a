"""The bands on which the default method's IS-NTF works, as in strips.hpp."""

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Floats

STRIP = 8


def edges(bins: int) -> NDArray[np.intp]:
    """Each band's first bin, then ``bins``. Bands widen from 1 bin to 8."""
    first = np.r_[0:64, 64:128:2, 128:256:4, 256:bins:STRIP]
    return np.append(first[first < bins], bins)


def pool(powers: Floats) -> Floats:
    """The mean of each band, along the last axis."""
    bounds = edges(powers.shape[-1])
    pooled: Floats = np.add.reduceat(powers, bounds[:-1], axis=-1)
    pooled /= np.diff(bounds).astype(pooled.dtype)
    return pooled
