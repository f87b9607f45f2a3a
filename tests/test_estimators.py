import numpy as np
import pytest
from sklearn import mixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.estimator_checks import check_estimator

from sottovoce.estimators import ISNMF, GaussianMixture


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [GaussianMixture(), GaussianMixture(2), ISNMF()], ids=str)
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator)


def test_mixture_agrees_with_scikit_learns(rng):
    points = rng.normal(size=(600, 2)) + 6 * (np.arange(600) % 3)[:, None]
    options = {"covariance_type": "diag", "tol": 1e-10, "means_init": points[:3], "random_state": 0}
    ours = GaussianMixture(3, **options).fit(points)
    theirs = mixture.GaussianMixture(3, reg_covar=0, **options).fit(points)
    assert ours.converged_
    for name in "weights_", "means_", "covariances_", "precisions_", "lower_bound_":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-5)
    for name in "predict", "score", "aic", "bic":
        np.testing.assert_allclose(getattr(ours, name)(points), getattr(theirs, name)(points))
    samples, labels = ours.sample(3000)
    np.testing.assert_allclose(samples[labels == 2].mean(axis=0), ours.means_[2], atol=0.15)


def test_a_pipeline_clusters_spectra_and_a_search_counts_the_clusters(rng):
    labels = np.arange(300) % 3
    shapes = np.kron(np.eye(3), np.ones(8)) + 0.05
    power = (shapes[labels] + rng.uniform(0.1, 0.3, (300, 3)) @ shapes) * rng.gamma(
        50, size=(300, 24)
    )
    steps = ISNMF(3, random_state=0), Normalizer(), GaussianMixture(random_state=0, n_jobs=-1)
    search = GridSearchCV(make_pipeline(*steps), {"gaussianmixture__n_components": [1, 2, 3]}, cv=2)
    found = search.fit(power).predict(power)
    assert len(set(found)) == len(set(zip(found, labels, strict=True))) == 3


def test_nmf_reconstructs_unseen_frames_at_any_level(rng):
    power = rng.gamma(1, size=(200, 3)) @ rng.gamma(0.5, size=(3, 30))
    model = ISNMF(3, random_state=0, max_iter=500).fit(power[:150])
    unseen = power[150:] * np.r_[0, np.logspace(-9, 9, 49)][:, None]
    np.testing.assert_allclose(model.inverse_transform(model.transform(unseen)), unseen, rtol=0.2)
