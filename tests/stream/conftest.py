import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import mix, synthetic, through_body

RATE = synthetic.RATE


@pytest.fixture(scope="session")
def scene():
    """Body, air and clean speech: eight seconds of murmur in steady noise at 0 dB."""
    noise = through_body(np.random.default_rng(1).standard_normal(8 * RATE), RATE, seed=1)
    noisy, clean = mix(synthetic.murmur(8), noise, 0, air_snr=-30, sensor_snr=45)
    channels = (
        0.05 * np.vstack([(noisy / noisy.std(axis=0)).T, clean / noisy[:, 0].std()])
    ).astype("f4")
    channels.flags.writeable = False
    return channels


@pytest.fixture(scope="session")
def model():
    return sv.SpeechModel.train([synthetic.murmur(6, seed=9)], RATE, iterations=20)
