"""A voice that is well above the noise in both channels must not be taken for noise."""

import numpy as np
import pytest

from sottovoce.denoising.stream import PRESETS, stream
from sottovoce.evaluation import convolve, mix, snr, through_body
from sottovoce.io import audio

RATE = 16_000
NOISES = ["city", "restaurant", "train", "hum", "white", "bursts", "talker"]
BODY_AND_AIR_SNRS = [(10, 0), (10, 5), (10, 10), (20, 10), (15, 15), (20, 20)]


def read(path):
    return audio.resample(*audio.read(path), RATE)


@pytest.fixture(scope="module")
def sentences(shared):
    return [read(path) for path in sorted((shared / "data/throat").glob("*.flac"))]


@pytest.fixture(scope="module", params=NOISES)
def noise(request, shared):
    data, name = shared / "data", request.param
    time = np.arange(12 * RATE) / RATE
    white = np.random.default_rng(0).standard_normal((len(time), 2))
    room = read(data / "rooms/room_a/az045.flac")
    if name == "hum":
        hum = sum(np.sin(2 * np.pi * 100 * k * time + k) / k for k in range(1, 12))
        in_air = hum[:, None] + 0.01 * white
    elif name == "white":
        in_air = convolve(white[:, 0], room)
    elif name == "bursts":
        in_air = convolve(white[:, 0] * (np.sin(2 * np.pi * 0.4 * time) > 0.7), room)
    elif name == "talker":
        clips = sorted((data / "talkers/1998").iterdir())[:3]
        in_air = convolve(np.concatenate([read(clip) for clip in clips]), room)
    else:
        in_air = read(data / f"noise/{name}.flac")
    return through_body(in_air[: len(time)], RATE, seed=NOISES.index(name))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("start", [0, RATE // 2], ids=["whole", "mid-sentence"])
def test_the_output_is_never_a_decibel_worse_than_the_input(sentences, noise, start, preset):
    for seed, (in_body, in_air) in enumerate(BODY_AND_AIR_SNRS):
        speech = sentences[seed][start:][: 6 * RATE]
        noisy, clean = mix(speech, noise, in_body, air_snr=in_air, sensor_snr=45, seed=seed)
        assert snr(clean, stream(*noisy.T, RATE, None, preset)) > in_body - 1, (in_body, in_air)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("noise", ["city", "restaurant", "train", "hum"], indirect=True)
def test_a_murmur_before_it_does_not_hide_the_voice(shared, sentences, noise, preset):
    murmur, aloud = read(shared / "data/nam/001.flac"), sentences[2][: 5 * RATE]
    murmur = 0.5 * aloud[:, 0].std() / murmur.std() * murmur
    noisy, clean = mix(np.r_[np.c_[murmur, 0 * murmur], aloud], noise, 10, air_snr=10)
    out, later = stream(*noisy.T, RATE, None, preset), slice(len(murmur), None)
    assert snr(clean[later], out[later]) > snr(clean[later], noisy[later, 0]) - 1
