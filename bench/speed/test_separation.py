"""The separation solvers and `separate`, beside pyroomacoustics, ssspy, nara_wpe and NumPy.

A solver's time includes projecting back and demixing. Each peer gets the layout that it prefers.
"""

from functools import partial

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from nara_wpe import wpe as nara
from pyroomacoustics import bss
from ssspy.algorithm import permutation_alignment, projection_back
from ssspy.bss.fdica import AuxLaplaceFDICA
from ssspy.bss.ilrma import GaussILRMA
from ssspy.bss.iva import AuxLaplaceIVA

import sottovoce as sv
from bench.peers import separators
from bench.speed.test_ntf import LAYOUTS
from sottovoce.cli import main
from sottovoce.evaluation import mix_sources
from sottovoce.reference import bin_order as order_reference
from sottovoce.reference import demixing as reference
from sottovoce.solvers.ica import random_factors

EIGHT_SECONDS = 513, 501
SSSPY = {"auxiva": AuxLaplaceIVA, "ilrma": partial(GaussILRMA, 2), "pham_ica": AuxLaplaceFDICA}


def mixed(channels, bins, frames, dtype="float32"):
    """Spectra as `stft` lays them out."""
    rng = np.random.default_rng(0)
    dry = rng.normal(size=(channels, frames, bins, 2)).view(complex)[..., 0]
    dry *= rng.gamma(0.5, size=(channels, frames, 1)) + 0.01
    spectra = np.einsum("csf,stf->ctf", rng.normal(size=(channels, channels, bins)), dry)
    return spectra.astype(np.result_type(dtype, np.complex64), order="C").mT


def race_solver(
    race, name, shape, iterations, dtype="float32", layout=None, threads=1, rank=2, sources=None
):
    spectra = mixed(*shape, dtype)
    sources = sources or len(spectra)
    theirs, ours = spectra.T.copy(), LAYOUTS[layout](spectra) if layout else spectra
    peers, options = {}, {"rank": rank} if name == "ilrma" else {}
    if name != "pham_ica":
        ranks = {"n_components": rank} if name == "ilrma" else {}
        peers["pyroomacoustics"] = lambda: getattr(bss, name)(theirs, sources, iterations, **ranks)
    if name == "pham_ica" or (spectra.size * iterations < 1e6 and (rank, sources) == (2, shape[0])):
        in_order = spectra.copy()
        peers["ssspy"] = lambda: SSSPY[name](record_loss=False)(in_order, n_iter=iterations)
        start = random_factors(sources, *shape[1:], rank, 0)
        arguments = {"auxiva": (sources,), "ilrma": start, "pham_ica": (sources, 3)}[name]
        peers["reference"] = lambda: getattr(reference, name)(spectra, *arguments, iterations)
    details = [" × ".join(map(str, shape)), f"{iterations} iterations", dtype, layout]
    details += [rank != 2 and f"rank {rank}", sources != shape[0] and f"{sources} sources"]
    race(
        name,
        ", ".join(filter(None, details)),
        lambda: getattr(sv, name)(ours, sources, iterations, threads, **options).apply(ours),
        peers,
        threads=threads,
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("channels", "iterations"), [(2, 50), (4, 20)])
@pytest.mark.parametrize("name", ["auxiva", "ilrma"])
def test_headline(race, name, channels, iterations, dtype):
    race_solver(race, name, (channels, *EIGHT_SECONDS), iterations, dtype)


@pytest.mark.parametrize(
    "case",
    [
        ("auxiva", (2, 17, 23), 20),
        ("auxiva", (2, *EIGHT_SECONDS), 10, "float64", "C"),
        ("auxiva", (2, *EIGHT_SECONDS), 10, "float32", "strided", 2),
        ("auxiva", (2, 513, 5003), 3, "float64"),
        ("auxiva", (3, 4097, 63), 5, "float32", "Fortran"),
        ("auxiva", (8, 257, 251), 5, "float64"),
        ("auxiva", (6, 257, 251), 10, "float32", None, 1, 2, 2),
        ("ilrma", (2, 17, 23), 20),
        ("ilrma", (2, *EIGHT_SECONDS), 10, "float64", "C", 2),
        ("ilrma", (2, 513, 5003), 3),
        ("ilrma", (3, 257, 301), 10, "float64", None, 1, 1),
        ("ilrma", (2, 257, 301), 10, "float64", None, 1, 20),
        ("ilrma", (2, 257, 301), 10, "float32", None, 1, 200),
        ("ilrma", (8, 257, 251), 5),
        ("pham_ica", (2, 17, 23), 10),
        ("pham_ica", (2, *EIGHT_SECONDS), 10),
        ("pham_ica", (4, 257, 251), 10, "float64", None, 2),
    ],
    ids=str,
)
def test_shapes(race, case):
    race_solver(race, *case)


