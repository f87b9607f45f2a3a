"""Means with confidence intervals."""

import math
from functools import cache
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
    known = values[~np.isnan(values)]
    n = len(known)
    mean = known.mean() if n else math.nan
    margin = _student_quantile(n - 1) * known.std(ddof=1) / math.sqrt(n) if n > 1 else math.nan
    return Estimate(float(mean), float(margin), n, len(values) - n)


@cache
def _student_quantile(degrees: int) -> float:
    """The t that |T| stays below 95 % of the time.

    With t = √degrees · tan(angle), the density of the angle is cos(angle)^(degrees - 1).
    """
    edges = np.linspace(0, min(math.pi / 2, 8 / math.sqrt(degrees)), 4097)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (degrees - 1))
    return math.sqrt(degrees) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))
