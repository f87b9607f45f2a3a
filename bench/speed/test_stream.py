"""The causal denoiser, through C and through Python, against SpeexDSP with its preprocessor."""

import copy

import numpy as np
import pytest
import soxr

import sottovoce as sv
from bench.peers.denoisers import speex
from bench.speed import through_c
from sottovoce.evaluation import synthetic

SPEEX = "SpeexDSP"


def scene(rate, seconds=8):
    noisy = soxr.resample(synthetic.scene(seconds).noisy, synthetic.RATE, rate)
    return np.ascontiguousarray(noisy.T / abs(noisy).max() / 2, np.float32)


def race_through_c(race, rate, preset):
    channels = scene(rate)
    run = through_c.stream(False, rate, preset, channels)
    times = np.zeros((5, channels.shape[1] // (sv.Denoiser(rate, preset=preset).latency // 2)))
    for row in times:
        run(row.ctypes)
    hops = 1e6 * times.min(axis=0)  # Each hop's best of five, which leaves out interrupts.
    case = f"{preset}, 8 s at {rate // 1000} kHz; "
    case += f"mean hop {hops.mean():.1f} µs, slowest {hops.max():.1f} µs"
    race("Denoiser in C", case, run, {SPEEX: lambda: speex(*channels, rate, preprocess=True)})


def test_headline_through_c(race):
    race_through_c(race, 16_000, "default")


@pytest.mark.parametrize(
    ("rate", "preset"),
    [(8_000, "default"), (48_000, "default"), (16_000, "low-latency"), (16_000, "small")],
)
def test_other_settings_through_c(race, rate, preset):
    race_through_c(race, rate, preset)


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


@pytest.mark.parametrize("method", ["auto", "stream"])
@pytest.mark.parametrize("references", [2, 4])
def test_more_references(race, references, method):
    body, air = scene(16_000)
    many = np.stack([np.roll(air, 999 * lag) for lag in range(references)], axis=1)
    race(
        "denoise, with more references",
        f"8 s, {references} references, {method}",
        lambda: sv.denoise(body, many, 16_000, method=method),
        {"one reference": lambda: sv.denoise(body, air, 16_000, method=method)},
    )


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
        "Denoiser, after faults",
        f"8 s, after ten minutes of input times {fault}",
        lambda: worn.process(body, air),
        peers,
    )