@pytest.mark.parametrize("shape", [(2, 33, 40), (2, *EIGHT_SECONDS), (4, 257, 251)], ids=str)
@pytest.mark.parametrize("step", ["order_bins", "guided_ica", "project_back"])
def test_steps(race, step, shape):
    spectra, case = mixed(*shape), " × ".join(map(str, shape)) + ", float32"
    by_bin, guides = spectra.transpose(1, 0, 2).copy(), np.abs(spectra) ** 2
    ordering = {
        "ssspy": lambda: permutation_alignment.correlation_based_permutation_solver(by_bin.copy()),
        "reference": lambda: order_reference.order_bins(spectra),
    }
    guided = {"reference": lambda: reference.guided_ica(spectra, guides, 3, 6)}
    matrices = sv.auxiva(spectra, iterations=1).matrices
    scaling = {
        "ssspy": lambda: projection_back(matrices),
        "reference": lambda: reference.project_back(matrices, 0),
    }
    subject = {
        "order_bins": (lambda: sv.order_bins(spectra), ordering),
        "guided_ica": (lambda: sv.guided_ica(spectra, guides), guided),
        "project_back": (lambda: sv.project_back(matrices), scaling),
    }[step]
    race(step, case, *subject)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_headline_wpe(race, dtype):
    """Ten seconds at 512 and 128 samples, with nara_wpe's default taps, delay and iterations."""
    spectra = mixed(2, 257, 1251, dtype)
    theirs = spectra.transpose(1, 0, 2).copy()
    peers = {
        "nara_wpe": partial(nara.wpe, theirs),
        "nara_wpe's wpe_v8": partial(nara.wpe_v8, theirs),
    }
    race("wpe", f"2 × 257 × 1251, 10 taps, {dtype}", lambda: sv.wpe(spectra), peers)


def recording(seconds, channels):
    """Sources that swell and fade, through a quarter of a second of echoes."""
    rng = np.random.default_rng(0)
    envelopes = rng.random((channels, 8 * seconds)).repeat(2000, axis=1) ** 4
    responses = (
        rng.normal(size=(channels, 4000, channels)) * np.exp(-np.arange(4000) / 600)[:, None]
    )
    mixture = mix_sources(envelopes * rng.normal(size=envelopes.shape), responses, sensor_snr=40)[0]
    return np.float32(mixture / np.abs(mixture).max())


@pytest.mark.parametrize(("seconds", "channels"), [(1, 2), (10, 2), (8, 4), (80, 2)])
def test_separate(race, seconds, channels):
    """The peer is the method that comes nearest in quality, at 50 iterations and window 2048."""
    mixture = recording(seconds, channels)
    race(
        "separate",
        f"{seconds} s, {channels} channels",
        lambda: sv.separate(mixture, 16_000),
        {"pyroomacoustics' ILRMA": lambda: separators.ilrma(mixture, 16_000)},
    )


@pytest.mark.parametrize(("seconds", "channels"), [(10, 2), (8, 4)])
def test_separate_on_two_threads(race, seconds, channels):
    mixture = recording(seconds, channels)
    race(
        "separate, on two threads",
        f"{seconds} s, {channels} channels",
        lambda: sv.separate(mixture, 16_000, threads=2),
        {"one thread": lambda: sv.separate(mixture, 16_000)},
    )


@pytest.mark.parametrize("seconds", [3, 60])
def test_dereverberate(race, seconds):
    mixture = recording(seconds, 2)
    race("dereverberate", f"{seconds} s, 2 channels", lambda: sv.dereverberate(mixture, 16_000))


def test_separate_three_talkers(race):
    mixture = recording(10, 3)[:, :2]
    race(
        "separate", "10 s, 3 sources in 2 channels", lambda: sv.separate(mixture, 16_000, sources=3)
    )


def test_command(race, tmp_path):
    source, output = tmp_path / "mix.wav", tmp_path / "all.wav"
    soundfile.write(source, recording(8, 2), 16_000)
    arguments = ["separate", str(source), "-o", str(output), "--force", "--jobs", "1"]

    def ours():
        assert CliRunner().invoke(main, arguments).exit_code == 0

    def script():
        soundfile.write(output, separators.auxiva(*soundfile.read(source), iterations=20), 16_000)

    race("sottovoce separate", "8 s, 2 channels, after start-up", ours, {"pyroomacoustics": script})
