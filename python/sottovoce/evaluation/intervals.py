"""Means with confidence intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Estimate(NamedTuple):
    """A mean ± the half-width of its 95 % interval, over `scored` files; `missing` had no score.

    The mean of no files and the margin of one file are NaN.
    """

    mean: float
    margin: float
    scored: int
    missing: int


def estimate(values: NDArray[np.float64]) -> Estimate:
    """Student's interval for the mean of the values that are not NaN."""
    from scipy.special import stdtrit

    known = values[~np.isnan(values)]
    n = len(known)
    mean = known.mean() if n else math.nan
    margin = stdtrit(n - 1, 0.975) * known.std(ddof=1) / math.sqrt(n) if n > 1 else math.nan
    return Estimate(float(mean), float(margin), n, len(values) - n)
