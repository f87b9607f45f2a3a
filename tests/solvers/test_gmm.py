import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import sottovoce as sv
from sottovoce.reference import gmm as reference

PRECISIONS = pytest.mark.parametrize(("dtype", "error"), [("float32", 2e-3), ("float64", 1e-9)])


def blobs(rng, count, dimensions, components, apart=2.0):
    centres = rng.normal(size=(components, dimensions)) * apart
    widths = rng.uniform(0.5, 1.5, centres.shape)
    labels = np.arange(count) % components
    return centres[labels] + widths[labels] * rng.normal(size=(count, dimensions))


def start_of(points, components):
    return {
        "weights": np.arange(1, components + 1) / (components * (components + 1) / 2),
        "means": points[:components].astype(float),
        "variances": np.tile(points.var(axis=0, dtype=float), (components, 1)),
    }


def parameters(fit):
    return np.concatenate([fit.weights, fit.means.ravel(), fit.variances.ravel(), fit.loss])


@PRECISIONS
@pytest.mark.parametrize("apart", [0.3, 2, 30])
@pytest.mark.parametrize("shape", [(50, 1, 1), (513, 3, 5), (4099, 2, 4), (1500, 39, 11)], ids=str)
def test_matches_the_reference(rng, shape, apart, dtype, error):
    points = blobs(rng, *shape, apart).astype(dtype)
    start = start_of(points, shape[2])
    fit = sv.fit_gmm(points, iterations=6, **start)
    expected = sv.GmmFit(*reference.fit_gmm(points, **start, iterations=6))
    assert fit.means.dtype == fit.variances.dtype == fit.weights.dtype == dtype
    np.testing.assert_allclose(parameters(fit), parameters(expected), rtol=error, atol=error)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@PRECISIONS
def test_fit_and_scores_match_scikit_learn(rng, dtype, error):
    points, unseen = np.split(blobs(rng, 1301, 4, 3), [1000])
    start = start_of(points, 3)
    theirs = GaussianMixture(3, covariance_type="diag", max_iter=15, tol=0, reg_covar=0)
    theirs.set_params(weights_init=start["weights"], means_init=start["means"])
    theirs.set_params(precisions_init=1 / start["variances"]).fit(points)
    fit = sv.fit_gmm(points.astype(dtype), iterations=15, **start)
    for ours, expected in [
        (fit.variances, theirs.covariances_),
        (fit.log_likelihood(unseen.astype(dtype)), theirs.score_samples(unseen)),
        (fit.posteriors(unseen.astype(dtype), threads=2), theirs.predict_proba(unseen)),
    ]:
        np.testing.assert_allclose(ours, expected, rtol=error, atol=error)


def test_conditional_mean_is_the_posterior_weighted_mean(rng):
    fit = sv.fit_gmm(blobs(rng, 600, 4, 3), 3)
    values = rng.normal(size=(20, 2))
    posteriors = reference.expect(
        values, fit.weights, fit.means[:, [3, 1]], fit.variances[:, [3, 1]]
    )
    expected = posteriors[1] @ fit.means[:, [0, 2]]
    np.testing.assert_allclose(fit.conditional_mean(values, given=[-1, 1]), expected, atol=1e-9)


def test_start_is_kmeans_plus_plus_then_kmeans(rng):
    points = blobs(rng, 1000, 3, 6) * [1, 100, 0.01]
    means = reference.seed_means(points, np.random.default_rng(7).random((6, 3)))
    for _ in range(5):
        labels = (((points - means[:, None]) / points.std(axis=0)) ** 2).sum(axis=2).argmin(axis=0)
        means = np.array([points[labels == k].mean(axis=0) for k in range(6)])
    np.testing.assert_allclose(sv.fit_gmm(points, 6, iterations=0, seed=7).means, means)


@pytest.mark.parametrize("seed", range(25))
def test_loss_never_rises_and_is_that_of_the_result(seed):
    rng = np.random.default_rng(seed)
    count, dimensions, components = rng.integers([20, 1, 1], [900, 20, 12])
    points = blobs(rng, count, dimensions, 4) * 10 ** rng.uniform(-3, 3, dimensions)
    fit = sv.fit_gmm(points, components, 12, seed=seed, variance_floor=1e-4)
    assert len(fit.loss) == 12
    assert np.diff(fit.loss).max() < 1e-9
    assert fit.loss[-1] == pytest.approx(-fit.log_likelihood(points).mean())
    assert fit.weights.sum() == pytest.approx(1)
    assert (fit.variances >= 0.999e-4 * points.var(axis=0)).all()


def test_tolerance_stops_early_and_restarts_keep_the_likeliest(rng):
    points = blobs(rng, 900, 2, 12, apart=5)
    gains = -np.diff(sv.fit_gmm(points, 8, 500, tol=1e-4).loss)
    assert gains[-1] < 1e-4 <= gains[:-1].min()
    losses = [sv.fit_gmm(points, 8, 30, restarts=count).loss[-1] for count in (1, 3, 12)]
    assert losses[0] >= losses[1] >= losses[2] < losses[0]


