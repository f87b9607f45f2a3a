"""PCHIP beside SciPy and NumPy. Each call both fits the curves and evaluates them."""

import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

import sottovoce as sv
from bench.speed.test_ntf import LAYOUTS
from sottovoce.reference import pchip as reference


def race_pchip(
    race, knots, queries, curves=1, order="sorted", dtype="float64", layout="C", threads=1
):
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.uniform(0.5, 1.5, knots))
    at = rng.uniform(x[0], x[-1], queries)
    arrays = x, rng.normal(size=(curves, knots)).squeeze(), np.sort(at) if order == "sorted" else at
    x, y, at = (LAYOUTS[layout](array.astype(dtype)) for array in arrays)
    race(
        "pchip",
        f"{curves:,} × {knots:,} knots, {queries:,} {order} queries, {dtype}, {layout}",
        lambda: sv.pchip(x, y, at, threads=threads),
        {
            "SciPy": lambda: PchipInterpolator(x, y, axis=-1)(at),
            "reference": lambda: reference.pchip(x, y, at),
        },
        threads=threads,
    )


@pytest.mark.parametrize(("knots", "queries"), [(12, 161), (12, 10**6), (1000, 10**6)])
def test_headline(race, knots, queries):
    race_pchip(race, knots, queries)


@pytest.mark.parametrize(
    "case",
    [
        (2, 1),
        (10**6, 10**6),
        (10**5, 17),
        (101, 10**7),
        (1000, 10**6, 1, "shuffled"),
        (10**5, 10**5, 1, "shuffled"),
        (12, 161, 1000),
        (12, 161, 1000, "sorted", "float32", "Fortran"),
        (12, 161, 1, "sorted", "float32"),
        (1000, 10**6, 1, "sorted", "float32"),
        (1000, 10**6, 1, "sorted", "float64", "strided"),
        (1000, 10**6, 1, "shuffled", "float64", "C", 2),
    ],
    ids=str,
)
def test_shapes(race, case):
    race_pchip(race, *case)
