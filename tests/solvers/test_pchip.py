import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

import sottovoce as sv
from sottovoce.reference import pchip as reference


def random_curves(rng, knots, curves=()):
    """Uneven knots, and values that rise, fall and stay flat."""
    x = np.cumsum(rng.uniform(0.05, 2, knots))
    steps = rng.normal(size=(*curves, knots)) * (rng.random((*curves, knots)) < 0.8)
    return x, np.cumsum(steps, axis=-1)


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize("seed", range(24))
def test_gives_scipys_values(seed):
    rng = np.random.default_rng(seed)
    x, y = random_curves(rng, [2, 3, 4, 12, 129, 1000][seed % 6], [(), (3,), (2, 35)][seed // 8])
    queries = rng.uniform(x[0] - 1, x[-1] + 1, rng.choice([1, 127, 161, 3000]))
    if rng.random() < 0.5:
        queries.sort()
    scipy = PchipInterpolator(x, y, axis=-1)
    expected = {
        "extrapolate": scipy(queries),
        "hold": scipy(queries.clip(x[0], x[-1])),
        "nan": scipy(queries, extrapolate=False),
    }
    for outside, values in expected.items():
        for pchip in (sv.pchip, reference.pchip):
            np.testing.assert_allclose(pchip(x, y, queries, outside=outside), values, 1e-9, 1e-10)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_passes_exactly_through_the_knots_and_never_overshoots(rng, dtype):
    x, y = (array.astype(dtype) for array in random_curves(rng, 40))
    np.testing.assert_array_equal(sv.pchip(x, y, x), y)
    between = sv.pchip(x, y, np.linspace(x[:-1], x[1:], 50, dtype=dtype))
    slack = 8 * np.spacing(np.abs(y).max())
    assert between.dtype == dtype
    assert (between >= np.minimum(y[:-1], y[1:]) - slack).all()
    assert (between <= np.maximum(y[:-1], y[1:]) + slack).all()


def test_holds_the_end_values_unless_told_otherwise():
    assert sv.pchip([0, 1, 2], [5, 3, 2], [-1e300, 9]).tolist() == [5, 2]
    assert sv.pchip([0, 2], [5, 3], [0, 2], outside="raise").tolist() == [5, 3]
    with pytest.raises(ValueError, match="outside the knots"):
        sv.pchip([0, 2], [5, 3], [2.001], outside="raise")


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e-15, 1e15), (1e15, 1e-15), (1, 1e-25)])
def test_float32_is_right_at_any_scale(rng, x_scale, y_scale):
    x, y = random_curves(rng, 12)
    queries = np.linspace(x[0], x[-1], 161)
    values = sv.pchip(*map(np.float32, (x * x_scale, y * y_scale, queries * x_scale)))
    np.testing.assert_allclose(values / y_scale, sv.pchip(x, y, queries), atol=1e-4)


def test_float32_values_keep_their_float64_clock():
    clock = 1.7e9 + np.arange(4.0)
    values = sv.pchip(clock, np.arange(4, dtype=np.float32), clock[:-1] + 0.25)
    assert values.dtype == np.float32
    np.testing.assert_allclose(values, [0.25, 1.25, 2.25])


def test_shapes_layouts_and_threads(rng):
    x, y = random_curves(rng, 9, (130,))
    queries = rng.uniform(x[0], x[-1], (2, 17_000))
    expected = sv.pchip(x, y, queries)
    assert expected.shape == (130, 2, 17_000)
    awkward = np.repeat(x, 2)[::2], np.asfortranarray(y), queries.astype(">f8")
    for array in awkward:
        array.flags.writeable = False
    np.testing.assert_array_equal(sv.pchip(*awkward, threads=3), expected)
    assert sv.pchip(x, y[0], queries[0, 0]) == expected[0, 0, 0]
    assert sv.pchip(x, y, []).shape == (130, 0)
    assert sv.pchip(x, y[:0], x).shape == (0, 9)


@pytest.mark.parametrize(
    ("x", "y", "queries", "message"),
    [
        ([0.0, 2, 1], [0.0, 1, 2], [1.0], r"x\[1\] is 2.0 and x\[2\] is 1.0"),
        ([0.0, 1, 1], [0.0, 1, 2], [1.0], "must increase"),
        ([0.0], [1.0], [0.0], "two or more knots"),
        ([0.0, 1], [0.0, 1, 2], [0.0], r"not \(2,\) and \(3,\)"),
        ([0, np.inf], [0.0, 1], [0.0], "x holds inf at index 1"),
        ([0.0, 1], [np.nan, 1], [0.0], "y holds nan at index 0"),
        ([0.0, 1], [0.0, 1], [0] * 200 + [np.nan], "queries holds nan at index 200"),
        ([0.0, 1], [0.0, 1j], [0.0], "real numbers"),
        ([0.0, 1], np.broadcast_to(0.0, (10**5, 2)), np.zeros(10**5), "limit"),
    ],
)
def test_refuses_bad_input_by_name(x, y, queries, message):
    with pytest.raises(ValueError, match=message):
        sv.pchip(x, y, queries)


@pytest.mark.parametrize("option", [{"outside": "clip"}, {"threads": 0}])
def test_refuses_bad_options(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        sv.pchip([0, 1], [0, 1], [0], **option)
