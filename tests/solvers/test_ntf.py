import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.io import audio
from sottovoce.reference import ntf as reference

TOLERANCE = {np.float32: 1e-3, np.float64: 1e-9}
precisions = pytest.mark.parametrize("dtype", TOLERANCE)
both_updates = pytest.mark.parametrize("updates", ["plain", "fast"])
# Bins, frames and rank, on both sides of every block and tile size.
SHAPES = [(1, 1, 1), (3, 2, 5), (17, 65, 2), (64, 129, 7), (129, 300, 20), (700, 21, 33)]


def spectrogram(rng, bins, frames, dtype=np.float64, channels=()):
    """Low-rank power with exponential scatter and a steep spectrum, as speech has."""
    model = rng.gamma(0.5, size=(*channels, bins, 4)) @ rng.gamma(0.5, size=(4, frames)) + 1e-3
    tilt = np.geomspace(1, 1e-4, bins)[:, None]
    return (model * tilt * rng.exponential(size=model.shape)).astype(dtype)


def assert_agree(fit, expected, dtype):
    for name in vars(expected):
        ours, theirs = getattr(fit, name), getattr(expected, name)
        slack = TOLERANCE[dtype] * (1e-3 if name == "loss" else 1e-6 * np.max(theirs))
        np.testing.assert_allclose(ours, theirs, TOLERANCE[dtype], slack, err_msg=name)


def assert_never_rises(loss):
    assert np.isfinite(loss).all()
    assert np.all(np.diff(loss) <= 1e-5 * loss[:-1] + 1e-6)


@precisions
@pytest.mark.parametrize(("bins", "frames", "rank"), SHAPES)
def test_nmf_agrees_with_the_reference(every_isa, rng, dtype, bins, frames, rank):
    power = spectrogram(rng, bins, frames, dtype)
    start = sv.is_nmf(power, rank, 0, updates="plain")
    fit = sv.is_nmf(power, rank, 10, updates="plain")
    assert fit.templates.dtype == fit.activations.dtype == dtype
    assert_agree(fit, reference.is_nmf(power, start, 10), dtype)


@pytest.mark.parametrize(("dtype", "iterations"), [(np.float32, 4), (np.float64, 25)])
def test_fast_nmf_agrees_with_the_reference(every_isa, rng, dtype, iterations):
    power = spectrogram(rng, 70, 150, dtype)
    start = sv.is_nmf(power, 5, 0)
    expected = reference.fast_is_nmf(power, start, iterations)
    assert_agree(sv.is_nmf(power, 5, iterations), expected, dtype)


@precisions
@pytest.mark.parametrize("channels", [1, 2, 5])
@pytest.mark.parametrize(("bins", "frames", "rank"), SHAPES)
def test_ntf_agrees_with_the_reference(every_isa, rng, dtype, channels, bins, frames, rank):
    powers = spectrogram(rng, bins, frames, dtype, [channels])
    speech = rng.uniform(0.1, 1, (bins, 3))
    start = sv.is_ntf(powers, speech, rank, 0)
    expected = reference.is_ntf(powers, start, 10, np.arange(3 + rank) < 3)
    assert_agree(sv.is_ntf(powers, speech, rank, 10), expected, dtype)


@pytest.mark.parametrize("seed", range(6))
def test_any_templates_and_gains_freeze_bit_for_bit(every_isa, seed):
    rng = np.random.default_rng(seed)
    powers = spectrogram(rng, 40, 140, channels=[3])
    templates, gains = rng.uniform(0.1, 1, (40, 6)), rng.uniform(0.1, 1, (3, 2, 40))
    frozen, held = rng.random(6) < seed / 5, rng.random((3, 2)) < (seed % 3) / 2
    options = {"noise_templates": templates[:, 2:], "gains": gains}
    options |= {"frozen_templates": frozen, "frozen_gains": held}
    start = sv.is_ntf(powers, templates[:, :2], iterations=0, **options)
    fit = sv.is_ntf(powers, templates[:, :2], iterations=10, **options)
    assert_agree(fit, reference.is_ntf(powers, start, 10, frozen, held), np.float64)
    assert np.array_equal(fit.templates[:, frozen], templates[:, frozen])
    assert np.array_equal(fit.gains[held], gains[held])


@both_updates
def test_nmf_learns_new_templates_beside_frozen_ones(rng, updates):
    power = spectrogram(rng, 40, 90, np.float32)
    known = rng.random((40, 2), np.float32)
    fit = sv.is_nmf(power, 6, 30, templates=known, frozen=True, updates=updates)
    assert np.array_equal(fit.templates[:, :2], known)
    assert (
        fit.loss[-1] < 0.8 * sv.is_nmf(power, iterations=30, templates=known, frozen=True).loss[-1]
    )


