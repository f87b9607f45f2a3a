"""IS-NTF and IS-NMF: equations 11 to 13 of Tajiri, Kameoka and Toda."""

import numpy as np
from numpy.typing import ArrayLike

from sottovoce.checks import Floats
from sottovoce.solvers.ntf import NmfFit, NtfFit

POWER_FLOOR = 1e-12
MODEL_FLOOR = 1e-15


def divergence(power: Floats, model: Floats) -> float:
    """The mean Itakura-Saito divergence."""
    ratio = power / model
    return float(np.mean(ratio - np.log(ratio) - 1))


def is_ntf(
    powers: ArrayLike,
    start: NtfFit,
    iterations: int,
    frozen_templates: ArrayLike,
    frozen_gains: ArrayLike = (True, False),
) -> NtfFit:
    """The paper's updates from ``start``. The masks broadcast to (rank,) and (channels, 2)."""
    v = np.array(powers, np.float64)
    level = v.mean(axis=(1, 2), keepdims=True)
    v = np.maximum(v, POWER_FLOOR * level)
    a, w, h = (np.array(x, np.float64) for x in (start.gains, start.templates, start.activations))
    free_a = ~np.broadcast_to(frozen_gains, a.shape[:2])
    free_w = ~np.broadcast_to(frozen_templates, w.shape[1])
    sources = [slice(start.speech_rank), slice(start.speech_rank, None)]

    def parts() -> Floats:
        return np.array([w[:, k] @ h[k] for k in sources])

    def model(s: Floats) -> Floats:
        x: Floats = np.einsum("cif,ift->cft", a, s) + MODEL_FLOOR * level
        return x

    def weights() -> tuple[Floats, Floats]:
        """Σ_c a V/X² and Σ_c a/X for each source."""
        x = model(parts())
        return np.einsum("cif,cft->ift", a, v / x**2), np.einsum("cif,cft->ift", a, 1 / x)

    loss = []
    for _ in range(iterations):
        s = parts()
        x = model(s)
        ratio = np.einsum("cft,ift->cif", v / x**2, s) / np.einsum("cft,ift->cif", 1 / x, s)
        a[free_a] *= np.sqrt(ratio[free_a])
        for k, above, below in zip(sources, *weights(), strict=True):
            w[:, k] *= np.where(free_w[k], np.sqrt((above @ h[k].T) / (below @ h[k].T)), 1)
        for k, above, below in zip(sources, *weights(), strict=True):
            h[k] *= np.sqrt((w[:, k].T @ above) / (w[:, k].T @ below))
        loss.append(divergence(v, model(parts())))
    return NtfFit(w, h, np.array(loss), a, start.speech_rank)


def is_nmf(power: ArrayLike, start: NmfFit, iterations: int, frozen: ArrayLike = False) -> NmfFit:
    """The same updates with one channel, one source and no gains."""
    v = np.array(power, np.float64)
    level = v.mean()
    v = np.maximum(v, POWER_FLOOR * level)
    w, h = np.array(start.templates, np.float64), np.array(start.activations, np.float64)
    x = w @ h + MODEL_FLOOR * level
    loss = []
    for _ in range(iterations):
        w *= np.where(frozen, 1, np.sqrt((v / x**2) @ h.T / ((1 / x) @ h.T)))
        x = w @ h + MODEL_FLOOR * level
        h *= np.sqrt(w.T @ (v / x**2) / (w.T @ (1 / x)))
        x = w @ h + MODEL_FLOOR * level
        loss.append(divergence(v, x))
    return NmfFit(w, h, np.array(loss))


def fast_is_nmf(power: ArrayLike, start: NmfFit, iterations: int) -> NmfFit:
    """`is_nmf` with extrapolated steps. An iteration that raises the loss is undone."""
    v = np.array(power, np.float64)
    level = v.mean()
    v = np.maximum(v, POWER_FLOOR * level)

    def model(w: Floats, h: Floats) -> Floats:
        x: Floats = w @ h + MODEL_FLOOR * level
        return x

    def extrapolated(ratio: Floats, last: Floats) -> Floats:
        reach = np.clip(1 + 16 * (ratio - 1), 0.5, 2)
        step: Floats = ratio * np.clip(last, np.minimum(reach, 1), np.maximum(reach, 1)) ** 0.75
        return step

    w, h = np.array(start.templates, np.float64), np.array(start.activations, np.float64)
    w_step: Floats = np.ones_like(w)
    h_step: Floats = np.ones_like(h)
    loss = [divergence(v, model(w, h))]
    for _ in range(iterations):
        x = model(w, h)
        w_step = extrapolated((v / x**2) @ h.T / ((1 / x) @ h.T), w_step)
        new_w = w * w_step
        x = model(new_w, h)
        h_step = extrapolated(new_w.T @ (v / x**2) / (new_w.T @ (1 / x)), h_step)
        if divergence(v, model(new_w, h * h_step)) <= loss[-1]:
            growth = new_w.sum(axis=0) / w.sum(axis=0)  # Each template keeps its size.
            w, h = new_w / growth, h * h_step * growth[:, None]
        else:
            w_step, h_step = np.ones_like(w), np.ones_like(h)
        loss.append(divergence(v, model(w, h)))
    return NmfFit(w, h, np.array(loss[1:]))
