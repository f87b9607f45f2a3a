"""Both enhancers, beside RNNoise on the air channel."""

from functools import partial

import numpy as np
import pytest

import sottovoce as sv
from bench.peers.denoisers import rnnoise
from bench.speed import through_c
from sottovoce.io import audio
from tests.worn import RATE, crowd, wearer

#: Each prepares a call on (2, samples) channels.
OURS = {
    "enhance": lambda channels, rate: partial(sv.enhance, *channels, rate),
    "Enhancer": lambda channels, rate: lambda: sv.Enhancer(rate).whole(*channels),
    "enhance in C": lambda channels, rate: through_c.whole(True, rate, channels),
    "Enhancer in C": lambda channels, rate: through_c.stream(True, rate, "default", channels),
}


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(("seconds", "rate"), [(2, 16000), (8, 16000), (60, 48000)])
def test_headline(race, name, seconds, rate):
    noisy = wearer(0, seconds).plus(crowd(0, seconds), 15, 0).noisy
    channels = np.ascontiguousarray(audio.resample(noisy, RATE, rate).T, np.float32)
    peers = {"RNNoise": lambda: rnnoise(*channels[::-1], rate)}
    race(name, f"{seconds} s at {rate // 1000} kHz", OURS[name](channels, rate), peers)