def test_plain_updates_agree_with_scikit_learn(rng):
    decomposition = pytest.importorskip("sklearn.decomposition")
    power = 1e4 * spectrogram(rng, 60, 80) + 1  # Above scikit-learn's absolute floor.
    start = sv.is_nmf(power, 5, 0, updates="plain")
    templates, activations, _ = decomposition.non_negative_factorization(
        power,
        start.templates.copy(),
        start.activations.copy(),
        5,
        init="custom",
        solver="mu",
        beta_loss="itakura-saito",
        max_iter=10,
        tol=0,
    )
    fit = sv.is_nmf(power, 5, 10, updates="plain")
    np.testing.assert_allclose(fit.templates, templates, rtol=1e-9)
    np.testing.assert_allclose(fit.activations, activations, rtol=1e-9)


@both_updates
@precisions
@pytest.mark.parametrize("seed", range(4))
def test_loss_never_rises_on_data_with_holes(every_isa, updates, dtype, seed):
    rng = np.random.default_rng(seed)
    bins, frames, rank = rng.integers(2, [60, 200, 12])
    powers = spectrogram(rng, bins, frames, dtype, [2])
    powers[:, rng.random(bins) < 0.2] = 0
    powers[:, :, rng.random(frames) < 0.3] = 0
    nmf = sv.is_nmf(powers[0], rank, 300, updates=updates)
    ntf = sv.is_ntf(powers, nmf.templates, rank, 100, updates=updates)
    for fit in (nmf, ntf):
        assert_never_rises(fit.loss)
        assert np.isfinite(fit.templates).all()
        assert np.isfinite(fit.activations).all()


@pytest.mark.parametrize("rank", [1, 3, 20])
def test_long_fast_fits_keep_their_factors_in_range(rng, rank):
    powers = spectrogram(rng, 30, 25, np.float32, [2])
    nmf = sv.is_nmf(powers[0], rank, 5000)
    ntf = sv.is_ntf(powers, nmf.templates, rank, 5000, updates="fast")
    for fit in (nmf, ntf):
        assert_never_rises(fit.loss)
        assert np.all(np.abs(np.log10(fit.templates.mean(axis=0))) < 1)
    assert np.all(np.abs(np.log10(ntf.gains[:, 1].mean(axis=1))) < 6)


def test_the_loss_is_that_of_the_factors_returned(rng):
    power = spectrogram(rng, 30, 100)
    for iterations in range(1, 30):  # Some of these end on an iteration that is undone.
        fit = sv.is_nmf(power, 4, iterations)
        actual = reference.divergence(power, fit.templates @ fit.activations)
        assert len(fit.loss) == iterations
        assert fit.loss[-1] == pytest.approx(actual, rel=1e-6)


def test_fast_updates_need_a_fifth_of_the_iterations_on_speech(shared):
    clips = [audio.read(path)[0] for path in sorted((shared / "data/nam").iterdir())[:8]]
    power = np.abs(sv.stft(np.concatenate(clips), 16000)) ** 2
    assert sv.is_nmf(power, 20, 40).loss[-1] < sv.is_nmf(power, 20, 200, updates="plain").loss[-1]


@both_updates
@precisions
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_level_only_scales_the_factorisation(rng, updates, dtype, scale):
    power = spectrogram(rng, 33, 50, dtype)
    power[5], power[:, 10:15] = 0, 0
    fit, scaled = (sv.is_nmf(v, 4, 8, updates=updates) for v in (power, power * dtype(scale)))
    np.testing.assert_allclose(scaled.loss, fit.loss, rtol=1e-3)
    model = fit.templates @ fit.activations
    np.testing.assert_allclose(scaled.templates @ scaled.activations / scale, model, 1e-2, 1e-9)


def test_each_channel_has_its_own_level(rng):
    powers = spectrogram(rng, 33, 50, np.float32, [2])
    speech = rng.random((33, 3))
    fit = sv.is_ntf(powers, speech, 4, 20)
    scaled = sv.is_ntf(powers * np.float32([[[1e12]], [[1e-12]]]), speech, 4, 20)
    np.testing.assert_allclose(scaled.speech_power() / 1e12, fit.speech_power(), rtol=1e-3)
    np.testing.assert_allclose(scaled.noise_power(1) * 1e12, fit.noise_power(1), rtol=1e-3)


@precisions
def test_silence_and_uncovered_bins_stay_finite(rng, dtype):
    fit = sv.is_nmf(np.zeros((20, 300), dtype), 3)
    assert np.all(fit.templates @ fit.activations < 1e-9)
    templates = rng.random((20, 3))
    templates[4], templates[:, 1] = 0, 0
    fit = sv.is_nmf(spectrogram(rng, 20, 300, dtype), templates=templates)
    assert np.isfinite(fit.templates @ fit.activations).all()
    assert np.isfinite(sv.is_ntf(np.zeros((2, 20, 30), dtype), templates).speech_power()).all()


