import numpy as np
import pytest
import soundfile

from sottovoce.evaluation import synthetic


@pytest.fixture(scope="session")
def noisy():
    """Two seconds of (samples, 2) audio that 16 bits hold exactly."""
    samples = synthetic.scene(2).noisy
    return np.round(samples / np.abs(samples).max(axis=0) * 20000) / 32768


@pytest.fixture
def take(cli, noisy):
    """The name of that audio, as a file in the folder where `cli` runs."""
    soundfile.write("take.wav", noisy, synthetic.RATE)
    return "take.wav"
