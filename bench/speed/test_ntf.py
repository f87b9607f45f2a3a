"""IS-NMF, IS-NTF and semi-BSS, beside scikit-learn and NumPy."""

import numpy as np
import pytest
from sklearn.decomposition import NMF

import sottovoce as sv
from sottovoce.io import audio
from sottovoce.reference import ntf as ntf_reference
from sottovoce.reference import semi_bss as semi_bss_reference

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
MINUTE = 513, 1875
LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
}


def powers(*shape, dtype="float32"):
    rng = np.random.default_rng(0)
    model = rng.gamma(1, size=(*shape[:-1], 8)) @ rng.gamma(1, size=(8, shape[-1]))
    return (model * rng.exponential(size=shape) + 1e-3).astype(dtype)


def scikit_learn(power, rank, iterations, seed=0):
    """From a random start, which is its quickest, and on speech its best."""
    options = {"solver": "mu", "beta_loss": "itakura-saito", "init": "random", "tol": 0}
    nmf = NMF(rank, max_iter=iterations, random_state=seed, **options)
    return nmf.fit_transform(power), nmf.components_


def numpy_ntf(v, start, iterations):
    """The paper's updates with BLAS products, in-place arithmetic and no loss."""
    a, w, h = (np.array(x, order="C") for x in (start.gains, start.templates, start.activations))
    k = start.speech_rank
    x, above = np.empty_like(v), np.empty_like(v)

    def weigh(speech, noise):
        np.multiply(a[:, 1, :, None], noise, out=x)
        x[0] += speech
        np.reciprocal(x, out=x)
        np.multiply(np.multiply(v, x, out=above), x, out=above)
        return above, x

    for _ in range(iterations):
        speech, noise = w[:, :k] @ h[:k], w[:, k:] @ h[k:]
        a[:, 1] *= np.sqrt(np.divide(*(np.vecdot(m, noise) for m in weigh(speech, noise))))
        sums = ((a[:, 1, :, None] * (m @ h[k:].T)).sum(0) for m in weigh(speech, noise))
        w[:, k:] *= np.sqrt(np.divide(*sums))
        weights = weigh(speech, w[:, k:] @ h[k:])
        stacked = (a[:, 1, :, None] * w[:, k:]).reshape(-1, len(h) - k)
        h[:k] *= np.sqrt(np.divide(*(w[:, :k].T @ m[0] for m in weights)))
        h[k:] *= np.sqrt(np.divide(*(stacked.T @ m.reshape(len(stacked), -1) for m in weights)))
    return h


def race_nmf(race, shape, rank, iterations, dtype="float32", layout="C", threads=1):
    power = LAYOUTS[layout](powers(*shape, dtype=dtype))
    start = sv.is_nmf(power, rank, 0, updates="plain")
    peers = {"scikit-learn": lambda: scikit_learn(power, rank, iterations)}
    if power.size * iterations < 3e7:
        peers["reference"] = lambda: ntf_reference.is_nmf(power, start, iterations)
    race(
        "is_nmf",
        f"{shape[0]} × {shape[1]}, rank {rank}, {iterations} plain iterations, {dtype}, {layout}",
        lambda: sv.is_nmf(power, rank, iterations, threads=threads, updates="plain"),
        peers,
        threads=threads,
        flops=12 * rank * power.size * iterations,
        double=dtype == "float64",
    )


def race_ntf(race, shape, rank, iterations, dtype="float32", threads=1):
    v = powers(*shape, dtype=dtype)
    speech = sv.is_nmf(v[0], rank, 2).templates
    start = sv.is_ntf(v, speech, rank, 0)
    expected = sv.is_ntf(v, speech, rank, 2).activations
    np.testing.assert_allclose(numpy_ntf(v, start, 2), expected, rtol=1e-3)
    peers = {"tuned NumPy": lambda: numpy_ntf(v, start, iterations)}
    if threads == 1 and v.size * iterations < 1e8:
        frozen = np.arange(2 * rank) < rank
        peers["reference"] = lambda: ntf_reference.is_ntf(v, start, iterations, frozen)
    race(
        "is_ntf",
        f"{' × '.join(map(str, shape))}, rank {rank} + {rank}, {iterations} iterations, {dtype}",
        lambda: sv.is_ntf(v, speech, rank, iterations, threads=threads),
        peers,
        threads=threads,
        flops=24 * rank * v[0].size * iterations,
        double=dtype == "float64",
    )


