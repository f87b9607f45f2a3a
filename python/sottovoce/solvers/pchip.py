"""Piecewise cubic interpolation that never overshoots the data (Fritsch and Carlson)."""

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Floats

MAX_VALUES = 1 << 31

_OUTSIDE = {"hold": 0, "extrapolate": 1, "nan": 2, "raise": 1}  # as pchip::Outside numbers them
_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


def pchip(
    x: ArrayLike, y: ArrayLike, queries: ArrayLike, *, outside: str = "hold", threads: int = 1
) -> Floats:
    """The values at ``queries`` of the curves through ``(x, y)``, as SciPy's PCHIP gives them.

    Args:
        x: Two or more increasing knots.
        y: One curve, (knots,), or many, (..., knots).
        queries: Any shape, in any order. The result is (..., *queries.shape), float32 if ``y`` is.
        outside: Beyond the knots, "hold" the end values, "extrapolate" the end cubics as SciPy
            does, give "nan", or "raise" a ValueError.
    """
    x, y, queries = np.asarray(x), np.asarray(y), np.asarray(queries)
    single = y.dtype == _SINGLE
    # A small call takes microseconds, so arrays that are ready skip the usual checks.
    if not (x.dtype == y.dtype == queries.dtype and (single or y.dtype == _DOUBLE)):
        x, y, queries = _in_double(x, "x"), _in_double(y, "y"), _in_double(queries, "queries")
    if x.ndim != 1 or len(x) < 2 or y.shape[-1:] != x.shape:
        raise ValueError(
            f"x must be (knots,) and y (knots,) or (..., knots), with two or more knots, "
            f"not {x.shape} and {y.shape}."
        )
    if y.size // len(x) * queries.size > MAX_VALUES:
        raise ValueError(f"The result would pass the limit of {MAX_VALUES:,} values. Split it.")
    if outside != "hold":
        checks.one_of(outside, "outside", _OUTSIDE)
    if threads != 1:
        threads = checks.threads(threads)

    values = np.empty(y.shape[:-1] + queries.shape, y.dtype)
    if not native.pchip(_dense(x), _dense(y), _dense(queries), values, _OUTSIDE[outside], threads):
        _explain(x, y, queries)
    if outside == "raise" and queries.size and (queries.min() < x[0] or queries.max() > x[-1]):
        raise ValueError(
            f"queries run from {queries.min()} to {queries.max()}, outside the knots' "
            f"{x[0]} to {x[-1]}. Add knots, or choose another value of `outside`."
        )
    return values.astype(_SINGLE, copy=False) if single else values


def _in_double(array: Floats, name: str) -> Floats:
    if array.dtype.kind not in "fiu":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    return array.astype(_DOUBLE, copy=False)


def _dense(array: Floats) -> Floats:
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()


def _explain(x: Floats, y: Floats, queries: Floats) -> NoReturn:
    for name, array in (("x", x), ("y", y), ("queries", queries)):
        checks.finite(np.atleast_1d(array), name)
    if (wrong := np.flatnonzero(x[1:] <= x[:-1])).size:
        i = wrong[0]
        raise ValueError(
            f"x must increase, but x[{i}] is {x[i]} and x[{i + 1}] is {x[i + 1]}. "
            "Sort the knots and merge repeated ones."
        )
    raise ValueError(f"The knots are too close together or far apart for {x.dtype}. Rescale x.")
