"""`fit_gmm` and `is_nmf` as scikit-learn estimators. They need the `sklearn` extra.

Parameters and attributes have scikit-learn's names, and samples are rows.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce import checks, extras
from sottovoce.checks import Floats
from sottovoce.parallel import cores
from sottovoce.solvers.gmm import GmmFit, fit_gmm
from sottovoce.solvers.ntf import is_nmf

with extras.needs("sklearn"):
    from sklearn import base
    from sklearn.utils import validation

__all__ = ["ISNMF", "GaussianMixture"]


class GaussianMixture(base.DensityMixin, base.BaseEstimator):  # type: ignore[misc]
    """In place of ``sklearn.mixture.GaussianMixture(covariance_type="diag")``.

    ``variance_floor``, a share of each feature's variance, replaces the absolute ``reg_covar``.
    By default each feature's floor follows from its tied values.
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "diag",
        tol: float = 1e-3,
        variance_floor: float | None = None,
        max_iter: int = 100,
        n_init: int = 1,
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.n_init = n_init
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> "GaussianMixture":
        checks.one_of(self.covariance_type, "covariance_type", ["diag"])
        precisions = self.precisions_init
        fit = fit_gmm(
            _validated(self, X, ensure_min_samples=2),
            self.n_components,
            checks.whole(self.max_iter, "max_iter", 1, checks.MAX_ITERATIONS),
            self.tol,
            _threads(self.n_jobs),
            means=self.means_init,
            variances=None if precisions is None else 1 / np.asarray(precisions),
            weights=self.weights_init,
            restarts=self.n_init,
            variance_floor=self.variance_floor,
            seed=_seed(self.random_state),
        )
        self.weights_, self.means_, self.covariances_ = fit.weights, fit.means, fit.variances
        self.precisions_ = 1 / fit.variances
        self.lower_bounds_, self.lower_bound_ = -fit.loss, -fit.loss[-1]
        self.n_iter_ = len(fit.loss)
        last_gain = fit.loss[-2] - fit.loss[-1] if self.n_iter_ > 1 else np.inf
        self.converged_ = bool(self.n_iter_ < self.max_iter or last_gain < self.tol)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> NDArray[np.intp]:
        return self.fit(X).predict(X)

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """Each sample's likeliest component."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._fit().posteriors(_validated(self, X, reset=False), _threads(self.n_jobs))

    def score_samples(self, X: ArrayLike) -> Floats:
        """Each sample's log-likelihood."""
        return self._fit().log_likelihood(_validated(self, X, reset=False), _threads(self.n_jobs))

    def score(self, X: ArrayLike, y: object = None) -> float:
        return float(self.score_samples(X).mean(dtype=np.float64))

    def aic(self, X: ArrayLike) -> float:
        return self._criterion(self.score_samples(X), 2)

    def bic(self, X: ArrayLike) -> float:
        scores = self.score_samples(X)
        return self._criterion(scores, np.log(len(scores)))

    def sample(self, n_samples: int = 1) -> tuple[Floats, NDArray[np.int64]]:
        """Random samples, and the component that each came from."""
        fit, random = self._fit(), np.random.default_rng(_seed(self.random_state))
        labels = random.choice(len(fit.weights), n_samples, p=fit.weights)
        return random.normal(fit.means[labels], np.sqrt(fit.variances[labels])), labels

    def _fit(self) -> GmmFit:
        validation.check_is_fitted(self)
        return GmmFit(self.weights_, self.means_, self.covariances_)

    def _criterion(self, scores: Floats, price: float) -> float:
        parameters = 2 * self.means_.size + self.weights_.size - 1
        return float(price * parameters - 2 * scores.sum(dtype=np.float64))


class ISNMF(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, base.BaseEstimator):  # type: ignore[misc]
    """In place of ``sklearn.decomposition.NMF(beta_loss="itakura-saito", solver="mu")``.

    ``X`` is (frames, bins), and may hold zeros. ``loss_curve_`` is the mean IS divergence.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        tol: float = 1e-4,
        max_iter: int = 200,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> "ISNMF":
        power = _validated(self, X, ensure_non_negative=True)
        self.n_components_ = power.shape[1] if self.n_components is None else self.n_components
        iterations = checks.whole(self.max_iter, "max_iter", 1, checks.MAX_ITERATIONS)
        run = iterations, self.tol, _threads(self.n_jobs)
        fit = is_nmf(power.T, self.n_components_, *run, seed=_seed(self.random_state))
        self.components_, self.loss_curve_, self.n_iter_ = fit.templates.T, fit.loss, len(fit.loss)
        self.reconstruction_err_ = float(np.sqrt(2 * power.size * max(fit.loss[-1], 0)))
        self._n_features_out = self.n_components_
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The (frames, components) activations. A frame's do not depend on the other frames."""
        validation.check_is_fitted(self)
        power = _validated(self, X, reset=False, ensure_non_negative=True)
        # Frames share a solver's floor and step control, so level them and take plain steps.
        levels = power.mean(axis=1, keepdims=True)
        shapes = np.divide(power, levels, out=np.ones_like(power), where=levels > 0)
        sizes = self.components_.mean(axis=1, keepdims=True) * self.n_components_
        fit = is_nmf(
            shapes.T,
            iterations=self.max_iter,
            threads=_threads(self.n_jobs),
            templates=self.components_.T,
            activations=np.broadcast_to(
                1 / np.where(sizes > 0, sizes, 1), (len(sizes), len(power))
            ),
            frozen=True,
            updates="plain",
        )
        return np.asarray(fit.activations.T * levels)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        validation.check_is_fitted(self)
        return np.asarray(validation.check_array(X) @ self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _validated(estimator: Any, X: ArrayLike, **options: Any) -> Floats:
    checks.unmasked(X, "X")
    data: Floats = validation.validate_data(estimator, X, dtype=[np.float64, np.float32], **options)
    return data


def _seed(random_state: Any) -> int:
    return int(validation.check_random_state(random_state).randint(2**31 - 1))


def _threads(n_jobs: int | None) -> int:
    """scikit-learn's convention: None is one, and -1 all cores."""
    return 1 if n_jobs is None else n_jobs if n_jobs >= 0 else max(cores() + 1 + n_jobs, 1)
