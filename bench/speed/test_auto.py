"""Whole calls of the default denoiser beside WebRTC's AEC3, and beside its NumPy reference."""

import numpy as np
import pytest
from pywebrtc_audio import EchoCanceller

import sottovoce as sv
from bench.speed import through_c
from sottovoce._native import native
from sottovoce.evaluation import synthetic
from sottovoce.io import audio
from sottovoce.reference import offline as reference

RATE = 16000


def against_aec3(race, case, noisy, rate=RATE, model=None, in_c=False):
    body, air = np.ascontiguousarray(noisy.T)
    # AEC3 is spared the conversion: it gets whole 10 ms frames of its own 16-bit samples.
    whole = len(body) // (rate // 100) * (rate // 100)
    near, far = ((16384 * x[:whole] / np.abs(x).max()).astype(np.int16) for x in (body, air))
    peers = {"WebRTC AEC3": lambda: EchoCanceller(rate).process(near, far)}
    case = f"{case}, {len(body) / rate:.0f} s at {rate / 1000:g} kHz, {body.dtype}"
    if in_c:
        race("denoise in C", case, through_c.whole(False, rate, noisy.T), peers)
    else:
        race("denoise", case, lambda: sv.denoise(body, air, rate, model), peers)


def recorded(shared, name, rate=RATE):
    return audio.resample(*audio.read(shared / "scenes" / name / "noisy.flac"), rate)


@pytest.mark.parametrize("name", ["fixed0-1", "moving0-0", "voiced-real5-0", "voiced-quiet30-0"])
def test_headline(race, shared, name):
    against_aec3(race, name[:-2], recorded(shared, name))


@pytest.mark.parametrize("rate", [32000, 48000])
def test_higher_rates(race, shared, rate):
    against_aec3(race, "city5", recorded(shared, "city5-0", rate), rate)


@pytest.mark.parametrize(("seconds", "dtype"), [(2, "float32"), (8, "float64"), (120, "float32")])
def test_lengths(race, seconds, dtype):
    against_aec3(race, "synthetic", synthetic.scene(seconds).noisy.astype(dtype))


@pytest.mark.parametrize(("name", "rate"), [("train0-1", 16000), ("voiced-fixed5-1", 48000)])
def test_in_c(race, shared, name, rate):
    against_aec3(race, name[:-2], recorded(shared, name, rate), rate, in_c=True)


@pytest.mark.parametrize("seconds", [2, 60])
def test_voice_activity(race, seconds):
    body, air = synthetic.scene(seconds).noisy.T.astype("float32", order="C")
    race("voice_activity", f"{seconds} s", lambda: sv.voice_activity(body, air, RATE))


def test_with_a_model(race):
    model = sv.SpeechModel.train([synthetic.murmur(10, seed=1)], RATE, iterations=30)
    against_aec3(race, "with a model", synthetic.scene().noisy.astype("float32"), model=model)


def test_beside_the_reference(race):
    body, air = np.ascontiguousarray(synthetic.scene().noisy.T)
    peers = {"reference": lambda: reference.denoise(body, air, native.offline_weights())}
    race("denoise", "8 s, beside NumPy", lambda: sv.denoise(body, air, RATE), peers, double=True)
