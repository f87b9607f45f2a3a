"""Faults in a recording must cost the default method only the stretch that they are in."""

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import mix, snr, synthetic, through_body
from sottovoce.io import audio

RATE = 16000
FAULTY = np.s_[2 * RATE : 5 * RATE]
INSIDE = np.s_[2 * RATE + 1024 : 5 * RATE - 1024]
TOUCHED = np.s_[2 * RATE - 1024 : 5 * RATE + 1024]


class Scene:
    def __init__(self, noisy, clean):
        (self.body, self.air), self.clean = noisy.T.astype(float), clean
        self.speech = sv.denoise(self.body, self.air, RATE)

    def loss(self, speech, fault):
        """How many dB ``speech`` is behind the result for a recording that skips the fault."""
        whole = self.body, self.air, self.clean, speech
        body, air, clean, speech = (np.delete(x, fault) for x in whole)
        return snr(clean, sv.denoise(body, air, RATE)) - snr(clean, speech)


@pytest.fixture(scope="module", params=["synthetic", "moving0-0", "voiced-quiet30-0"])
def scene(request):
    if request.param == "synthetic":
        return Scene(*synthetic.scene(seed=1))  # Not the seed of `rng`, which makes the hiss.
    folder = request.getfixturevalue("shared") / "scenes" / request.param
    return Scene(*(audio.read(folder / name)[0] for name in ("noisy.flac", "clean.flac")))


def replaced_by_hiss(channel, level, rng):
    faulty = channel.copy()
    faulty[FAULTY] = rng.normal(0, level * channel.std(), 3 * RATE)
    return faulty


@pytest.mark.parametrize("level", [0, 1e-6, 1e-3, 1e-2])
def test_the_air_channel_dies_and_comes_back(scene, rng, level):
    speech = sv.denoise(scene.body, replaced_by_hiss(scene.air, level, rng), RATE)
    assert snr(scene.body[INSIDE], speech[INSIDE]) > 30
    assert scene.loss(speech, TOUCHED) < 2


@pytest.mark.parametrize("level", [0, 1e-4])
@pytest.mark.parametrize("air_too", [False, True])
def test_the_body_channel_drops_out(scene, rng, level, air_too):
    body = replaced_by_hiss(scene.body, level, rng)
    air = replaced_by_hiss(scene.air, level, rng) if air_too else scene.air
    speech = sv.denoise(body, air, RATE)
    assert np.abs(speech[INSIDE]).max() <= 2 * np.abs(body[INSIDE]).max()
    assert scene.loss(speech, TOUCHED) < 2


@pytest.mark.parametrize("hum", [0, 100])
def test_an_air_channel_that_hears_nothing_changes_nothing(scene, rng, hum):
    time = np.arange(len(scene.body)) / RATE
    air = 1e-6 * (rng.normal(size=len(time)) + hum * np.sin(2 * np.pi * 50 * time))
    assert snr(scene.body, sv.denoise(scene.body, air, RATE)) > 30


def test_offsets_are_kept_and_do_no_harm(scene):
    offset = 10 * scene.body.std()
    speech = sv.denoise(scene.body + offset, scene.air - 20 * scene.air.std(), RATE)
    assert snr(scene.speech, speech - offset) > 40


def test_a_knock_on_the_air_microphone(scene, rng):
    air = scene.air.copy()
    air[30000:30100] = rng.normal(0, 1000 * air.std(), 100)
    assert scene.loss(sv.denoise(scene.body, air, RATE), np.s_[29000:31100]) < 2


def test_a_brief_loud_noise_is_no_knock(rng):
    clean = synthetic.murmur(11, seed=1)
    burst = rng.normal(size=len(clean)) * (np.abs(np.arange(len(clean)) / RATE - 5) < 0.4)
    noisy = mix(clean, through_body(burst, RATE), 10, air_snr=-20, sensor_snr=45).noisy
    assert snr(clean, sv.denoise(*noisy.T, RATE)) > 15


def test_a_clipped_air_channel_still_helps(scene):
    limit = 1.5 * scene.air.std()
    speech = sv.denoise(scene.body, np.clip(scene.air, -limit, limit), RATE)
    assert snr(scene.clean, speech) > snr(scene.clean, scene.body)


def test_a_clipped_body_channel_is_still_helped(scene):
    limit = 3 * scene.body.std()
    body, clean = np.clip([scene.body, scene.clean], -limit, limit)
    assert snr(clean, sv.denoise(body, scene.air, RATE)) > snr(clean, body) - 1


@pytest.mark.parametrize("channel", [0, 1])
def test_an_empty_band(scene, channel):
    spectra = np.fft.rfft([scene.body, scene.air, scene.clean])
    frequency = np.linspace(0, RATE / 2, spectra.shape[1])
    empty = (np.abs(frequency - 700) < 200) | (frequency > 2500)
    spectra[np.ix_([1] if channel else [0, 2], empty)] = 0
    body, air, clean = np.fft.irfft(spectra)
    assert snr(clean, sv.denoise(body, air, RATE)) > snr(clean, body) - 1


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
def test_other_rates(scene, rate):
    body, air, clean, speech = (
        audio.resample(x, RATE, rate) for x in (scene.body, scene.air, scene.clean, scene.speech)
    )
    assert snr(clean, sv.denoise(body, air, rate)) > snr(clean, speech) - 1


def test_noise_is_cancelled_over_the_whole_of_a_wide_band(rng):
    noise = rng.normal(size=3 * 48000)
    left = sv.denoise(np.convolve(noise, [0, 0.5, 0.3], "same"), noise, 48000)
    assert left.std() < 0.1


@pytest.mark.parametrize("seed", range(25))
def test_odd_signals_stay_finite_and_gain_no_power(seed):
    rng = np.random.default_rng(seed)
    rate = int(rng.choice([4000, 8000, 22050]))
    time = np.arange(int(rng.uniform(0.4, 3) * rate))
    sources = [
        np.sin(time * rng.uniform(0, np.pi)),
        np.sign(np.sin(time * rng.uniform(0, 0.1))),
        rng.normal(size=len(time)) * np.exp(-time / len(time) * rng.uniform(0, 40)),
        rng.random(len(time)) < 0.003,
        time / len(time),
    ]
    mixing = rng.normal(size=(2, 5)) * 10.0 ** rng.integers(-5, 1, (2, 5))
    body, air = mixing @ sources
    speech = sv.denoise(body, np.roll(air, 1), rate)
    assert speech.std() < 1.1 * body.std()


@pytest.mark.parametrize("seconds", [0.6, 0.8, 1.0])
def test_a_single_word_is_never_taken_for_noise(shared, rng, seconds):
    for path in audio.find([shared / "data" / "throat"]):
        pair, rate = audio.read(path)
        length = round(seconds * rate)
        for start in rng.integers(len(pair) - length, size=8):
            body, air = pair[start : start + length].T
            assert snr(body, sv.denoise(body, air, rate)) > 25
