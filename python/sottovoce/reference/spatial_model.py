"""The cACGMM and full-rank spatial covariance analysis, in plain float64 NumPy.

Spectra are (channels, bins, frames), covariances (sources, bins, channels, channels), and priors
and variances (sources, bins, frames).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LOADING = 1e-5
SILENT_CELL = 1e-10
NOISE = 1e-4


def cacgmm(x: Array, r: Array, priors: Array, iterations: int) -> tuple[Array, Array]:
    """The covariances, and the posteriors of the last step."""
    x, r, posteriors = x.astype(complex), _unit_trace(r), priors
    power = np.sum(abs(x) ** 2, axis=0) + SILENT_CELL
    for _ in range(iterations):
        q = np.einsum("ift,kfij,jft->kft", x.conj(), np.linalg.inv(r), x).real + SILENT_CELL
        posteriors = priors * (power / q) ** len(x) / np.linalg.det(r).real[..., None]
        posteriors /= posteriors.sum(axis=0)
        r = _unit_trace(np.einsum("kft,ift,jft->kfij", posteriors / q, x, x.conj()))
    return r, posteriors


def fca(
    x: Array, r: Array, v: Array, iterations: int, smoothing: tuple[float, float, float]
) -> tuple[Array, Array, Array]:
    """The covariances, the variances, and Σ⁻¹ x."""
    r, (channels, _, frames) = _unit_trace(r), x.shape
    for iteration in range(iterations + 1):
        v = _smoothed(v.astype(float) ** 0.25, *smoothing) ** 4
        precision = np.linalg.inv(np.einsum("kft,kfij->ftij", v, r) + NOISE * np.eye(channels))
        u = np.einsum("ftij,jft->ift", precision, x)
        if iteration < iterations:
            g = np.einsum("ift,jft->ftij", u, u.conj()) - precision
            step = r @ np.einsum("kft,ftij->kfij", v, g) @ r / frames
            v = np.maximum(v + v**2 * np.einsum("kfij,ftji->kft", r, g).real / channels, 0)
            r = _unit_trace(r + step)
    return r, v, u


def _smoothed(roots: Array, over_frames: float, over_bins: float, over_sources: float) -> Array:
    for axis, weight in (2, over_frames), (1, over_bins):
        roots = np.apply_along_axis(
            np.convolve, axis, roots, [weight, 1 - 2 * weight, weight], "same"
        )
    return np.asarray((1 - over_sources) * roots + over_sources * roots.mean(axis=0))


def _unit_trace(r: Array) -> Array:
    trace = np.einsum("kfii->kf", r.astype(complex)).real[..., None, None]
    return np.asarray(r / (trace + 1e-20) + LOADING * np.eye(r.shape[-1]))
