"""Turns what callers pass into what the kernels need, or says why it cannot."""

import numbers
import os
from collections.abc import Collection
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Complexes: TypeAlias = NDArray[np.complexfloating[Any, Any]]
AnyPath: TypeAlias = str | os.PathLike[str]

MIN_RATE, MAX_RATE = 4_000, 384_000
MAX_CHANNELS = 64
MAX_THREADS = 1024
MAX_ITERATIONS = 10_000_000


def whole(value: object, name: str, low: int, high: int) -> int:
    """``value`` as an int in [low, high]."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} is {value}, but the limits are {low:,} and {high:,}.")
    return int(float(value))


def non_negative(value: object, name: str) -> float:
    if not isinstance(value, numbers.Real) or not float(value) >= 0:
        raise ValueError(f"{name} must be a number, zero or more, not {value!r}.")
    return float(value)


def one_of(value: object, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}. Choose one of {', '.join(map(repr, choices))}.")


def rate(value: object) -> int:
    return whole(value, "The sample rate in Hz", MIN_RATE, MAX_RATE)


def iterations(value: object) -> int:
    return whole(value, "iterations", 0, MAX_ITERATIONS)


def threads(value: object) -> int:
    return whole(value, "threads", 1, MAX_THREADS)


def finite(array: NDArray[Any], name: str, start: int = 0) -> None:
    """Names the first NaN or infinity. ``start`` is the position of the array's first row."""
    # NumPy tests real numbers four times as fast as complex ones.
    parts = array.ravel("K").view(array.real.dtype) if array.dtype.kind == "c" else array
    if not np.isfinite(parts).all():
        index = np.unravel_index(np.isfinite(array).argmin(), array.shape)
        position = ", ".join(str(i + start * (axis == 0)) for axis, i in enumerate(index))
        raise ValueError(f"{name} holds {array[index]} at index {position}. It must be finite.")


def unmasked(value: object, name: str) -> None:
    """NumPy's conversion would drop a mask, and use the values under it."""
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise ValueError(f"{name} has masked values. Fill them in, or leave them out.")


def _numbers(value: ArrayLike, name: str, kinds: str, axes: str | None) -> NDArray[Any]:
    unmasked(value, name)
    array = np.asarray(value)
    if array.dtype == object and hasattr(value, "to_numpy"):  # A table of pandas' nullable numbers.
        with suppress(TypeError, ValueError):
            array = value.to_numpy(np.float64, na_value=np.nan)
    if array.dtype.kind not in kinds:
        wanted = "numbers" if "c" in kinds else "real numbers"
        raise ValueError(f"{name} must hold {wanted}, not {array.dtype}.")
    if axes is not None and (array.ndim != axes.count(",") + 1 or array.size == 0):
        raise ValueError(f"{name} must be a non-empty ({axes}) array, not of shape {array.shape}.")
    return array


def _cast(array: NDArray[Any], dtype: type, name: str) -> NDArray[Any]:
    array = array.astype(dtype, copy=False)
    if not array.flags.aligned or any(stride % array.itemsize for stride in array.strides):
        array = array.copy()
    finite(array, name)
    return array


def _is_single(array: NDArray[Any]) -> bool:
    return array.dtype.char in "efF"


def real_array(value: ArrayLike, name: str, axes: str | None = None) -> Floats:
    """A finite float32 array if ``value`` is one, or else float64. It may be ``value`` itself.

    ``axes`` names the axes that it must have, as in ``"bins, frames"``, and forbids it to be empty.
    """
    array = _numbers(value, name, "fiu", axes)
    return _cast(array, np.float32 if _is_single(array) else np.float64, name)


def complex_array(value: ArrayLike, name: str, axes: str | None = None) -> Complexes:
    """As `real_array`, for complex64 and complex128."""
    array = _numbers(value, name, "cfiu", axes)
    return _cast(array, np.complex64 if _is_single(array) else np.complex128, name)


def non_negative_array(value: ArrayLike, name: str, axes: str) -> Floats:
    array = real_array(value, name, axes)
    if array.min() < 0:
        raise ValueError(f"{name} has negative values. Give powers, such as abs(spectra) ** 2.")
    return array


def audio(value: ArrayLike, name: str) -> Floats:
    """Finite (samples,) or (samples, channels) audio. Integers are PCM, scaled to ±1."""
    array = _numbers(value, name, "fiu", None)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must be (samples,) or (samples, channels), not {array.shape}.")
    if array.ndim == 2 and not 1 <= array.shape[1] <= MAX_CHANNELS:
        raise ValueError(
            f"{name} has shape {array.shape}, but audio is (samples, channels), with 1 to "
            f"{MAX_CHANNELS} channels. If it is (channels, samples), pass its transpose."
        )
    if array.dtype.kind == "f" or array.itemsize == 8:  # A list of ints has no full scale.
        return real_array(array, name)
    full_scale = 2.0 ** (8 * array.itemsize - 1)
    samples: Floats = array.astype(np.float32 if array.itemsize <= 2 else np.float64)
    samples /= full_scale
    return samples - 1 if array.dtype.kind == "u" else samples


def mono(value: ArrayLike, name: str) -> Floats:
    """As `audio`, for one channel, returned as (samples,)."""
    samples = audio(value, name)
    if samples.ndim == 2 and samples.shape[1] > 1:
        raise ValueError(
            f"{name} has shape {samples.shape}, but must be one channel. Pass one column of it."
        )
    return samples.reshape(-1) if samples.ndim == 2 else samples