def race_semi_bss(race, shape, dtype="complex64", threads=1):
    spectra = (np.random.default_rng(0).standard_normal((2, *shape, 2)) @ [1, 1j]).astype(dtype)
    slow = threads > 1 or shape[1] > MINUTE[1]
    race(
        "semi_bss",
        f"{shape[0]} × {shape[1]}, 200 iterations, {dtype}",
        lambda: sv.semi_bss(spectra, threads=threads),
        {} if slow else {"reference": lambda: semi_bss_reference.semi_bss(spectra)},
        threads=threads,
    )


@pytest.mark.parametrize("threads", [1, 2])
def test_headline_nmf(race, threads):
    race_nmf(race, MINUTE, 20, 200, threads=threads)


@pytest.mark.parametrize("threads", [1, 2])
def test_headline_ntf(race, threads):
    race_ntf(race, (2, *MINUTE), 20, 50, threads=threads)


@pytest.mark.parametrize("threads", [1, 2])
def test_headline_semi_bss(race, threads):
    race_semi_bss(race, MINUTE, threads=threads)


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("speech", ["nam", "talkers/slt", "talkers/1998"])
def test_headline_time_to_a_fit(race, shared, speech, seed):
    """Until the divergence is that of scikit-learn's 200 iterations."""
    clips = [audio.read(path)[0] for path in audio.find([shared / "data" / speech])]
    power = np.abs(sv.stft(np.concatenate(clips)[: 60 * 16000], 16000)) ** 2
    power = np.maximum(power * (1e4 / power.mean()), 1e-6)  # Above scikit-learn's absolute floor.
    goal = ntf_reference.divergence(power, np.matmul(*scikit_learn(power, 20, 200, seed)))
    iterations = 1 + np.flatnonzero(sv.is_nmf(power, 20, 200, seed=seed).loss <= goal)[0]
    race(
        "is_nmf, to an equal fit",
        f"60 s of {speech}, seed {seed}: {iterations} iterations against 200",
        lambda: sv.is_nmf(power, 20, iterations, seed=seed),
        {"scikit-learn": lambda: scikit_learn(power, 20, 200, seed)},
    )


@pytest.mark.parametrize("scene", ["fixed0-0", "moving0-1", "restaurant0-2", "train0-0"])
def test_headline_fast_ntf(race, shared, scene):
    """Until the divergence is that of 200 plain iterations."""
    clips = [audio.read(path)[0] for path in audio.find([shared / "scenes/training"])]
    speech = sv.is_nmf(np.abs(sv.stft(np.concatenate(clips), 16000)) ** 2, 20, 30).templates
    power = np.abs(sv.stft(audio.read(shared / "scenes" / scene / "noisy.flac")[0], 16000)) ** 2
    goal = sv.is_ntf(power, speech).loss[-1]
    iterations = 1 + np.flatnonzero(sv.is_ntf(power, speech, updates="fast").loss <= goal)[0]
    race(
        "is_ntf, fast, to an equal fit",
        f"{scene}: {iterations} iterations against 200",
        lambda: sv.is_ntf(power, speech, iterations=iterations, updates="fast"),
        {"plain updates": lambda: sv.is_ntf(power, speech)},
    )


@pytest.mark.parametrize(
    ("shape", "rank", "iterations", "dtype", "layout"),
    [
        ((33, 20), 2, 200, "float32", "C"),
        ((257, 101), 7, 200, "float32", "C"),
        ((257, 101), 7, 200, "float64", "Fortran"),
        ((40, 20_001), 13, 30, "float32", "C"),
        ((2049, 301), 30, 30, "float32", "strided"),
        (MINUTE, 1, 30, "float32", "C"),
        (MINUTE, 5, 30, "float32", "Fortran"),
        (MINUTE, 20, 30, "float64", "C"),
        (MINUTE, 50, 30, "float32", "C"),
        (MINUTE, 200, 30, "float32", "C"),
        ((513, 18_750), 20, 20, "float32", "Fortran"),
    ],
)
def test_nmf(race, shape, rank, iterations, dtype, layout):
    race_nmf(race, shape, rank, iterations, dtype, layout)


@pytest.mark.parametrize(
    ("shape", "rank", "iterations", "dtype"),
    [
        ((2, 65, 31), 3, 100, "float32"),
        ((2, 513, 313), 20, 30, "float64"),
        ((5, 257, 999), 11, 20, "float32"),
        ((2, 513, 18_750), 20, 10, "float32"),
    ],
)
def test_ntf(race, shape, rank, iterations, dtype):
    race_ntf(race, shape, rank, iterations, dtype)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((33, 20), "complex64"), ((257, 301), "complex128"), ((513, 18_750), "complex64")],
)
def test_semi_bss(race, shape, dtype):
    race_semi_bss(race, shape, dtype)
