"""Solvers that learn a demixing matrix for each bin of (channels, bins, frames) spectra.

They take 2 to 8 channels at any levels, and by default find as many sources as channels.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Complexes, Floats
from sottovoce.solvers.demixing import Demixing, checked_spectra, order_bins

MAX_RANK = 256
MAX_SPREAD = 1024


def pham_ica(
    spectra: ArrayLike,
    sources: int | None = None,
    iterations: int = 10,
    threads: int = 1,
    *,
    block: int = 3,
    ordered: bool = True,
) -> Demixing:
    """ICA in each bin, by joint diagonalisation (Pham, Servière and Boumaraf, 2003).

    Args:
        iterations: Sweeps over all pairs of sources.
        block: The frames in each of the covariance matrices that are diagonalised.
        ordered: Whether to put the bins in order with `order_bins` afterwards.
    """
    values = checked_spectra(spectra)
    sources = source_count(sources, len(values))
    block = checks.whole(block, "block", 1, checks.MAX_ITERATIONS)
    fit = Demixing(_solve(native.pham_ica, values, iterations, threads, sources, block), sources)
    if not ordered:
        return fit
    live = next((index for index, channel in enumerate(values) if channel.any()), 0)
    return fit.reordered(order_bins(fit.apply(values, microphone=live), threads))


def auxiva(
    spectra: ArrayLike, sources: int | None = None, iterations: int = 50, threads: int = 1
) -> Demixing:
    """Independent vector analysis with the Laplace model, by iterative projection (Ono, 2011)."""
    values = checked_spectra(spectra)
    sources = source_count(sources, len(values))
    return Demixing(_solve(native.auxiva, values, iterations, threads, sources), sources)


def ilrma(
    spectra: ArrayLike,
    sources: int | None = None,
    iterations: int = 50,
    threads: int = 1,
    *,
    rank: int = 2,
    seed: int | None = 0,
) -> Demixing:
    """Independent low-rank matrix analysis (Kitamura and others, 2016).

    Each source's power is modelled by IS-NMF with ``rank`` templates, from a random start.
    """
    values = checked_spectra(spectra)
    sources = source_count(sources, len(values))
    start = random_factors(sources, values.shape[1], values.shape[2], rank, seed)
    factors = (factor.astype(values.real.dtype) for factor in start)
    return Demixing(_solve(native.ilrma, values, iterations, threads, *factors), sources)


def guided_ica(
    spectra: ArrayLike, guides: ArrayLike, iterations: int = 3, threads: int = 1, *, spread: int = 6
) -> Demixing:
    """Separates the sources that rough (sources, bins, frames) powers describe, in their order.

    A source's variance is its guide's power in the first iteration and its own after that,
    averaged over ``spread`` bins on either side.
    """
    values = checked_spectra(spectra)
    powers = checks.non_negative_array(guides, "guides", "sources, bins, frames")
    if powers.shape[1:] != values.shape[1:]:
        raise ValueError(f"guides {powers.shape} and spectra {values.shape} differ in size.")
    sources = source_count(len(powers), len(values))
    spread = checks.whole(spread, "spread", 0, MAX_SPREAD)
    powers = (powers / (powers.max() or 1)).astype(values.real.dtype, copy=False)
    matrices = _solve(native.guided_ica, values, iterations, threads, powers.mT, spread)
    return Demixing(matrices, sources)


def random_factors(
    sources: int, bins: int, frames: int, rank: int, seed: int | None
) -> tuple[Floats, Floats]:
    """Where `ilrma` starts: (sources, bins, rank) templates and (sources, rank, frames) weights."""
    rank = checks.whole(rank, "rank", 1, MAX_RANK)
    random = np.random.default_rng(seed)
    templates = random.uniform(0.1, 1, (sources, bins, rank))
    return templates, random.uniform(0.1, 1, (sources, rank, frames))


def source_count(sources: int | None, channels: int) -> int:
    name = f"The number of sources for {channels} channels"
    return channels if sources is None else checks.whole(sources, name, 1, channels)


def _solve(
    solver: Callable[..., None], spectra: Complexes, iterations: int, threads: int, *more: object
) -> Complexes:
    channels, bins, _ = spectra.shape
    matrices = np.empty((bins, channels * channels), spectra.dtype)
    solver(spectra.mT, matrices, checks.iterations(iterations), checks.threads(threads), *more)
    return matrices.reshape(bins, channels, channels)
