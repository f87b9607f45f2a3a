import numpy as np
import pytest
import soundfile

from sottovoce.evaluation import mix_corpus

RATE = 16000


@pytest.fixture(scope="session")
def sentence():
    """Makes something like speech: harmonics on a gliding pitch, in syllables."""

    def make(seed, seconds=1.0):
        random = np.random.default_rng(seed)
        time = np.arange(round(seconds * RATE)) / RATE
        pitch = random.uniform(110, 200) * (
            1 + 0.1 * np.sin(2 * np.pi * random.uniform(1, 2) * time)
        )
        phase = 2 * np.pi * np.cumsum(pitch) / RATE
        voice = sum(np.sin(k * phase) / k for k in range(1, 16))
        return 0.1 * voice * np.sin(np.pi * random.uniform(3, 5) * time) ** 2

    return make


@pytest.fixture
def sources(tmp_path, sentence):
    """A folder with three clean sentences in speech/, and hum.wav, a noise on two channels."""
    (tmp_path / "speech").mkdir()
    for seed, name in enumerate("abc"):
        soundfile.write(tmp_path / "speech" / f"{name}.wav", sentence(seed), RATE)
    noise = np.random.default_rng(9).normal(0, 0.1, 2 * RATE)
    soundfile.write(tmp_path / "hum.wav", np.stack([noise, -0.5 * noise], axis=1), RATE)
    return tmp_path


@pytest.fixture
def scenes(sources):
    """Six scenes in scenes/: the three sentences at 0 and at 10 dB."""
    output = sources / "scenes"
    return mix_corpus(
        sources / "speech", sources / "hum.wav", [0, 10], output, sensor_snr=40
    ).scenes


@pytest.fixture(scope="session")
def cancel():
    """A method that removes nine tenths of the scenes' noise: 20 dB."""

    def cancel(body, air, rate):
        return body + 1.8 * air

    cancel.version = 1
    return cancel
