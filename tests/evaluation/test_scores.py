import math

import fast_bss_eval
import mir_eval
import numpy as np
import pystoi
import pytest
import scipy.signal
import scipy.stats

from sottovoce import evaluation as ev
from sottovoce.evaluation.intervals import estimate

RATE = 16000
NAMES = list(ev.SCORES)


def score(name, reference, estimate):
    if name == "pesq":
        pytest.importorskip("pesq")
    return ev.SCORES[name].compute(reference, estimate, RATE)


@pytest.fixture
def pair(sentence, rng):
    clean = sentence(0, 1.5) + rng.normal(0, 1e-3, 24000)
    return clean, 0.7 * clean + rng.normal(0, 0.02, len(clean))


def test_snr_counts_a_wrong_gain_and_si_sdr_does_not(pair):
    clean, noisy = pair
    assert ev.snr(clean, 0.9 * clean) == pytest.approx(20)
    assert ev.segmental_snr(clean, 0.9 * clean, RATE) == pytest.approx(20)
    assert ev.si_sdr(clean, -3 * noisy) == pytest.approx(ev.si_sdr(clean, noisy))


def test_si_sdr_agrees_with_fast_bss_eval(pair):
    clean, noisy = pair
    theirs = fast_bss_eval.sdr(clean[None], noisy[None], filter_length=1)[0]
    assert ev.si_sdr(clean, noisy) == pytest.approx(theirs, abs=1e-6)


def test_segmental_snr_limits_each_frame_and_skips_silence():
    clean = np.repeat([1.0, 1.0, 0.0, 1.0], 512)
    error = np.repeat([0.0, 100.0, 5.0, 0.1], 512)
    assert ev.segmental_snr(clean, clean + error, RATE) == pytest.approx((35 - 10 + 20) / 3)


def test_spectral_match_follows_its_definition(pair):
    options = {"window": np.hamming(320), "nperseg": 320, "boundary": None, "padded": False}
    s, y = (np.abs(scipy.signal.stft(signal, **options)[2]) for signal in pair)
    expected = -10 * np.log10(np.linalg.norm(s / np.linalg.norm(s) - y / np.linalg.norm(y)))
    assert ev.spectral_match(*pair, RATE) == pytest.approx(expected)


def test_stoi_agrees_with_pystoi(pair):
    assert ev.stoi(*pair, RATE) == pytest.approx(pystoi.stoi(*pair, RATE), abs=1e-9)


def test_pesq_agrees_with_its_library_at_any_rate(pair):
    library = pytest.importorskip("pesq")
    expected = library.pesq(RATE, *pair, "wb")
    assert ev.pesq(*pair, RATE) == pytest.approx(expected, abs=1e-6)
    upsampled = [scipy.signal.resample_poly(signal, 3, 1) for signal in pair]
    assert ev.pesq(*upsampled, 3 * RATE) == pytest.approx(expected, abs=0.1)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_bss_eval_agrees_with_mir_eval(rng):
    sources = rng.laplace(size=(8000, 2))
    estimates = sources @ [[0.2, 1], [1, 0.1]] + rng.normal(0, 0.1, sources.shape)
    theirs = mir_eval.separation.bss_eval_sources(sources.T, estimates.T)
    ours = ev.bss_eval(sources, estimates)
    np.testing.assert_allclose(ours, theirs, atol=0.01)
    assert list(ours.order) == [1, 0]
    assert ev.sdr(sources, estimates) == pytest.approx(theirs[0].mean(), abs=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_a_silent_or_empty_reference_has_no_score(name, pair):
    assert math.isnan(score(name, 0 * pair[0], pair[1]))
    assert math.isnan(score(name, np.zeros(0), np.zeros(0)))


@pytest.mark.parametrize("name", ["segmental_snr", "spectral_match", "stoi", "pesq", "sdr"])
def test_a_very_short_clip_has_no_score(name, pair):
    assert math.isnan(score(name, pair[0][2000:2200], pair[1][2000:2200]))


def test_a_click_in_a_long_silence_has_no_stoi(pair):
    click = np.pad(pair[0][2000:2200], 8000)
    assert math.isnan(ev.stoi(click, click, RATE))


@pytest.mark.parametrize("name", NAMES)
def test_a_silent_estimate_has_no_score_and_a_perfect_one_a_finite_score(name, pair):
    clean, noisy = pair
    silent, middling, perfect = (
        score(name, clean, y) for y in (0 * clean, 0.9 * clean + noisy / 9, clean)
    )
    assert math.isnan(silent)
    assert -math.inf < middling < perfect < math.inf


@pytest.mark.parametrize("name", NAMES)
def test_a_rate_may_be_a_float(name, pair):
    assert score(name, *pair) == ev.SCORES[name].compute(*pair, float(RATE))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_scores_ignore_a_common_level(name, scale, pair):
    scaled = [np.float32(scale * signal) for signal in pair]
    assert score(name, *scaled) == pytest.approx(score(name, *pair), abs=1e-3)


def test_integers_are_pcm(pair):
    clean, noisy = pair
    assert ev.snr((clean * 32768).astype(np.int16), noisy) == pytest.approx(ev.snr(*pair), abs=0.01)


def test_bad_signals_are_named(pair):
    with pytest.raises(ValueError, match="equal length"):
        ev.snr(pair[0], pair[1][:-1])
    with pytest.raises(ValueError, match="transpose"):
        ev.sdr(np.stack(pair), np.stack(pair))
    with pytest.raises(ValueError, match="estimate holds nan at index 1"):
        ev.si_sdr([1.0, 1.0], [1.0, math.nan])


@pytest.mark.parametrize("count", [2, 3, 10, 1000, 100_000])
def test_intervals_are_students(count, rng):
    values = rng.normal(3, 2, count)
    low, high = scipy.stats.t.interval(0.95, count - 1, values.mean(), scipy.stats.sem(values))
    result = estimate(np.append(values, math.nan))
    assert result == pytest.approx((values.mean(), (high - low) / 2, count, 1), rel=1e-4)
