"""fit_gmm beside scikit-learn and Armadillo: the same start, precision and iterations."""

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

import sottovoce as sv
from bench.peers import mixtures
from sottovoce.reference import gmm as reference

PRECISIONS = pytest.mark.parametrize("dtype", ["float32", "float64"])


def blobs(count, dimensions, components, dtype="float32", apart=3):
    """By default they overlap heavily: EM stays unsettled, and few posteriors can be left out."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(components, dimensions)) * min(apart / 3, apart / dimensions**0.5)
    noise = rng.normal(size=(count, dimensions))
    return (centres[rng.integers(components, size=count)] + noise).astype(dtype)


def race_em(race, points, components, iterations, note="", threads=1, with_reference=False):
    count, dimensions = points.shape
    weights = np.full(components, 1 / components, points.dtype)
    means = np.array(points[:: count // components][:components], order="C")
    variances = np.tile(points.var(axis=0), (components, 1))
    problem = points, weights, means, variances, iterations
    start = {"weights": weights, "means": means, "variances": variances}

    def ours():
        return sv.fit_gmm(points, components, iterations, threads=threads, **start).means

    mixtures.armadillo_library()
    peers = {
        "scikit-learn": lambda: mixtures.scikit_learn(*problem),
        "Armadillo": lambda: mixtures.armadillo(*problem),
    }
    if with_reference:
        peers["reference"] = lambda: reference.fit_gmm(*problem)
    case = f"{count} × {dimensions}, {components} components, {iterations} iterations, "
    race("fit_gmm", f"{case}{points.dtype}{note}", ours, peers, threads=threads)
    return ours, peers


@PRECISIONS
@pytest.mark.parametrize("shape", [(5000, 3, 5, 50), (6000, 39, 64, 50)], ids=str)
def test_headline(race, shape, dtype):
    *sizes, iterations = shape
    points = blobs(*sizes, dtype)
    ours, peers = race_em(race, points, sizes[2], iterations, with_reference=sizes[1] == 3)
    if sizes[1] == 3:  # Armadillo stops early if it settles, which would flatter it.
        np.testing.assert_allclose(ours(), peers["Armadillo"](), atol=0.02)


@pytest.mark.parametrize(
    "shape",
    [(100, 2, 3), (100_000, 3, 5), (20011, 1, 2), (7001, 13, 17), (3001, 257, 7), (5003, 20, 200)],
    ids=str,
)
@PRECISIONS
def test_shapes(race, shape, dtype):
    race_em(race, blobs(*shape, dtype), shape[2], 10)


@PRECISIONS
@pytest.mark.parametrize("shape", [(5000, 3, 5), (6000, 39, 64)], ids=str)
def test_distinct_clusters(race, shape, dtype):
    race_em(race, blobs(*shape, dtype, apart=12), shape[2], 10, ", distinct clusters")


@pytest.mark.parametrize("layout", ["Fortran-ordered", "strided"])
def test_layouts(race, layout):
    points = blobs(20000, 24, 16)[:, ::2]
    race_em(
        race, points if layout == "strided" else np.asfortranarray(points), 16, 10, f", {layout}"
    )


@pytest.mark.parametrize("shape", [(100_000, 3, 5), (20000, 39, 64)], ids=str)
def test_two_threads(race, shape):
    race_em(race, blobs(*shape), shape[2], 10, ", 2 threads", threads=2)


@pytest.mark.parametrize("shape", [(5000, 3, 5), (10000, 39, 64)], ids=str)
def test_own_start(race, shape):
    points, components = blobs(*shape), shape[2]
    theirs = GaussianMixture(components, covariance_type="diag", random_state=0)
    case = f"{shape[0]} × {shape[1]}, {components} components, float32"
    race(
        "fit_gmm",
        f"{case}, own start, tol=0.001",
        lambda: sv.fit_gmm(points, components, tol=1e-3),
        {"scikit-learn": lambda: theirs.fit(points)},
    )
    assert -sv.fit_gmm(points, components, tol=1e-3).loss[-1] > theirs.score(points) - 0.1


@pytest.mark.parametrize("shape", [(5000, 3, 5), (10000, 39, 64)], ids=str)
def test_posteriors(race, shape):
    points, components = blobs(*shape), shape[2]
    fit = sv.fit_gmm(points, components, 5)
    theirs = GaussianMixture(components, covariance_type="diag", tol=1).fit(points)
    race(
        "GmmFit.posteriors",
        f"{shape[0]} × {shape[1]}, {components} components, float32",
        lambda: fit.posteriors(points),
        {"scikit-learn": lambda: theirs.predict_proba(points)},
    )
