"""A natural voice from both sensors, for whole recordings and as a stream."""

import copy

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce._native import native
from sottovoce.evaluation import si_sdr, snr
from sottovoce.io import audio
from sottovoce.reference import enhancer as reference
from sottovoce.simulation.shapes import stereo
from sottovoce.simulation.take import Take
from tests.worn import RATE, crowd, disturbance, gain, kept, wearer

SENSORS = ["throat", "bone", "in-ear", "vibration"]
TIME = np.arange(6 * RATE) / RATE


def streamed(body, air, rate, **options):
    return sv.Enhancer(rate, **options).whole(body, air)


@pytest.fixture(params=[sv.enhance, streamed], ids=["whole", "stream"])
def enhance(request):
    return request.param


@pytest.fixture(scope="module")
def take():
    return wearer(0).plus(crowd(0), 15, 0)


def level(signal):
    return 10 * np.log10(np.mean(signal**2) + 1e-30)


def envelope(signal):
    return np.sqrt(np.mean(signal[: len(signal) // 800 * 800].reshape(-1, 800) ** 2, axis=1))


@pytest.mark.parametrize(("talkers", "air_snr"), [(6, -5), (1, 0)])
def test_other_talkers_are_lowered(enhance, talkers, air_snr):
    gains = []
    for seed, sensor in enumerate(SENSORS):
        take = wearer(seed, sensor=sensor).plus(crowd(seed, talkers=talkers), air_snr + 15, air_snr)
        gains.append(gain(take, enhance(*take.noisy.T, RATE), channel=1))
    assert min(gains) > 3
    assert np.mean(gains) > 6


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_voice_in_quiet_comes_back(enhance, sensor):
    take = wearer(1, sensor=sensor).plus(crowd(1), 45, 30)
    assert snr(take.voice[:, 1], enhance(*take.noisy.T, RATE)) > 22


def test_a_bystander_is_lowered_by_20_db_while_the_wearer_is_silent(enhance):
    lowered = []
    for seed, sensor in enumerate(SENSORS):
        voice = wearer(seed, sensor=sensor).voice * (TIME < 3)[:, None]
        take = Take.of(voice).plus(crowd(seed, talkers=1), 15, 0)
        output = enhance(*take.noisy.T, RATE)
        lowered.append(level(take.noisy[TIME > 3.3, 1]) - level(output[TIME > 3.3]))
    assert np.mean(lowered) > 20


@pytest.mark.parametrize("cause", ["murmur", "wind", "dead", "hiss"])
def test_the_body_channel_stands_in_for_an_air_channel_with_no_voice(enhance, cause):
    take = wearer(2, murmur=cause == "murmur").plus(crowd(2), 15, -30 if cause == "murmur" else 10)
    body, air = take.noisy.T
    air = {
        "murmur": air,
        "wind": air + 100 * disturbance("wind", 2),
        "dead": 0 * air,
        "hiss": 1e-4 * disturbance("hiss", 2),
    }[cause]
    voice, output = take.voice[8000:, 0], enhance(body, air, RATE)[8000:]
    spectra = np.abs(sv.stft(stereo([voice, output]), RATE)[:, 6:64]) ** 0.5
    assert np.corrcoef(*spectra.reshape(2, -1))[0, 1] > 0.6
    voice, output = envelope(voice), envelope(output)
    assert np.quantile((output / voice)[voice > 0.7], 0.1) > 0.15


def test_the_voice_goes_on_at_its_level_when_the_air_microphone_dies(enhance):
    take = wearer(3).plus(crowd(3), 30, 20)
    output = enhance(take.noisy[:, 0], 0.01 * take.noisy[:, 1] * (TIME < 3), RATE)
    assert level(output[TIME > 3.3]) == pytest.approx(
        level(0.01 * take.voice[TIME > 3.3, 1]), abs=6
    )


def test_a_dead_body_sensor_loses_no_voice(enhance):
    take = wearer(0).plus(crowd(0), 35, 20)
    with pytest.warns(sv.PassedThroughWarning, match="body channel is silent"):
        assert snr(take.noisy[:, 1], enhance(0 * TIME, take.noisy[:, 1], RATE)) >= 100
    assert kept(take.voice[:, 1], enhance(disturbance("hiss", 0), take.noisy[:, 1], RATE)) > -2


@pytest.mark.parametrize(("body_gain", "air_gain"), [(1e-6, 1e6), (1e6, 1e-6), (-1, 1)])
def test_levels_only_scale_the_output(enhance, take, body_gain, air_gain):
    body, air = take.noisy.T
    scaled = enhance(body * body_gain, air * air_gain, RATE) / air_gain
    assert snr(enhance(body, air, RATE), scaled) > 40


@pytest.mark.parametrize("length", [0, 1, 100, 1025, 7001])
def test_short_input_keeps_its_length(enhance, take, length):
    output = enhance(*take.noisy[:length].T.astype("f4"), RATE)
    assert (output.shape, output.dtype) == ((length,), np.float32)
    assert np.isfinite(output).all()


def test_silence_stays_silent(enhance):
    assert not enhance(np.zeros(9000), np.zeros(9000), RATE).any()


def test_attenuation_is_limited(enhance, take):
    body, air = take.noisy.T.astype("f4")
    assert np.array_equal(enhance(body, air, RATE, max_attenuation=0), air)
    removed = air - enhance(body, air, RATE)
    limited = enhance(body, air, RATE, max_attenuation=20)
    np.testing.assert_allclose(air - limited, 0.9 * removed, atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_other_rates(enhance, take, rate):
    body, air, voice = audio.resample(np.c_[take.noisy, take.voice[:, 1]], RATE, rate).T
    expected = snr(take.voice[:, 1], enhance(*take.noisy.T, RATE))
    assert snr(voice, enhance(body, air, rate)) > expected - 1.5


def test_the_band_above_8_khz_is_kept_in_speech_and_lowered_in_pauses(enhance, rng):
    body, air = audio.resample(wearer(0).voice * (TIME < 4)[:, None], RATE, 48000).T
    carrier = np.cos(2 * np.pi * np.arange(len(air)) / 3)  # It mirrors the voice about 16 kHz.
    hiss = 0.003 * rng.standard_normal((2, len(air)))
    air = air + 0.1 * air * carrier + hiss[1]
    output = enhance(body + hiss[0], air, 48000)
    before, after = np.sum(np.abs(sv.stft(stereo([air, output]), 48000)[:, 800:]) ** 2, axis=1)
    assert after[:120].sum() > 0.2 * before[:120].sum()
    assert after[140:].sum() < before[140:].sum()


def test_the_output_goes_with_the_air_channel(take):
    expected = snr(take.voice[:, 1], sv.enhance(*take.noisy.T, RATE))
    air, voice = (
        audio.resample(np.pad(x[:, 1], (5000, 0)), RATE, 48000) for x in (take.noisy, take.voice)
    )
    output = sv.enhance(take.noisy[:, 0], air, RATE, air_rate=48000)
    assert len(output) == len(air)
    assert snr(voice, output) > expected - 1.5


def test_bad_input_is_named(take):
    body, air = take.noisy.T
    with pytest.raises(ValueError, match="channels are identical"):
        sv.enhance(air, air, RATE)
    with pytest.raises(ValueError, match="air holds nan at index 3"):
        sv.enhance(body, np.where(np.arange(len(air)) == 3, np.nan, air), RATE)
    with pytest.raises(ValueError, match="one channel"):
        sv.enhance(body, take.noisy, RATE)


def test_a_stream_passes_identical_channels_and_recovers_from_missing_samples(take):
    body, air = take.noisy.T
    with pytest.warns(RuntimeWarning, match="identical"):
        assert snr(air, streamed(air, air, RATE)) >= 100
    damaged = np.where(np.abs(TIME - 1.5) < 0.3, np.nan, take.noisy.T)
    output = streamed(*damaged, RATE)
    assert np.isfinite(output).all()
    assert gain(take, output, TIME > 3, 1) > gain(take, streamed(body, air, RATE), TIME > 3, 1) - 1


@pytest.mark.parametrize("preset", ["default", "low-latency", "small"])
def test_a_stream_gives_the_same_samples_in_any_blocks(take, rng, preset):
    body, air = take.noisy[:30000].T
    stream = sv.Enhancer(RATE, preset=preset)
    twin, cuts = copy.deepcopy(stream), np.sort(rng.integers(len(body), size=99))
    blocks = np.concatenate(list(map(stream.process, np.split(body, cuts), np.split(air, cuts))))
    assert np.array_equal(blocks, twin.process(body, air))
    assert stream.latency <= 0.02 * RATE
    assert snr(take.voice[: 30000 - stream.latency, 1], blocks[stream.latency :]) > 4
    assert 0 <= stream.voice <= 1


def test_a_stream_takes_a_slow_body_sensor_and_a_known_delay(take):
    body, air = take.drifting(800).noisy.T
    output = streamed(audio.resample(body, RATE, 3200), air, RATE, body_rate=3200, air_delay=0.05)
    assert gain(take.drifting(800), output, channel=1) > 4


@pytest.mark.parametrize("options", [{"references": 2}, {"voice_in_air": False}])
def test_a_stream_needs_one_air_microphone_that_hears_the_wearer(options):
    with pytest.raises(ValueError, match="An enhancer takes one"):
        sv.Enhancer(RATE, **options)


def test_the_projection_matches_numpys(take):
    spectra = sv.stft(take.noisy[: 2 * RATE], RATE, window=512).mT[..., :256] / 16
    expected = reference.project(*spectra, native.enhancer_weights())
    parts = np.stack([spectra.real, spectra.imag]).transpose(2, 1, 0, 3).astype("f4", order="C")
    native.trace_enhancer(native.enhancer_weights(), parts, np.empty((len(parts), 8, 64), "f4"))
    assert snr(expected.real.ravel(), parts[:, 0, 0].ravel()) > 60
    assert snr(expected.imag.ravel(), parts[:, 0, 1].ravel()) > 60


@pytest.mark.parametrize("method", ["auto", "stream"])
def test_the_command_writes_at_the_air_channels_rate(cli, take, method):
    body, air = 0.05 * take.noisy.T
    soundfile.write("body.wav", body, RATE, "FLOAT")
    soundfile.write("air.wav", audio.resample(air, RATE, 32000), 32000, "FLOAT")
    extras = "--noise", "noise.wav", "--plot", "plot.png", "--method", method
    cli("enhance", "body.wav", "--air", "air.wav", "-o", "voice.wav", *extras)
    (voice, rate), (noise, _) = soundfile.read("voice.wav"), soundfile.read("noise.wav")
    assert rate == 32000
    assert snr(soundfile.read("air.wav")[0], voice + noise) > 80
    assert snr(audio.resample(0.05 * take.voice[:, 1], RATE, rate), voice) > 5


def test_no_stretch_of_a_real_wearers_speech_is_lost(enhance, shared):
    folders = "throat", "sensors", "in_ear"
    for path in audio.find([shared / "data" / folder for folder in folders]):
        pair = audio.resample(*audio.read(path), RATE)
        if pair.ndim == 2 and path.parent.name != "echo":
            spectra = sv.stft(np.c_[pair[:, 0], enhance(*pair.T, RATE)], RATE)[:, 10:100]
            powers = np.sum(np.abs(spectra) ** 2, axis=1)
            body, output = (np.convolve(power, np.ones(12), "valid") for power in powers)
            ratios = (output / body)[body > np.quantile(body, 0.9) / 4]
            assert ratios.min() > np.median(ratios) / 100, path


def test_a_real_recording_in_noise(enhance, shared):
    folder = shared / "data/sensors/measured/factory"
    noisy, clean = (audio.read(folder / name)[0] for name in ("noisy.flac", "clean.flac"))
    assert si_sdr(clean, enhance(*noisy.T, RATE)) > 10
