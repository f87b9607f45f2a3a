"""Where a factorisation starts."""

import numpy as np

from sottovoce.checks import Floats


def mean_spectrum(power: Floats) -> Floats:
    """The mean of (bins, frames) powers over frames, kept positive."""
    spectrum: Floats = power.mean(axis=1, dtype=np.float64)
    return spectrum + (1e-12 * spectrum.mean() or 1e-12)


def start_factors(
    power: Floats, rank: int, templates: Floats, activations: Floats, seed: int | None
) -> tuple[Floats, Floats]:
    """Fresh (rank, bins) templates and (frames, rank) activations, as the solver lays them out.

    They begin with those given. The rest are random, but shaped so that the model starts with
    the data's mean spectrum and each frame's loudness, which saves about half of the iterations.
    """
    bins, frames = power.shape
    spectrum = mean_spectrum(power)
    level = spectrum.mean()
    shape = (spectrum / level).astype(power.dtype)
    loudness = np.einsum("f,ft->t", 1 / (bins * shape), power) + 1e-12 * level

    random = np.random.default_rng(seed)
    # Drawn in one precision, so that a seed means the same start in both.
    w = (0.1 + 1.8 * random.random((rank, bins), np.float32)) * shape
    w[: templates.shape[1]] = templates.T
    sizes = (w / shape).mean(axis=1)
    h = (0.1 + 1.8 * random.random((frames, rank), np.float32)) * loudness[:, None]
    h /= rank * np.where(sizes > 0, sizes, 1)
    h[:, : len(activations)] = activations.T
    return w.astype(power.dtype, copy=False), h.astype(power.dtype, copy=False)
