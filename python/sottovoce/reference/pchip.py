"""Fritsch and Carlson's shape-preserving cubic, with SciPy's slopes at the ends."""

import numpy as np
from numpy.typing import ArrayLike

from sottovoce.checks import Floats


def pchip(x: ArrayLike, y: ArrayLike, queries: ArrayLike, outside: str = "hold") -> Floats:
    x, y, queries = (np.asarray(array, np.float64) for array in (x, y, queries))
    h = np.diff(x)
    d = _slopes(h, np.diff(y) / h)
    at = queries if outside == "extrapolate" else np.clip(queries, x[0], x[-1])
    i = np.clip(np.searchsorted(x, at, "right") - 1, 0, len(h) - 1)
    t = (at - x[i]) / h[i]
    values = (1 - t) ** 2 * ((1 + 2 * t) * y[..., i] + t * h[i] * d[..., i])
    values += t**2 * ((3 - 2 * t) * y[..., i + 1] + (t - 1) * h[i] * d[..., i + 1])
    return np.where((outside == "nan") & (at != queries), np.nan, values)


def _slopes(h: Floats, m: Floats) -> Floats:
    """The slope at each knot, from the intervals' widths and secants."""
    if len(h) == 1:
        return np.concatenate([m, m], axis=-1)
    w0, w1 = 2 * h[1:] + h[:-1], h[1:] + 2 * h[:-1]
    monotone = np.sign(m[..., :-1]) * np.sign(m[..., 1:]) > 0
    m0, m1 = np.where(monotone, m[..., :-1], 1), np.where(monotone, m[..., 1:], 1)
    inner = np.where(monotone, (w0 + w1) / (w0 / m0 + w1 / m1), 0)
    return np.concatenate([_end_slope(h, m), inner, _end_slope(h[::-1], m[..., ::-1])], axis=-1)


def _end_slope(h: Floats, m: Floats) -> Floats:
    m0, m1 = m[..., :1], m[..., 1:2]
    d = ((2 * h[0] + h[1]) * m0 - h[0] * m1) / (h[0] + h[1])
    d = np.where(np.sign(d) == np.sign(m0), d, 0)
    return np.where((np.sign(m0) != np.sign(m1)) & (abs(d) > 3 * abs(m0)), 3 * m0, d)
