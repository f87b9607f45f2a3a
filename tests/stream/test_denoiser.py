import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal

import sottovoce as sv
from sottovoce.denoising.stream import PRESETS, stream
from sottovoce.evaluation import snr

RATE = 16_000


@pytest.mark.parametrize("preset", PRESETS)
def test_any_blocks_give_the_same_samples(scene, model, rng, preset):
    body, air, _ = scene[:, :20_000]
    whole = sv.Denoiser(RATE, model, preset=preset).process(body, air)
    cuts = np.sort(np.r_[rng.integers(len(body), size=200), 0, 5000:5300])
    denoiser = sv.Denoiser(RATE, model, preset=preset)
    blocks = map(denoiser.process, np.split(body, cuts), np.split(air, cuts))
    assert_array_equal(np.concatenate(list(blocks)), whole)


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100, 48_000])
@pytest.mark.parametrize(
    ("preset", "limit"), [("default", 0.016), ("low-latency", 0.008), ("small", 0.016)]
)
def test_latency_is_as_stated_and_no_output_depends_on_later_input(scene, rng, rate, preset, limit):
    body, air, clean = soxr.resample(scene[:, :48_000].T, RATE, rate).T
    denoiser = sv.Denoiser(rate, preset=preset)
    out = denoiser.process(body, air)
    correlation = np.fft.irfft(np.fft.rfft(out) * np.fft.rfft(clean).conj())
    assert correlation.argmax() == denoiser.latency <= limit * rate
    assert snr(clean[rate : -denoiser.latency], out[rate + denoiser.latency :]) > 12

    for cut in rng.integers(rate // 4, rate // 2, size=3):
        changed = [
            np.r_[channel[:cut], rng.standard_normal(2000)].astype("f4") for channel in (body, air)
        ]
        other = sv.Denoiser(rate, preset=preset).process(*changed)
        assert_array_equal(other[:cut], out[:cut])
        assert (other[cut:] != out[cut : len(other)]).any()


@pytest.mark.parametrize("length", [0, 1, 255, 256, 257, 20_001])
def test_the_stream_method_is_the_denoiser_aligned(scene, length):
    body, air, _ = scene[:, :length]
    denoiser = sv.Denoiser(RATE)
    out = np.concatenate([denoiser.process(body, air), denoiser.flush()])
    assert len(out) == length + denoiser.latency
    assert_array_equal(stream(body, air, RATE), out[denoiser.latency :])
    assert_allclose(
        sv.denoise(body, air, RATE, method="stream"), out[denoiser.latency :], atol=1e-4
    )


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_a_copy_continues_from_the_same_sample(scene, model, clone):
    denoiser = sv.Denoiser(RATE, model, max_attenuation=12)
    denoiser.process(*scene[:2, :10_001])
    twin = clone(denoiser)
    assert_array_equal(twin.process(*scene[:2, 10_001:]), denoiser.process(*scene[:2, 10_001:]))


def test_threads_may_share_a_denoiser(scene):
    alone, shared = sv.Denoiser(RATE), sv.Denoiser(RATE)
    block = scene[:2, :3001]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: shared.process(*block), range(20)))
    for _ in range(20):
        alone.process(*block)
    assert_array_equal(shared.flush(), alone.flush())


