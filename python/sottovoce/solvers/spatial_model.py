"""Solvers for more sources than microphones, in which a source is a covariance in each bin.

Spectra are (channels, bins, frames) and whitened, covariances (sources, bins, channels, channels),
and shares and variances (sources, bins, frames). They work in single precision.
"""

from typing import NamedTuple

import numpy as np

from sottovoce._native import native
from sottovoce.checks import Complexes, Floats

#: The weight of each neighbouring frame, of each neighbouring bin, and of the sources' mean.
SMOOTHING = 0.2, 0.2, 0.02


class Clusters(NamedTuple):
    covariances: Complexes
    posteriors: Floats


class FcaFit(NamedTuple):
    covariances: Complexes
    variances: Floats
    scores: Complexes  #: Σ⁻¹ x. A source is its variance times its covariance times this.


def cacgmm(
    spectra: Complexes, covariances: Complexes, priors: Floats, iterations: int, threads: int = 1
) -> Clusters:
    """Clusters each bin's cells by direction (Ito, Araki and Nakatani, 2016)."""
    frames, matrices, shares = _working_copies(spectra, covariances, priors)
    native.cacgmm(frames, matrices, shares, iterations, threads)
    return Clusters(matrices.reshape(covariances.shape), shares.mT)


def fca(
    spectra: Complexes, covariances: Complexes, variances: Floats, iterations: int, threads: int = 1
) -> FcaFit:
    """Full-rank spatial covariance analysis (Duong, Vincent and Gribonval, 2010)."""
    frames, matrices, powers = _working_copies(spectra, covariances, variances)
    scores = np.empty(frames.shape, np.complex64)
    native.fca(frames, matrices, powers, scores, *SMOOTHING, iterations, threads)
    return FcaFit(matrices.reshape(covariances.shape), powers.mT, scores.mT)


def _working_copies(
    spectra: Complexes, covariances: Complexes, cells: Floats
) -> tuple[Complexes, Complexes, Floats]:
    (channels, bins, frames), sources = spectra.shape, len(covariances)
    return (
        np.asarray(spectra.mT, np.complex64),
        np.array(covariances, np.complex64, order="C").reshape(sources, bins, channels**2),
        np.array(np.broadcast_to(cells, (sources, bins, frames)).mT, np.float32, order="C"),
    )
