"""What `denoise` promises around every method: types, levels, lengths, alignment and blocks."""

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.denoising import blocks
from sottovoce.denoising.alignment import Alignment, align
from sottovoce.denoising.settings import METHODS
from sottovoce.evaluation import snr, synthetic
from sottovoce.io import audio
from sottovoce.tape import Tape

RATE = synthetic.RATE
every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def short():
    """The body and air channels of two seconds, as float32."""
    noisy = synthetic.scene(2).noisy
    return (0.9 * noisy / np.abs(noisy).max(axis=0)).astype(np.float32).T


@pytest.fixture(scope="module")
def minute():
    return synthetic.scene(60, seed=1)


@pytest.fixture(params=["fixed-10-1", "moving0-2", "city5-0", "voiced-real5-1"])
def recorded(request, shared):
    folder = shared / "scenes" / request.param
    return *audio.read(folder / "noisy.flac")[0].T, audio.read(folder / "clean.flac")[0]


@every_method
@pytest.mark.parametrize(("body_gain", "air_gain"), [(1e-6, 1e6), (1e6, 1e-6), (1, -1)])
def test_levels_only_scale_the_output(short, method, body_gain, air_gain):
    body, air = short
    scaled = sv.denoise(body * body_gain, air * air_gain, RATE, method=method) / body_gain
    assert snr(sv.denoise(body, air, RATE, method=method), scaled) > 50


@every_method
@pytest.mark.parametrize("length", [0, 1, 2, 100, 1023, 1024, 1025, 7001])
def test_short_input_keeps_its_length(short, method, length):
    speech = sv.denoise(*short[:, :length], RATE, method=method)
    assert speech.shape == (length,)
    assert np.isfinite(speech).all()


@every_method
def test_silence_stays_silent_and_hurts_nothing_else(short, method):
    assert not sv.denoise(np.zeros(9000), np.zeros(9000), RATE, method=method).any()
    gapped = np.insert(short, [RATE] * RATE, 0, axis=1)
    speech = sv.denoise(*gapped, RATE, method=method)
    assert np.abs(speech[RATE + 2000 : 2 * RATE - 2000]).max() < 1e-6
    assert 0.1 < speech.std() / gapped[0].std() < 1


@pytest.mark.parametrize("method", ["auto", "semi-bss", "ntf"])
class TestMethodsThatFitTheReference:
    @pytest.mark.parametrize("air", [np.zeros(2 * RATE), np.full(100, 0.3), []])
    def test_a_dead_air_channel_passes_the_body_through(self, short, method, air):
        assert np.array_equal(sv.denoise(short[0], air, RATE, method=method), short[0])

    @pytest.mark.parametrize("gain", [1, -0.01])
    def test_identical_channels_are_named(self, short, method, gain):
        with pytest.raises(ValueError, match="channels are identical"):
            sv.denoise(short[0], gain * short[0], RATE, method=method)


