"""Leaks that make a random walk, in plain float64 NumPy, on (sources, bins, frames) spectra."""

from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

VARIANCE_FLOOR = 1e-4
RIDGE = 1e-3


def track_leaks(outputs: Array, stiffness: Array, iterations: int, spread: int) -> Array:
    y = np.array(outputs, complex)
    sources, bins, frames = y.shape
    distances = abs(np.subtract.outer(range(bins), range(bins)))
    triangle = np.maximum(spread + 1 - distances, 0) / (spread + 1) ** 2
    differences = np.diff(np.eye(frames), axis=0)
    roughness = stiffness[:, None, None] * (differences.T @ differences)
    for _ in range(iterations):
        r = triangle @ abs(y) ** 2
        r += VARIANCE_FLOOR * r.mean(axis=2, keepdims=True)
        for k, j in permutations(range(sources), 2):
            precision = (abs(y[j]) ** 2 / r[k] + RIDGE)[..., None] * np.eye(frames)
            c = np.linalg.solve(precision + roughness, (y[k] * y[j].conj() / r[k])[..., None])
            leak = c[..., 0] * y[j]
            y[k] -= leak
            y[j] += leak
    return y
