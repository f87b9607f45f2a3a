"""Other libraries' diagonal GMMs. Each runs EM from a given start, and returns its means."""

import ctypes
import os
import subprocess
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from bench.quality.places import WORK

# -ffast-math's freedoms, without its habit of changing the whole process's floating-point mode.
FLAGS = "-O3 -march=native -fopenmp -fassociative-math -freciprocal-math -fno-signed-zeros"
FLAGS += " -fno-trapping-math -fno-math-errno -shared -fPIC"


class _GivenStart(GaussianMixture):
    """Skips the start that scikit-learn would make and then throw away."""

    def _initialize_parameters(self, X, random_state, **options):
        self.weights_, self.means_ = self.weights_init, self.means_init
        self.precisions_cholesky_ = np.sqrt(self.precisions_init)


def scikit_learn(points, weights, means, variances, iterations):
    start = {"weights_init": weights, "means_init": means, "precisions_init": 1 / variances}
    model = _GivenStart(len(means), covariance_type="diag", max_iter=iterations, tol=0, **start)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(points).means_


@cache
def armadillo_library():
    """Compiles the wrapper on first use. It needs a C++ compiler and Armadillo's headers."""
    source, library = Path(__file__).with_name("armadillo_gmm.cpp"), WORK / "armadillo_gmm.so"
    if not library.exists() or library.stat().st_mtime < source.stat().st_mtime:
        WORK.mkdir(parents=True, exist_ok=True)
        compiler = os.environ.get("CXX", "c++")
        subprocess.run([compiler, *FLAGS.split(), source, "-o", library], check=True)
    return ctypes.CDLL(library)


def armadillo(points, weights, means, variances, iterations):
    arrays = [np.ascontiguousarray(points), weights.copy(), means.copy(), variances.copy()]
    arrays.append(np.array([*points.shape, len(means), iterations], np.intc))
    fit = armadillo_library()[f"fit_{points.dtype}"]
    fit.restype = ctypes.c_bool
    assert fit(*(array.ctypes.data_as(ctypes.c_void_p) for array in arrays))
    return arrays[2]
