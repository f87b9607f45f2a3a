"""The causal denoiser, through C and through Python, against SpeexDSP."""

import copy
import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soxr

import sottovoce as sv
from bench.peers.denoisers import speex
from sottovoce.denoising.stream import PRESETS
from sottovoce.evaluation import synthetic

ROOT = Path(__file__).parents[2]
SPEEX = "SpeexDSP canceller and preprocessor"


def scene(rate, seconds=8):
    noisy = soxr.resample(synthetic.scene(seconds).noisy, synthetic.RATE, rate)
    return np.ascontiguousarray(noisy.T / abs(noisy).max() / 2, np.float32)


@pytest.fixture(scope="module")
def through_c():
    """Builds the C library for AVX2, and returns a function that prepares a run of it."""
    build = ROOT / "build/bench-stream"
    options = "-DSOTTOVOCE_ISA=avx2", "-DCMAKE_BUILD_TYPE=Release"
    sources = Path(__file__).with_name("stream_hops.c"), build / "cpp/libsottovoce.a"
    for command in (
        ["cmake", "-S", ROOT, "-B", build, *options],
        ["cmake", "--build", build],
        [
            "cc",
            "-O2",
            "-shared",
            "-fPIC",
            f"-I{ROOT}/cpp/include",
            *sources,
            "-lm",
            "-o",
            build / "hops.so",
        ],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    library = ctypes.CDLL(build / "hops.so")

    def prepare(rate, preset, channels):
        body, air = (channels * 32767).astype(np.int16)
        pointers = [array.ctypes for array in (body, air, np.empty_like(body))]
        return lambda seconds=None: library.run(
            rate, PRESETS.index(preset), *pointers, len(body), seconds
        )

    return prepare


def race_through_c(race, through_c, rate, preset):
    channels = scene(rate)
    run = through_c(rate, preset, channels)
    times = np.zeros((5, channels.shape[1] // (sv.Denoiser(rate, preset=preset).latency // 2)))
    for row in times:
        run(row.ctypes)
    hops = 1e6 * times.min(axis=0)  # Each hop's best of five, which leaves out interrupts.
    case = f"{preset}, 8 s at {rate // 1000} kHz; "
    case += f"mean hop {hops.mean():.1f} µs, slowest {hops.max():.1f} µs"
    race("stream through C", case, run, {SPEEX: lambda: speex(*channels, rate, preprocess=True)})


def test_headline_through_c(race, through_c):
    race_through_c(race, through_c, 16_000, "default")


@pytest.mark.parametrize(
    ("rate", "preset"),
    [(8_000, "default"), (48_000, "default"), (16_000, "low-latency"), (16_000, "small")],
)
def test_other_settings_through_c(race, through_c, rate, preset):
    race_through_c(race, through_c, rate, preset)


@pytest.mark.parametrize(("seconds", "block"), [(1, 160), (8, 160), (8, 4096), (80, 80 * 16_000)])
def test_denoiser(race, seconds, block):
    channels = np.tile(scene(16_000), 10)[:, : seconds * 16_000]
    blocks = [tuple(channels[:, i : i + block]) for i in range(0, channels.shape[1], block)]

    def ours():
        denoiser = sv.Denoiser(16_000)
        for body, air in blocks:
            denoiser.process(body, air)

    peers = {SPEEX: lambda: speex(*channels, 16_000, preprocess=True)}
    race("Denoiser", f"{seconds} s at 16 kHz in blocks of {block}", ours, peers)


@pytest.mark.parametrize("fault", [0, 1e-40, np.nan], ids=["silence", "denormals", "NaN"])
def test_faults_leave_it_as_fast(race, fault):
    body, air = scene(16_000)
    fresh = sv.Denoiser(16_000)
    fresh.process(body, air)
    worn = copy.copy(fresh)
    for _ in range(25):
        for channels in (fault * body, air), (body, fault * air), (fault * body, fault * air):
            worn.process(*channels)
    peers = {"before them": lambda: fresh.process(body, air)}
    race(
        "Denoiser",
        f"8 s, after ten minutes of input times {fault}",
        lambda: worn.process(body, air),
        peers,
    )
