"""What the first release wrote must still open, and still give a warm start."""

import pickle

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.denoising import stream
from sottovoce.evaluation import snr

RATE = 16_000


@pytest.fixture(scope="module")
def recording(shared):
    """The one that the states were learned from."""
    folder = shared / "scenes/fixed0-0"
    return [soundfile.read(folder / f"{name}.flac")[0][:RATE] for name in ("noisy", "clean")]


@pytest.mark.parametrize("preset", ["default", "small"])
def test_a_released_state_starts_as_warm_as_a_new_one(shared, recording, preset):
    noisy, clean = recording
    cold, worn, warm, again = (sv.Denoiser(RATE, preset=preset) for _ in range(4))
    worn.whole(*soundfile.read(shared / "scenes/fixed0-0/noisy.flac")[0].T)
    warm.restore_state((shared / f"released/{preset}.state").read_bytes())
    again.restore_state(warm.save_state())
    speech = warm.whole(*noisy.T)
    assert snr(clean, speech) > snr(clean, cold.whole(*noisy.T)) + 1.5
    assert snr(clean, speech) > snr(clean, worn.whole(*noisy.T)) - 0.3
    assert np.array_equal(again.whole(*noisy.T), speech)


@pytest.mark.parametrize("options", [{"preset": "small"}, {"references": 2}, {"axes": 2}])
def test_a_released_state_is_refused_by_another_kind_of_stream(shared, options):
    with pytest.raises(ValueError, match="another rate"):
        sv.Denoiser(RATE, **options).restore_state((shared / "released/default.state").read_bytes())


def test_a_released_pickle_keeps_its_settings_and_what_it_learned(shared, recording):
    state = (shared / "released/small.state").read_bytes()
    fields = {"rate": RATE, "preset": "small", "_model_file": b"", "_dtype": np.float32}
    fields |= {"_settings": stream._Settings(False, False, 12.0), "_warned": False, "_lock": None}

    class Released:
        def __reduce__(self):
            return object.__new__, (sv.Denoiser,), fields | {"_stream": state}

    expected = sv.Denoiser(RATE, preset="small", max_attenuation=12)
    expected.restore_state(state)
    opened = pickle.loads(pickle.dumps(Released()))
    assert np.array_equal(opened.whole(*recording[0].T), expected.whole(*recording[0].T))


@pytest.mark.parametrize("name", ["murmur", "two-channel"])
def test_released_models_are_accepted(shared, recording, name):
    model = sv.SpeechModel.load(shared / f"released/{name}.svm")
    noisy, clean = recording
    assert snr(clean, sv.Denoiser(RATE, model).whole(*noisy.T)) > snr(clean, noisy[:, 0])