def test_reset_starts_cold_and_a_restored_state_starts_warm(scene):
    body, air, clean = scene
    denoiser = sv.Denoiser(RATE)
    cold = denoiser.process(body, air)
    state = denoiser.save_state()
    denoiser.reset()
    assert_array_equal(denoiser.process(body, air), cold)

    denoiser = sv.Denoiser(RATE)
    denoiser.restore_state(state)
    warm = denoiser.process(body, air)
    start = slice(denoiser.latency, denoiser.latency + RATE // 2)
    assert snr(clean[: RATE // 2], warm[start]) > snr(clean[: RATE // 2], cold[start]) + 6


def test_a_bad_state_is_refused_by_name():
    state = sv.Denoiser(RATE).save_state()
    with pytest.raises(ValueError, match="truncated or corrupt"):
        sv.Denoiser(RATE).restore_state(state[:-1])
    with pytest.raises(ValueError, match="another rate, preset"):
        sv.Denoiser(RATE, preset="small").restore_state(state)


def test_frozen_it_goes_on_denoising_but_does_not_learn(scene):
    body, air, clean = scene
    denoiser = sv.Denoiser(RATE)
    denoiser.process(body, air)
    denoiser.flush()
    denoiser.frozen = True

    def score(air):
        return snr(clean, np.r_[denoiser.process(body, air), denoiser.flush()][denoiser.latency :])

    before = score(air)
    assert before > 15
    assert score(-air) < before - 8
    assert score(air) == pytest.approx(before, abs=0.3)


@pytest.mark.parametrize("decibels", [3, 10, 20])
def test_attenuation_is_limited(scene, decibels):
    body, air, clean = scene
    noise = body - clean
    out = sv.Denoiser(RATE, max_attenuation=decibels).process(noise, air)
    assert 20 * np.log10(noise[-RATE:].std() / out[-RATE:].std()) == pytest.approx(
        decibels, abs=0.5
    )


def test_no_attenuation_is_the_identity(scene):
    denoiser = sv.Denoiser(RATE, max_attenuation=0)
    assert_array_equal(
        np.r_[denoiser.process(*scene[:2]), denoiser.flush()][denoiser.latency :], scene[0]
    )


def test_bypass_fades_to_the_body_channel_and_back(scene):
    body, air, _ = scene[:, : 3 * RATE]
    denoiser = sv.Denoiser(RATE)
    wet, dry = sv.Denoiser(RATE).process(body, air), np.roll(body, denoiser.latency)
    seconds = []
    for second in range(3):
        denoiser.bypass = second == 1
        seconds.append(denoiser.process(*scene[:2, second * RATE : (second + 1) * RATE]))
    out = np.concatenate(seconds)
    assert_array_equal(out[RATE + 1000 : 2 * RATE], dry[RATE + 1000 : 2 * RATE])
    assert_array_equal(out[-RATE + 1000 :], wet[-RATE + 1000 :])
    (clear,) = np.nonzero(abs(dry - wet) > 1e-3)
    share = (out - wet)[clear] / (dry - wet)[clear]
    assert abs(np.diff(share) / np.diff(clear)).max() < 0.003


@pytest.mark.parametrize("rate", [8_000, 48_000])
def test_a_model_serves_at_other_rates(scene, model, rate):
    body, air, clean = soxr.resample(scene.T, RATE, rate).T
    expected = snr(scene[2], stream(*scene[:2], RATE, model))
    assert snr(clean, stream(body, air, rate, model)) == pytest.approx(expected, abs=1.5)


def test_a_model_is_accepted_and_changes_nothing(scene, model):
    assert_array_equal(stream(*scene[:2], RATE, model), stream(*scene[:2], RATE))


def test_array_types_and_layouts(scene):
    pcm = (scene[:2, :8000].T * 32768).astype(np.int16, order="C")
    single = (pcm / 32768).astype(np.float32)
    expected = sv.Denoiser(RATE).process(*single.T)
    assert expected.dtype == np.float32
    for frames in pcm, pcm.astype(np.int32) << 16, single.astype(">f4"), single[:, :, None]:
        assert_array_equal(sv.Denoiser(RATE).process(frames[:, 0], frames[:, 1]), expected)
    from_lists = sv.Denoiser(RATE).process(*single.T.tolist())
    assert from_lists.dtype == np.float64
    assert_array_equal(from_lists, expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sv.Denoiser(100), "sample rate"),
        (lambda: sv.Denoiser(RATE, preset="tiny"), "'small'"),
        (lambda: sv.Denoiser(RATE, "me.svm"), "SpeechModel.load"),
        (lambda: sv.Denoiser(RATE, max_attenuation=-3), "zero or more"),
        (lambda: sv.Denoiser(RATE).process(np.ones(3), np.ones(4)), "one length"),
        (lambda: sv.Denoiser(RATE).process(np.ones((9, 2)), np.ones(9)), "one channel"),
        (lambda: sv.Denoiser(RATE).process(np.ones((2, 999)), np.ones(999)), "transpose"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
