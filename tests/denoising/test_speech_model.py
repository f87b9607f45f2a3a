"""Training, saving and resampling a speech model."""

from dataclasses import replace

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import snr, synthetic

RATE = synthetic.RATE
DELAY = 5


@pytest.fixture(scope="module")
def pair():
    body = synthetic.murmur(3)
    return np.stack([body, -100 * np.roll(body, DELAY)], axis=1)


@pytest.fixture(scope="module")
def model(pair):
    trained = sv.SpeechModel.train([pair, pair[:, 0], np.zeros((0, 2))], RATE, iterations=10)
    return replace(trained, air_path=np.exp(1j * np.arange(513, dtype="f4")))


def test_the_air_channel_does_not_change_the_templates(pair):
    both, alone = (sv.SpeechModel.train(clip, RATE, iterations=3) for clip in (pair, pair[:, 0]))
    assert both.air_path is alone.air_path is None
    np.testing.assert_allclose(both.compact, alone.compact, rtol=1e-2)


def test_a_file_keeps_everything(model, tmp_path):
    model.save(tmp_path / "me.svm")
    loaded = sv.SpeechModel.load(tmp_path / "me.svm")
    for name in ("templates", "compact", "air_path"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("air_path", np.ones((3, 513))),
        ("air_path", np.ones((2, 9))),
        ("compact", np.ones((2, 9))),
        ("compact", np.zeros((2, 513))),
        ("compact", -np.ones((2, 513))),
    ],
)
def test_a_file_with_a_wrong_array_is_refused(model, tmp_path, name, array):
    file = model.to_file()
    replace(file, arrays={**file.arrays, name: array}).save(tmp_path / "bad.svm")
    with pytest.raises(ValueError, match=f"bad.svm cannot be loaded.*{name}"):
        sv.SpeechModel.load(tmp_path / "bad.svm")


@pytest.mark.parametrize(("rate", "window"), [(8000, 256), (44100, 2880), (RATE, 2048)])
def test_templates_keep_their_frequencies(rate, window):
    slope = sv.SpeechModel(np.linspace(0, RATE / 2, 513)[:, None], RATE, 1024, 512)
    expected = np.minimum(np.arange(window // 2 + 1) * rate / window, RATE / 2)
    np.testing.assert_allclose(slope.templates_at(rate, window)[:, 0], expected, atol=8)


def test_templates_alone_serve_the_default_method(model):
    noisy, clean = synthetic.scene(3)
    speech = sv.denoise(*noisy.T, RATE, sv.SpeechModel(model.templates, RATE, 1024, 512))
    assert snr(clean, speech) > 5


def test_what_cannot_be_learned_from_is_named():
    with pytest.raises(ValueError, match="empty or silent"):
        sv.SpeechModel.train([np.zeros(5000), []], RATE)
    with pytest.raises(ValueError, match="clip 0 has 3 channels"):
        sv.SpeechModel.train([np.ones((5000, 3))], RATE)