@both_updates
def test_threads_and_layout_do_not_change_the_result(rng, updates):
    powers = spectrogram(rng, 50, 1100, np.float32, [2])
    start = sv.is_ntf(powers, rng.random((50, 3)), 4, 0)
    options = {"noise_templates": start.templates[:, 3:], "activations": start.activations}
    options |= {"gains": start.gains, "iterations": 5, "updates": updates}
    expected = sv.is_ntf(powers, start.templates[:, :3], **options)
    reversed_strides = powers[:, ::-1, ::-1].copy()[:, ::-1, ::-1]
    read_only = np.broadcast_to(powers, powers.shape)
    for threads, layout in enumerate([np.asfortranarray(powers), reversed_strides, read_only], 2):
        fit = sv.is_ntf(layout, start.templates[:, :3], threads=threads, **options)
        assert np.array_equal(fit.activations, expected.activations)
        assert np.array_equal(fit.loss, expected.loss)


def test_seeds_warm_starts_and_tolerance(rng):
    power = spectrogram(rng, 30, 60)
    whole = sv.is_nmf(power, 4, 20, updates="plain")
    half = sv.is_nmf(power, 4, 10, updates="plain")
    kept = half.templates.copy()
    rest = sv.is_nmf(
        power,
        iterations=10,
        templates=half.templates,
        activations=half.activations,
        updates="plain",
    )
    np.testing.assert_allclose(rest.templates, whole.templates, rtol=1e-9)
    assert np.array_equal(half.templates, kept)
    assert not np.allclose(sv.is_nmf(power, 4, 20, updates="plain", seed=1).loss, whole.loss)

    loss = sv.is_nmf(power, 4, 5000, tol=1e-3, updates="plain").loss
    gains = -np.diff(loss) / loss[:-1]
    assert gains[-1] <= 1e-3 < gains[:-1].min()


def test_progress_is_reported_and_can_stop_the_fit(rng):
    power = spectrogram(rng, 30, 300)
    seen = []
    fit = sv.is_nmf(power, 4, 5, threads=2, progress=lambda *report: seen.append(report))
    assert seen == list(enumerate(fit.loss, 1))
    with pytest.raises(ZeroDivisionError):
        sv.is_nmf(power, 4, threads=2, progress=lambda *_: 1 / 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_fit_that_would_take_hours(rng):
    power = spectrogram(rng, 200, 2000)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        sv.is_nmf(power, 20, 10_000_000, threads=2)


def test_the_callers_floating_point_mode_is_kept(rng):
    tiny, halves = np.float32(1e-40), []
    sv.is_nmf(spectrogram(rng, 9, 9), 2, 1, progress=lambda *_: halves.append(float(tiny / 2)))
    assert min(*halves, float(tiny / 2)) > 0


def last_loss(seed):
    return sv.is_nmf(spectrogram(np.random.default_rng(seed), 40, 400), 4, 10, threads=2).loss[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_runs_in_threads_and_in_a_forked_child():
    expected = [last_loss(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(last_loss, range(4))) == expected
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(last_loss(0)))
    child.start()
    assert results.get(timeout=60) == expected[0]
    child.join()


@pytest.mark.parametrize(
    ("power", "options", "message"),
    [
        ([[1, 2], [3, np.nan]], {}, "nan at index 1, 1"),
        ([[1, -2]], {}, "negative"),
        ([[1j]], {}, "real numbers"),
        ([1, 2], {}, r"\(bins, frames\)"),
        (np.ones((3, 0)), {}, "non-empty"),
        (np.broadcast_to(1.0, (10**5, 10**5)), {}, "limit is 2,147,483,648"),
        ([[1]], {"rank": 10**6}, "limits are 1 and 1,024"),
        ([[1]], {"rank": 2.5}, "whole number"),
        ([[1]], {"threads": 0}, "threads"),
        ([[1]], {"tol": -1}, "tol"),
        ([[1]], {"updates": "quick"}, "'fast', 'plain'"),
        ([[1]], {"templates": np.ones((2, 2))}, r"templates must be \(1, rank\)"),
        ([[1]], {"activations": np.ones((2, 2))}, "activations must be"),
        ([[1]], {"frozen": [0, 1]}, "one for each template"),
    ],
)
def test_bad_input_is_named(power, options, message):
    with pytest.raises(ValueError, match=message):
        sv.is_nmf(power, **options)


def test_channels_last_is_refused():
    with pytest.raises(ValueError, match="number of channels"):
        sv.is_ntf(np.ones((513, 100, 2)), np.ones((513, 2)))
