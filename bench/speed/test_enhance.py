"""Both enhancers, beside RNNoise on the air channel."""

import numpy as np
import pytest

import sottovoce as sv
from bench.peers.denoisers import rnnoise
from sottovoce.io import audio
from tests.worn import RATE, crowd, wearer

OURS = {
    "enhance": sv.enhance,
    "Enhancer": lambda body, air, rate: sv.Enhancer(rate).whole(body, air),
}


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(("seconds", "rate"), [(2, 16000), (8, 16000), (60, 48000)])
def test_enhancers(race, name, seconds, rate):
    noisy = wearer(0, seconds).plus(crowd(0, seconds), 15, 0).noisy
    body, air = np.ascontiguousarray(audio.resample(noisy, RATE, rate).T, np.float32)
    peers = {"RNNoise": lambda: rnnoise(air, body, rate)}
    race(name, f"{seconds} s at {rate // 1000} kHz", lambda: OURS[name](body, air, rate), peers)
