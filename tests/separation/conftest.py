import numpy as np
import pytest
from scipy.signal import lfilter

from sottovoce.evaluation import mix_sources


@pytest.fixture(scope="session")
def scene():
    """Makes a float32 mixture of bursts of noise, and each source as microphone 0 hears it."""

    def make(sources=2, channels=2, seconds=4, rate=8000, echo=0.002, snr=50, seed=0):
        rng = np.random.default_rng(seed)
        time = np.arange(seconds * rate) / rate
        knots = np.arange(0, seconds + 1, 0.15)
        dry = [
            np.interp(time, knots, rng.random(len(knots)) ** 3) ** 2
            * lfilter([1], [1, -0.8], rng.normal(size=len(time)))
            for _ in range(sources)
        ]
        taps = int(echo * rate)
        decay = np.exp(-5 * np.arange(taps) / taps)[:, None] / np.sqrt(taps)
        responses = [decay * rng.normal(size=(taps, channels)) for _ in dry]
        for response in responses:
            response[rng.integers(0, 8, channels), np.arange(channels)] += 1
        mixture = mix_sources(dry, responses, sensor_snr=snr)
        return np.float32(mixture.noisy / 20), np.float32(mixture.clean / 20)

    return make


@pytest.fixture(scope="session")
def rooms(shared):
    """Real speech in measured rooms, as the benchmarks mix it."""
    from bench.quality import rooms

    return rooms