@pytest.mark.parametrize("centres", [(9999, 10003), (0, 9999), (-9999, 9999)])
def test_float32_far_from_zero(rng, centres):
    groups = [rng.normal(centre, 0.3, (3000, 2)).astype(np.float32) for centre in centres]
    fit = sv.fit_gmm(np.concatenate(groups), 2, 20)
    expected = [group.var(axis=0, dtype=float) for group in groups]
    np.testing.assert_allclose(fit.variances[fit.means[:, 0].argsort()], expected, rtol=1e-4)


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_units_do_not_matter(rng, scale):
    points = blobs(rng, 800, 2, 3).astype(np.float32)
    units = np.array([scale, 1], np.float32)
    fit, scaled = sv.fit_gmm(points, 3, 10), sv.fit_gmm(points * units, 3, 10)
    np.testing.assert_allclose(scaled.variances / units**2, fit.variances, rtol=1e-3)


@pytest.mark.parametrize("constant", [0, 0.1, 9999.3])
def test_a_constant_column_changes_nothing(rng, constant):
    points = blobs(rng, 700, 2, 3).astype(np.float32)
    fit = sv.fit_gmm(np.insert(points, 1, constant, axis=1), 3, 10)
    assert (fit.means[:, 1] == np.float32(constant)).all()
    np.testing.assert_allclose(fit.means[:, ::2], sv.fit_gmm(points, 3, 10).means, atol=1e-3)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("distinct", [1, 2])
@pytest.mark.parametrize("floor", [0, 1e-9])
def test_fewer_distinct_points_than_components(distinct, dtype, floor):
    points = np.tile(np.array([[1, 2], [3, 5]], dtype)[:distinct], (40, 1))
    fit = sv.fit_gmm(points, 5, variance_floor=floor)
    assert np.isfinite(parameters(fit)).all()
    np.testing.assert_allclose(fit.weights @ fit.means, points.mean(axis=0), rtol=1e-6)


@pytest.mark.parametrize("kind", ["digits", "flags", "rectified"])
def test_features_that_are_often_constant_cluster_as_well_as_in_scikit_learn(rng, kind):
    labels = np.arange(1500) % 5
    points = rng.normal(size=(5, 30))[labels] + rng.normal(-1, 1, (1500, 30))
    points = np.maximum(points, 0) if kind == "rectified" else 1.0 * (points > 0)
    if kind == "digits":
        points, labels = load_digits(return_X_y=True)
    count, ours, theirs = len(set(labels)), 0, 0
    for seed in range(5):
        fit = sv.fit_gmm(points, count, tol=1e-3, seed=seed)
        ours += adjusted_rand_score(labels, fit.posteriors(points).argmax(axis=1))
        rival = GaussianMixture(count, covariance_type="diag", random_state=seed)
        theirs += adjusted_rand_score(labels, rival.fit_predict(points))
    assert ours > 0.97 * theirs


def test_a_narrow_cluster_beside_many_zeros_keeps_its_variance(rng):
    narrow = rng.normal(999, 0.3, (2000, 1))
    fit = sv.fit_gmm(np.vstack([0 * narrow, narrow]), 2)
    assert fit.variances[fit.means.argmax(), 0] == pytest.approx(narrow.var())


def test_masked_values_are_refused_and_nullable_ones_read(rng):
    pandas = pytest.importorskip("pandas")
    points = blobs(rng, 200, 2, 2)
    table = pandas.DataFrame(points, dtype="Float64")
    for same in (table, np.ma.array(points)):
        np.testing.assert_array_equal(sv.fit_gmm(same, 2).means, sv.fit_gmm(points, 2).means)
    table.iloc[3, 1] = pandas.NA
    with pytest.raises(ValueError, match="nan at index 3, 1"):
        sv.fit_gmm(table, 2)
    with pytest.raises(ValueError, match="masked values"):
        sv.fit_gmm(np.ma.masked_greater(points, 0), 2)


def test_a_component_with_no_points_and_a_point_with_no_component(rng):
    points = rng.normal(size=(300, 1)).astype(np.float32)
    fit = sv.fit_gmm(points, means=[[0], [1e6]], iterations=5)
    assert fit.weights.tolist() == [1, 0]
    assert fit.means[1] == 1e6
    assert fit.posteriors(np.float32([[1e30]])).sum() == 1


def test_same_result_in_any_layout_at_any_thread_count(rng):
    points = blobs(rng, 9000, 9, 4).astype(np.float32)
    points.flags.writeable = False
    expected = parameters(sv.fit_gmm(points, 4, 5))
    layouts = [points, np.asfortranarray(points), np.repeat(points, 2, axis=1)[:, ::2]]
    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(lambda x, n: sv.fit_gmm(x, 4, 5, threads=n), layouts, [2, 3, 7]))
    for fit in [*fits, pickle.loads(pickle.dumps(fits[0])), copy.deepcopy(fits[0])]:
        np.testing.assert_array_equal(parameters(fit), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": [[1.0, np.nan]] * 9}, "nan at index 0, 1"),
        ({"points": np.ones(9)}, r"\(points, dimensions\)"),
        ({"points": np.ones((3, 99))}, "pass the transpose"),
        ({"points": np.eye(9, dtype=np.float32) * 1e20}, "too large or too small"),
        ({"components": 10**6}, "limits are"),
        ({"means": np.ones((2, 3))}, "means has shape"),
        ({"weights": [1] * 5}, "one for the means too"),
        ({"means": np.ones((2, 2)), "variances": np.zeros((2, 2))}, "must be positive"),
        ({"means": np.ones((2, 2)), "weights": [1, -1]}, "must not be negative"),
        ({"means": np.ones((2, 2)), "restarts": 2}, "all be the same"),
        ({"variance_floor": 2}, "from 0 to 1"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        sv.fit_gmm(**{"points": np.eye(9, 2)} | options)
