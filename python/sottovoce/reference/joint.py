"""The default denoiser's canceller and IS-NTF. docs/methods.md derives each step."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.denoising.bands import STRIP, edges, pool

DIRECT = 0.6
TINY = 1e-15


class Steering(NamedTuple):
    """What the wearer model says, each as (frames, bands)."""

    body_share: Floats
    air_share: Floats
    mask: Floats


def fit(y: Complexes, air: Complexes, steering: Steering) -> tuple[Complexes, Floats]:
    """The speech, (frames, bins), and the Wiener gain that it has had, (frames, bands)."""

    def spread(bands: Floats) -> Floats:
        return np.repeat(bands, np.diff(edges(y.shape[1])), axis=1)

    def power(spectra: Complexes, share: Floats | float = 1) -> Floats:
        return pool(np.abs(spectra) ** 2) * share + 1e-8

    def cancel(z: Complexes, variance: Floats, lags: int, sides: int) -> Complexes:
        reach = min(max(len(y) // 25, 1), lags), min(len(y) // 80, sides)
        return canceller.refit(mask * z, (voiced + 0.25) * spread(variance), *reach)

    voiced, heard, mask = map(spread, steering)
    canceller = Canceller(y, sweeps=8)
    path = np.sum(voiced * heard * y.conj() * air, 0) / (np.sum(voiced * abs(y) ** 2, 0) + 1e-9)
    e, z = y, air - path * y
    for _ in range(2):
        e = cancel(z, smooth(power(e)), 2, 0)
    model = Variances(power(e), power(z, steering.mask))
    model.iterate(power(e), power(z, steering.mask), 4)
    for lags, sides in (4, 0), (8, 0), (8, 3):
        speech = e * spread(model.speech / model.variance)
        z = air - leak(speech, y, air, mask / spread(model.noise)) * y
        e = cancel(z, model.variance, lags, sides)
        model.iterate(power(e), power(z, steering.mask), 4)
    gain = np.maximum(model.speech / model.variance, 0.2)
    gain[:, :5] = 1
    return e * spread(gain), gain


def smooth(powers: Floats) -> Floats:
    p = np.pad(powers, 1, "edge")
    p = (p[:-2] + 2 * p[1:-1] + p[2:]) / 4
    smoothed: Floats = (p[:, :-2] + 2 * p[:, 1:-1] + p[:, 2:]) / 4
    return smoothed


def strip_mean(values: Floats) -> Floats:
    return np.repeat(values.reshape(-1, STRIP).mean(axis=1), STRIP)


def leak(speech: Complexes, body: Complexes, air: Complexes, weight: Floats) -> Complexes:
    with_air, with_body = (np.sum(weight * speech.conj() * y, axis=0) for y in (air, body))
    variance = np.sum(weight * np.abs(speech) ** 2, axis=0)
    trust = 1 - 3 / np.maximum(strip_mean(np.abs(with_air) ** 2 / (variance + 1e-9)), 3)
    path: Complexes = trust * with_air * with_body.conj() / (np.abs(with_body) ** 2 + 1e-9)
    return path


class Canceller:
    def __init__(self, target: Complexes, sweeps: int) -> None:
        self.target, self.sweeps = target, sweeps
        # By (shift in bins, lag in frames).
        self.gains: dict[tuple[int, int], Complexes] = {}
        self.penalties: dict[tuple[int, int], Floats] = {}

    def refit(self, reference: Complexes, variance: Floats, lags: int, sides: int) -> Complexes:
        frames, bins = reference.shape
        keys = [(0, lag) for lag in range(-lags, lags + 1)]
        keys += [(shift, lag) for shift in (-1, 1) for lag in range(-sides, sides + 1) if sides]
        reach = max(lags, sides)
        padded = np.pad(reference, ((reach, reach), (1, 1)))
        x = np.stack(
            [padded[reach - lag :, 1 + shift :][:frames, :bins].T for shift, lag in keys], 1
        )
        x[128:, [shift != 0 for shift, _ in keys]] = 0
        x[128:, [abs(lag) > 3 for _, lag in keys]] = 0
        x[256:, [lag != 0 for _, lag in keys]] = 0

        weighted = x.conj() / variance.T[:, None]
        covariance = weighted @ x.swapaxes(1, 2)
        cross = np.einsum("fkt,tf->fk", weighted, self.target)
        own = np.einsum("fkk->fk", covariance).real + 1e-6
        others = covariance * (1 - np.eye(len(keys)))
        g = np.stack([self.gains.get(key, np.zeros(bins, complex)) for key in keys], 1)
        penalty = np.stack([self.penalties.get(key, np.zeros(bins)) for key in keys], 1)
        for _ in range(self.sweeps):
            for k in range(len(keys)):
                rest = cross[:, k] - np.sum(others[:, k] * g, axis=1)
                g[:, k] = rest / (own[:, k] * (1 + penalty[:, k]))
                support = (1 + penalty[:, k]) * strip_mean(own[:, k] * np.abs(g[:, k]) ** 2)
                penalty[:, k] = 1 / np.maximum(support, 0.1)
        self.gains.update(zip(keys, g.T, strict=True))
        self.penalties.update(zip(keys, penalty.T, strict=True))
        residual: Complexes = self.target - np.einsum("fk,fkt->tf", g, x)
        return residual


class Variances:
    def __init__(self, v1: Floats, v2: Floats) -> None:
        self.a = 1 / np.mean(smooth(v2) / smooth(v1), axis=0)
        speech = np.maximum(np.mean(v1 - self.a * v2, axis=0), 0.1 * v1.mean(axis=0))
        numbers = accumulate(
            range(20 * v1.shape[1]), lambda x, _: (1664525 * x + 1013904223) % 2**32, initial=1
        )
        start = 0.5 + np.array(list(numbers)[1:]).reshape(20, -1) / 2**32
        self.w1, self.w2 = start[:12] * speech, start[12:] * v2.mean(axis=0)
        self.h1, self.h2 = (np.full((len(v1), len(w)), 1 / len(w)) for w in (self.w1, self.w2))

    @property
    def variance(self) -> Floats:
        total: Floats = self.speech + self.a * self.noise
        return total

    def iterate(self, v1: Floats, v2: Floats, iterations: int) -> None:
        direct = DIRECT * smooth(v2)

        def weights() -> tuple[Floats, Floats, Floats, Floats]:
            """Σ_c gain V/X² and Σ_c gain/X, for the speech and then for the noise."""
            x2 = self.h2 @ self.w2 + TINY
            self.speech, self.noise = self.h1 @ self.w1 + TINY, (1 - DIRECT) * x2 + direct
            x1, gain = self.variance, (1 - DIRECT) * self.a
            return v1 / x1**2, 1 / x1, gain * v1 / x1**2 + v2 / x2**2, gain / x1 + 1 / x2

        for _ in range(iterations):
            up1, down1, up2, down2 = weights()
            self.h1 *= (up1 @ self.w1.T) / (down1 @ self.w1.T) / 1.1
            self.h2 *= (up2 @ self.w2.T) / (down2 @ self.w2.T)
            up1, down1, up2, down2 = weights()
            self.w1 *= (self.h1.T @ up1) / (self.h1.T @ down1)
            self.w2 *= (self.h2.T @ up2) / (self.h2.T @ down2)
            up1, down1, *_ = weights()
            ratio = np.sum(self.noise * up1, axis=0) / np.sum(self.noise * down1, axis=0)
            self.a = self.a * ratio
