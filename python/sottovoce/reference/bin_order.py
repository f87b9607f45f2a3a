"""Ordering the sources of each bin by the correlation of their envelopes."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Complexes, Floats

BAND_COUNTS = (1, 12, 48, 192)
ROUNDS = 3
QUIET_CELL = 3e-4
QUIET_FRAME = 0.03


def order_bins(spectra: Complexes) -> NDArray[np.intp]:
    envelopes = _envelopes(np.abs(spectra.astype(complex).transpose(1, 0, 2)) ** 2)
    bins, sources, _ = envelopes.shape
    order = np.tile(np.arange(sources), (bins, 1))

    def ordered() -> Floats:
        return np.take_along_axis(envelopes, order[..., None], axis=1)

    for width in 2 ** np.arange((bins - 1).bit_length()):
        sums = np.add.reduceat(ordered(), np.arange(0, bins, width))
        for pair, change in enumerate(_best_orders(sums[1::2], sums[:-1:2])):
            upper = slice((2 * pair + 1) * width, (2 * pair + 2) * width)
            order[upper] = order[upper][:, change]
    for count in np.repeat(BAND_COUNTS, ROUNDS):
        width = -(-bins // count)
        sums = np.add.reduceat(ordered(), np.arange(0, bins, width))
        sums = np.pad(sums, ((1, 1), (0, 0), (0, 0)))
        nearby = (sums[:-2] + sums[1:-1] + sums[2:])[np.arange(bins) // width]
        order = _best_orders(envelopes, nearby - ordered())
    return order


def _envelopes(power: Floats) -> Floats:
    """Each source's share of (bins, sources, frames) power, about its mean, and 0 in pauses."""
    total, energy = power.sum(1, keepdims=True), power.sum((0, 1))
    activity = energy / (energy + QUIET_FRAME * energy.mean())
    shares = activity * power / (total + QUIET_CELL * total.mean(2, keepdims=True))
    heard = shares.sum(1, keepdims=True)
    shares -= heard * shares.sum(2, keepdims=True) / heard.sum(2, keepdims=True)
    lengths = np.linalg.norm(shares, axis=2, keepdims=True)
    return np.asarray(shares / np.sqrt(lengths * (lengths.sum(1, keepdims=True) + 1e-3)))


def _best_orders(envelopes: Floats, targets: Floats) -> NDArray[np.intp]:
    """Tries every order."""
    places = np.arange(envelopes.shape[1])
    orders = np.array(list(permutations(places)))
    best: NDArray[np.intp] = orders[(envelopes @ targets.mT)[:, orders, places].sum(-1).argmax(-1)]
    return best
