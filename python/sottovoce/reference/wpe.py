"""Weighted prediction error in plain float64 NumPy, on (channels, bins, frames) spectra."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

POWER_FLOOR = 1e-4
LOADING = 1e-5


def wpe(spectra: Array, taps: int, delay: int, iterations: int, shared_power: bool = True) -> Array:
    x = np.array(spectra, complex).transpose(1, 0, 2)
    scale = np.sqrt(np.mean(abs(x) ** 2, axis=2, keepdims=True)) + 1e-300
    x /= scale
    _, channels, frames = x.shape
    delayed = [np.pad(x, ((0, 0), (0, 0), (delay + tap, 0)))[..., :frames] for tap in range(taps)]
    past, y = np.concatenate(delayed, axis=1), x.copy()
    for targets in [slice(None)] if shared_power else [slice(c, c + 1) for c in range(channels)]:
        for _ in range(iterations):
            weighted = past / np.sum(abs(y[:, targets]) ** 2 + POWER_FLOOR, axis=1, keepdims=True)
            covariance = weighted @ past.conj().mT
            covariance += LOADING * (covariance + 1) * np.eye(taps * channels)
            filters = np.linalg.solve(covariance, weighted @ x[:, targets].conj().mT)
            y[:, targets] = x[:, targets] - filters.conj().mT @ past
    return np.asarray(y * scale).transpose(1, 0, 2)
