"""Gaussian mixtures with diagonal covariances, fitted by EM."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Floats

MAX_COMPONENTS = 1 << 14
MAX_MEANS = 1 << 21  #: components × dimensions
MAX_RESTARTS = 10_000


@dataclass(frozen=True, eq=False)
class GmmFit:
    """``p(x) = Σ_k weights[k] N(x; means[k], diag(variances[k]))``"""

    weights: Floats  #: (components,)
    means: Floats  #: (components, dimensions)
    variances: Floats  #: (components, dimensions)
    #: The mean negative log-likelihood after each iteration.
    loss: Floats = field(default_factory=lambda: np.empty(0))

    def log_likelihood(self, points: ArrayLike, threads: int = 1) -> Floats:
        """``log p(x)`` of each of the (points, dimensions)."""
        return self._score(points, 0, threads)[0]

    def posteriors(self, points: ArrayLike, threads: int = 1) -> Floats:
        """(points, components): the chance that each point came from each component."""
        return self._score(points, len(self.weights), threads)[1].T

    def marginal(self, dimensions: Sequence[int]) -> "GmmFit":
        """The mixture over these dimensions alone."""
        last = self.means.shape[1] - 1
        kept = [checks.whole(d, "A dimension", -last - 1, last) % (last + 1) for d in dimensions]
        if not kept or len(set(kept)) < len(kept):
            raise ValueError(f"Name one or more dimensions, each once, not {list(dimensions)}.")
        return GmmFit(self.weights, self.means[:, kept], self.variances[:, kept])

    def conditional_mean(self, values: ArrayLike, given: Sequence[int], threads: int = 1) -> Floats:
        """The other dimensions' expected values, where those ``given`` have these ``values``.

        ``values`` is (points, len(given)), and the result (points, other dimensions).
        """
        posteriors = self.marginal(given).posteriors(values, threads)
        return posteriors @ np.delete(self.means, list(given), axis=1).astype(posteriors.dtype)

    def _score(self, points: ArrayLike, rows: int, threads: int) -> tuple[Floats, Floats]:
        data = checks.real_array(points, "points", "points, dimensions")
        data = data.astype(np.result_type(data, np.asarray(self.means)), copy=False)
        mixture = _mixture(data, len(self.weights), self.weights, self.means, self.variances)
        results = np.empty(len(data), data.dtype), np.empty((rows, len(data)), data.dtype)
        native.score_gmm(data, *mixture, *results, checks.threads(threads))
        return results


def fit_gmm(
    points: ArrayLike,
    components: int | None = None,
    iterations: int = 100,
    tol: float = 0,
    threads: int = 1,
    *,
    means: ArrayLike | None = None,
    variances: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    restarts: int = 1,
    variance_floor: float | None = None,
    seed: int | None = 0,
) -> GmmFit:
    """Fits a mixture to (points, dimensions) data. No column's offset or unit affects the fit.

    Args:
        components: By default as many as there are ``means``, or else 5.
        tol: Stop once an iteration gains less than this much log-likelihood for each point.
            0 never stops early.
        means: A (components, dimensions) start. Without it, k-means++ and k-means make one.
        variances: Their start, with ``means``. By default each column's own variance.
        weights: Their start, with ``means``. By default equal.
        restarts: How many k-means++ starts to fit. The likeliest fit is returned.
        variance_floor: No variance falls below this share of its column's. By default the floor
            is what the column's tied values hide, so that no component collapses onto them.
    """
    data = checks.real_array(points, "points", "points, dimensions")
    if components is None:
        components = 5 if means is None else len(np.atleast_1d(np.asarray(means)))
    components = checks.whole(components, "components", 1, MAX_COMPONENTS)
    checks.whole(components * data.shape[1], "components × dimensions", 1, MAX_MEANS)
    if len(data) < components:
        raise ValueError(
            f"{components} components need as many points, but there are {len(data)}. "
            "Points are rows: if these are (dimensions, points), pass the transpose."
        )
    restarts = checks.whole(restarts, "restarts", 1, MAX_RESTARTS)
    if means is None and not (variances is None and weights is None):
        raise ValueError("A start for the variances or weights needs one for the means too.")
    if means is not None and restarts > 1:
        raise ValueError("Restarts from given means would all be the same. Leave out one or other.")
    floor = -1 if variance_floor is None else checks.non_negative(variance_floor, "variance_floor")
    if floor > 1:
        raise ValueError(f"variance_floor is a share, from 0 to 1, not {variance_floor}.")
    run = checks.iterations(iterations), checks.non_negative(tol, "tol"), floor

    chances = np.empty((1, 0, 0))
    if means is None:
        candidates = 2 + int(math.log(components))
        chances = np.random.default_rng(seed).random((restarts, components, candidates))

    def fit(draws: NDArray[np.float64]) -> tuple[float, GmmFit]:
        mixture = _mixture(data, components, weights, means, variances)
        loss = native.fit_gmm(data, *mixture, draws, *run, checks.threads(threads))
        return loss[-1], GmmFit(*mixture, loss[1:])

    return min(map(fit, chances), key=lambda result: result[0])[1]


def _mixture(
    data: Floats,
    components: int,
    weights: ArrayLike | None,
    means: ArrayLike | None,
    variances: ArrayLike | None,
) -> tuple[Floats, Floats, Floats]:
    """Checked copies in the data's precision. The solver fills in those that are left at zero."""

    def copy(value: ArrayLike | None, name: str, shape: tuple[int, ...], default: float) -> Floats:
        if value is None:
            return np.full(shape, default, data.dtype)
        array = np.array(checks.real_array(value, name), data.dtype, order="C")
        if array.shape != shape:
            raise ValueError(
                f"{name} has shape {array.shape}, but {components} components and points of "
                f"{data.shape[1]} dimensions need {shape}."
            )
        return array

    shape = components, data.shape[1]
    shares, spreads = copy(weights, "weights", shape[:1], 1), copy(variances, "variances", shape, 0)
    if shares.min() < 0 or not shares.any():
        raise ValueError("weights must not be negative, nor all zero.")
    if variances is not None and spreads.min() < np.finfo(data.dtype).tiny:
        raise ValueError("variances must be positive.")
    return shares / shares.sum(), copy(means, "means", shape, 0), spreads
