"""Semi-blind source separation by natural gradient, with the score function y/|y|."""

import numpy as np
from numpy.typing import ArrayLike

from sottovoce.checks import Complexes
from sottovoce.solvers.semi_bss import SemiBssFit


def semi_bss(spectra: ArrayLike, iterations: int = 200, step: float = 0.01) -> SemiBssFit:
    y = np.array(spectra, np.complex128)
    rms = np.sqrt(np.mean(np.abs(y) ** 2, axis=2, keepdims=True))
    y1, y2 = y / rms
    d12, d22 = np.zeros_like(y1[:, :1]), np.ones_like(y1[:, :1])

    def correlation(output: Complexes, u: Complexes) -> Complexes:
        """mean(φ(output) conj(u))"""
        score = output / np.maximum(np.abs(output), 1e-15)
        mean: Complexes = np.mean(score * u.conj(), axis=1, keepdims=True)
        return mean

    for _ in range(iterations):
        e, u = y1 + d12 * y2, d22 * y2
        d12 -= step * correlation(e, u) * d22
        d22 += step * (1 - correlation(u, u)) * d22

    demixing = np.zeros((len(y1), 2, 2), np.complex128)
    demixing[:, 0, 0] = 1
    demixing[:, :, 1] = np.hstack([d12 * rms[0], d22]) / rms[1]
    return SemiBssFit((y1 + d12 * y2) * rms[0], demixing)
