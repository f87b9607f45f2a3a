"""Frequency-domain ICA, AuxIVA and ILRMA in plain float64 NumPy.

Spectra are (channels, bins, frames). Demixing matrices are (bins, channels, channels), with a
row for each source and then rows for the background.
"""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

NOISE_FLOOR = 1e-7
BLOCK_FLOOR = 1e-3
POWER_FLOOR = 1e-6
PAIR_GUARD = 1e-4
VARIANCE_FLOOR = 1e-4
SWEEPS = 6


def pham_ica(spectra: Array, sources: int, block: int, iterations: int) -> Array:
    """Jointly diagonalise the covariances of blocks of frames, in each bin."""
    x, scale = _normalise(spectra)
    w = _principal_components(x)
    y = w[:, :sources] @ x
    blocks = [y[..., t : t + block] for t in range(0, y.shape[-1], block)]
    c = np.array([b @ _adjoint(b) / block + BLOCK_FLOOR * np.eye(sources) for b in blocks])
    for _ in range(iterations):
        for i, j in combinations(range(sources), 2):
            c_ii, c_jj = c[..., i, i].real, c[..., j, j].real
            g_ij, g_ji = np.mean(c[..., i, j] / c_ii, 0), np.mean(c[..., j, i] / c_jj, 0)
            w_ij, w_ji = np.mean(c_jj / c_ii, 0), np.mean(c_ii / c_jj, 0)
            determinant = np.maximum(w_ij * w_ji - 1, PAIR_GUARD)
            h_ij = (w_ji * g_ij - g_ji.conj()) / determinant
            h_ji = (w_ij * g_ji - g_ij.conj()) / determinant
            p = h_ij * h_ji
            t = 1 + p - p.conj()
            step = 2 / (t + np.sqrt(np.maximum((t**2 - 4 * p).real, 0)))
            rotation = np.tile(np.eye(sources, dtype=complex), (len(x), 1, 1))
            rotation[:, i, j], rotation[:, j, i] = -step * h_ij, -step * h_ji
            c = rotation @ c @ _adjoint(rotation)
            w[:, :sources] = rotation @ w[:, :sources]
    w[:, :sources] /= np.sqrt(np.einsum("kfii->fi", c).real / len(c))[..., None]
    return np.asarray(w * scale)


def auxiva(spectra: Array, sources: int, iterations: int) -> Array:
    """Iterative projection, with each source's variance the norm of its frame."""
    x, scale = _normalise(spectra)
    w = _start(x, sources)
    for _ in range(iterations):
        _project(w, x, np.sqrt(_power(w[:, :sources], x).mean(1, keepdims=True) + POWER_FLOOR))
    return np.asarray(w * scale)


def ilrma(spectra: Array, templates: Array, activations: Array, iterations: int) -> Array:
    """Iterative projection, with each source's variance an IS-NMF model of its power.

    The models start from templates (sources, bins, rank) and activations (sources, rank, frames).
    """
    x, scale = _normalise(spectra)
    t, h = templates.astype(float), activations.astype(float)
    w = _start(x, len(t))
    for _ in range(iterations):
        power = _power(w[:, : len(t)], x) + POWER_FLOOR
        model = t @ h
        t *= np.sqrt(((power / model**2) @ h.mT) / ((1 / model) @ h.mT))
        model = t @ h
        h *= np.sqrt((t.mT @ (power / model**2)) / (t.mT @ (1 / model)))
        h /= (t @ h).mean((1, 2), keepdims=True)
        _project(w, x, t @ h)
    return np.asarray(w * scale)


def guided_ica(spectra: Array, guides: Array, iterations: int, spread: int) -> Array:
    """Iterative projection, with each source's variance its power averaged over nearby bins."""
    x, scale = _normalise(spectra)
    w = _start(x, len(guides))
    triangle = np.bartlett(2 * spread + 3)[1:-1] / (spread + 1)
    power = guides.astype(float)
    for _ in range(iterations):
        padded = np.pad(power, ((0, 0), (spread, spread), (0, 0)))
        variances = sum(c * padded[:, i : i + len(x)] for i, c in enumerate(triangle))
        level = np.mean(variances, -1, keepdims=True)
        _project(w, x, variances / level + VARIANCE_FLOOR, SWEEPS)
        power = _power(w[:, : len(guides)], x)
        power *= level / power.mean(-1, keepdims=True)
    return np.asarray(w * scale)


def project_back(demixing: Array, microphone: int) -> Array:
    """Scale each row so that its source sounds as it does at `microphone`."""
    return np.asarray(np.linalg.inv(demixing)[:, microphone, :, None] * demixing)


def minimal_distortion(demixing: Array) -> Array:
    """W ← diag(W⁻¹) W."""
    return np.asarray(np.einsum("fii->fi", np.linalg.inv(demixing))[..., None] * demixing)


def _project(w: Array, x: Array, variances: Array, sweeps: int = 1) -> None:
    """w_k ← (W V_k)⁻¹ e_k, scaled to w_kᴴ V_k w_k = 1. The background has constant variance."""
    eye = np.eye(x.shape[1])
    weights = [1 / r[:, None] for r in (*variances, *np.ones((len(eye) - len(variances), 1, 1)))]
    v = [
        (u * x) @ _adjoint(x) / x.shape[-1] + NOISE_FLOOR * u.mean(-1)[..., None] * eye
        for u in weights
    ]
    for _ in range(sweeps):
        for k, v_k in enumerate(v):
            w_k = np.linalg.solve(w @ v_k, eye[:, [k]])
            w[:, [k]] = _adjoint(w_k) / np.sqrt((_adjoint(w_k) @ v_k @ w_k).real)


def _normalise(spectra: Array) -> tuple[Array, Array]:
    """(bins, channels, frames) at unit power in each bin and channel, and the gains that did it."""
    x = spectra.astype(complex).transpose(1, 0, 2)
    power = np.mean(np.abs(x) ** 2, -1, keepdims=True)
    scale = np.where(power > 0, power, 1) ** -0.5
    return np.ascontiguousarray(x * scale), scale.mT


def _start(x: Array, sources: int) -> Array:
    bins, channels, _ = x.shape
    if sources < channels:
        return _principal_components(x)
    return np.tile(np.eye(channels, dtype=complex), (bins, 1, 1))


def _principal_components(x: Array) -> Array:
    """Whitening matrices, strongest component first."""
    values, vectors = np.linalg.eigh(x @ _adjoint(x) / x.shape[-1])
    whitening = _adjoint(vectors) / np.sqrt(np.maximum(values, NOISE_FLOOR))[..., None]
    return np.array(whitening[:, ::-1])


def _power(w: Array, x: Array) -> Array:
    return np.asarray(np.abs(w @ x).transpose(1, 0, 2) ** 2)


def _adjoint(matrices: Array) -> Array:
    return matrices.conj().mT