def test_every_kind_of_array_is_accepted_and_left_alone(short):
    pcm = np.round(short * 32767).astype(np.int16)
    expected = sv.denoise(*(pcm / 32768), RATE)
    interleaved = np.ascontiguousarray(pcm.T / 32768)
    interleaved.flags.writeable = False
    for body, air, dtype in [
        (*pcm, np.float32),
        (*(pcm.astype(np.int32) << 16), np.float64),
        (*(pcm / np.float32(32768)), np.float32),
        (*interleaved.T, np.float64),
        (interleaved[:, :1], interleaved[:, 1:].astype(">f4"), np.float64),
        (*interleaved.T.tolist(), np.float64),
    ]:
        before = np.copy(body), np.copy(air)
        speech = sv.denoise(body, air, RATE)
        assert speech.dtype == dtype
        assert snr(expected, speech) > 60
        assert all(map(np.array_equal, before, (body, air)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"body": [0, 0, np.nan, np.inf]}, "body holds nan at index 2"),
        ({"air": [0, -np.inf]}, "air holds -inf at index 1"),
        ({"body": np.zeros((2, 5000))}, r"\(channels, samples\), pass its transpose"),
        ({"body": np.zeros((5000, 2))}, "must be one channel"),
        ({"body": "take.wav"}, "must hold real numbers"),
        ({"rate": 16}, "sample rate"),
        ({"method": "NTF"}, "'ntf'"),
        ({"model": "me.svm"}, "SpeechModel.load"),
        ({"max_attenuation": -6}, "zero or more"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        sv.denoise(**{"body": [0.0], "air": [0.0], "rate": RATE} | arguments)


@every_method
def test_attenuation_is_limited(short, method):
    body, air = short
    assert np.array_equal(sv.denoise(body, air, RATE, method=method, max_attenuation=0), body)
    removed = body - sv.denoise(body, air, RATE, method=method)
    limited = sv.denoise(body, air, RATE, method=method, max_attenuation=20)
    np.testing.assert_allclose(body - limited, 0.9 * removed, atol=1e-6)


@pytest.mark.parametrize("delay", [-8000, -333, 50, 8000])
def test_a_delay_costs_under_1_db(recorded, delay):
    body, air, clean = recorded
    moved = np.pad(air, (delay, 0)) if delay > 0 else -air[-delay:]
    # An early air channel has missed the start, and so the cause of the next 0.25 s of echoes.
    heard = slice(RATE // 4 - delay if delay < 0 else 0, None)
    aligned = snr(clean[heard], sv.denoise(body, air, RATE)[heard])
    assert snr(clean[heard], sv.denoise(body, moved, RATE)[heard]) > aligned - 1


@pytest.mark.parametrize("delay", [-8000, 8000])
def test_what_an_offset_air_channel_missed_is_no_burst_of_noise(recorded, delay):
    body, air, clean = recorded
    missed = slice(None, -delay) if delay < 0 else slice(-delay, None)
    moved = np.pad(air, 8000)[8000 - delay :][: len(air)]
    error = sv.denoise(body, moved, RATE) - clean
    assert error[missed].std() < 0.9 * (body - clean)[missed].std()


@pytest.mark.parametrize(("air_rate", "ppm"), [(8000, 100), (44100, -100), (96000, 20)])
def test_another_recorders_rate_and_clock_cost_under_1_db(recorded, air_rate, ppm):
    body, air, clean = recorded
    other = audio.resample(np.pad(air, (3000, 500)), RATE, air_rate * (1 + ppm / 1e6))
    locked = audio.resample(air, RATE, air_rate)  # At 8 kHz, half of the band is gone anyway.
    aligned = snr(clean, sv.denoise(body, locked, RATE, air_rate=air_rate))
    assert snr(clean, sv.denoise(body, other, RATE, air_rate=air_rate)) > aligned - 1


@pytest.mark.parametrize("rate", [11025, 16000, 22050])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_channels_in_step_are_left_as_they_are(rate, seed):
    body, air = audio.resample(synthetic.scene(4, seed=seed).noisy, RATE, rate).T
    assert align(body, Tape([air]), 0, rate, Alignment()) == Alignment()


def test_an_offset_survives_the_correction_of_drift(short):
    body, air = short[0], audio.resample(short[1], 1, 1.0001)
    assert snr(sv.denoise(body, air, RATE), sv.denoise(body, air + 5, RATE)) > 40


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 96000])
def test_the_delay_is_found_at_any_rate(minute, rate):
    body, air, clean = audio.resample(np.c_[minute.noisy, minute.clean][: 4 * RATE], RATE, rate).T
    late = np.pad(air, (rate // 2, 0))
    assert snr(clean, sv.denoise(body, late, rate)) > snr(clean, sv.denoise(body, air, rate)) - 1


def test_a_delay_that_grows_past_the_search_range_is_followed(minute):
    """Drift does this in an hour or two; here the recorder repeats 0.4 s twice."""
    (body, air), clean = minute.noisy.T, minute.clean
    late = np.insert(air, np.repeat([0, 20 * RATE, 40 * RATE], 6400), 0)
    end = slice(48 * RATE, None)
    aligned = snr(clean[end], sv.denoise(body, air, RATE)[end])
    assert snr(clean[end], sv.denoise(body, late, RATE)[end]) > aligned - 1


def test_blocks_leave_no_seam(minute):
    error = sv.denoise(*minute.noisy.T, RATE) - minute.clean
    hop = round((blocks.BLOCK_SECONDS - blocks.OVERLAP_SECONDS) * RATE)
    joins = np.arange(1, 5)[:, None] * hop + np.arange(round(blocks.OVERLAP_SECONDS * RATE) + 1)
    assert np.abs(np.diff(error[joins])).max() < np.abs(np.diff(np.delete(error, joins))).max()
    assert error[joins].std() < 1.4 * error.std()


@pytest.mark.parametrize("seconds", [17.99, 18, 18.01, 29.5, 29.51, 50])
def test_blocks_tile_the_recording_exactly(rng, seconds):
    body, air = rng.standard_normal((2, round(seconds * 4000)))
    tapes = (Tape(np.array_split(signal, 37)) for signal in (body, air))
    pieces = blocks.in_blocks(
        lambda block: blocks.Result(block.primary.copy()), *tapes, 4000, threads=2
    )
    np.testing.assert_allclose(np.concatenate(list(pieces)), body, atol=1e-6)


def test_threads_do_not_change_the_result(minute):
    body, air = minute.noisy[: 30 * RATE].T
    assert np.array_equal(sv.denoise(body, air, RATE, threads=3), sv.denoise(body, air, RATE))
