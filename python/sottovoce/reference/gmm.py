"""EM for a Gaussian mixture with diagonal covariances."""

import numpy as np

from sottovoce.checks import Floats


def expect(x: Floats, weights: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Each point's log-likelihood, and its (points, components) posteriors."""
    joint = np.log(weights) - 0.5 * np.stack(
        [
            ((x - mean) ** 2 / variance + np.log(2 * np.pi * variance)).sum(axis=1)
            for mean, variance in zip(means, variances, strict=True)
        ],
        axis=1,
    )
    log_likelihood = np.logaddexp.reduce(joint, axis=1)
    return log_likelihood, np.exp(joint - log_likelihood[:, None])


def fit_gmm(
    points: Floats,
    weights: Floats,
    means: Floats,
    variances: Floats,
    iterations: int,
    variance_floor: float = 1e-10,
) -> tuple[Floats, Floats, Floats, Floats]:
    """The weights, means and variances, and the mean negative log-likelihood by iteration."""
    x = np.asarray(points, np.float64)
    posteriors = expect(x, weights, means, variances)[1]
    loss = []
    for _ in range(iterations):
        counts = posteriors.sum(axis=0)
        weights = counts / len(x)
        means = posteriors.T @ x / counts[:, None]
        squares = [r @ (x - mean) ** 2 for r, mean in zip(posteriors.T, means, strict=True)]
        variances = np.maximum(np.array(squares) / counts[:, None], variance_floor * x.var(axis=0))
        log_likelihood, posteriors = expect(x, weights, means, variances)
        loss.append(-log_likelihood.mean())
    return weights, means, variances, np.array(loss)


def seed_means(points: Floats, chances: Floats) -> Floats:
    """Greedy k-means++ on standardised columns. ``chances`` is (components, candidates)."""
    z = points / points.std(axis=0)
    chosen = [int(chances[0, 0] * len(z))]
    nearest = ((z - z[chosen[0]]) ** 2).sum(axis=1)
    for draws in chances[1:]:
        candidates = np.searchsorted(np.cumsum(nearest), draws * nearest.sum(), side="right")
        outcomes = np.minimum(nearest, ((z - z[candidates, None]) ** 2).sum(axis=2))
        best = outcomes.sum(axis=1).argmin()
        chosen.append(candidates[best])
        nearest = outcomes[best]
    return points[chosen]
