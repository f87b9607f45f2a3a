"""The wearer model's features and network, against their NumPy reference."""

import numpy as np
import pytest

from sottovoce._native import native
from sottovoce.reference import offline
from sottovoce.reference import wearer as reference
from sottovoce.solvers.wearer import WearerModel
from tests import worn


@pytest.fixture(scope="module")
def seen():
    take = worn.wearer(0, 3).plus(worn.crowd(0, 3), 5, -5)
    body, air, voice = map(offline.spectra, (*take.noisy.T, take.voice[:, 0]))
    air[20:30] = 0
    seen = reference.observe(body, air, 0.7 * body + 0.3 * voice, body)
    seen[:, 6:] = np.random.default_rng(0).random((len(seen), 2, 64))
    seen[..., 56:] = 0
    seen[40:43, 4:6] = 0  # An estimate may be silent where its channel is not.
    return seen


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize("name", ["offline", "online", "enhancer"])
def test_it_matches_the_reference(seen, name):
    weights, seconds = getattr(native, f"{name}_weights")(), 0.032 if name == "offline" else 0.016
    model, expected = WearerModel(), reference.WearerModel(weights)
    features = model.features(seen, seconds)
    for frame, found, shares, voice in zip(
        seen, features, *model.verdicts(weights, features), strict=True
    ):
        np.testing.assert_allclose(found, expected.features(frame, seconds), atol=1e-3)
        wanted = expected.verdict(found)
        np.testing.assert_allclose(shares, wanted[0], atol=1e-3)
        assert voice == pytest.approx(wanted[1], abs=1e-3)


@pytest.mark.parametrize(("body", "air"), [(1e-3, 1e4), (1e4, -1)])
def test_no_feature_depends_on_a_gain(seen, body, air):
    live = np.delete(seen, np.s_[20:30], 0)
    gains = [body**2, air**2, body * air, body * air, body**2, body**2, 1, 1]
    scaled = WearerModel().features(live * np.array(gains)[:, None], 0.016)
    np.testing.assert_allclose(scaled, WearerModel().features(live, 0.016), atol=2e-3)


def test_the_weights_are_small_and_whole():
    sets = [native.offline_weights(), native.online_weights(), native.enhancer_weights()]
    assert {len(weights) for weights in sets} == {sum(reference.SIZES)}
    assert sum(weights.nbytes for weights in sets) < 400_000
    assert np.isfinite(sets).all()


def test_wrong_shapes_are_refused(seen):
    with pytest.raises(ValueError, match=r"not \(frames, 8, 64\)"):
        WearerModel().features(seen[:, :7], 0.016)
    with pytest.raises(ValueError, match="not weights"):
        WearerModel().verdicts(np.zeros(9, "f4"), np.zeros((1, 22, 64)))
