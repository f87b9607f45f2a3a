import numpy as np
import pytest

from sottovoce.reference import leak_tracking as leak_reference
from sottovoce.reference import spatial_model as reference
from sottovoce.solvers.leak_tracking import track_leaks
from sottovoce.solvers.spatial_model import SMOOTHING, cacgmm, fca

shapes = pytest.mark.parametrize(("channels", "sources"), [(2, 3), (3, 5), (7, 8)])


def gaussian(rng, *shape):
    return rng.normal(size=(*shape, 2)).view(complex)[..., 0]


def problem(rng, channels, sources, bins=19, frames=61):
    """Spectra, covariances and positive cells."""
    roots = gaussian(rng, sources, bins, channels, 2 * channels)
    spectra = gaussian(rng, channels, bins, frames)
    spectra[:, 2] = spectra[..., 5] = 0
    return spectra, roots @ roots.conj().mT, rng.uniform(0.1, 1, (sources, bins, frames))


def assert_close(results, expected):
    for result, oracle in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, oracle, atol=1e-3 * abs(oracle).max())


@shapes
def test_cacgmm_matches_the_reference(every_isa, rng, channels, sources):
    given = problem(rng, channels, sources)
    assert_close(cacgmm(*given, 3), reference.cacgmm(*given, 3))


@shapes
def test_fca_matches_the_reference(every_isa, rng, channels, sources):
    given = problem(rng, channels, sources)
    assert_close(fca(*given, 3), reference.fca(*given, 3, SMOOTHING))


@pytest.mark.parametrize(("sources", "spread"), [(2, 6), (3, 0)])
def test_track_leaks_matches_the_reference(every_isa, rng, sources, spread):
    outputs, stiffness = gaussian(rng, sources, 19, 40), rng.uniform(50, 5000, 19)
    tracked = track_leaks(outputs, stiffness, 2, spread=spread)
    assert_close(tracked, leak_reference.track_leaks(outputs, stiffness, 2, spread))
    assert_close([tracked.sum(axis=0)], [outputs.sum(axis=0)])
