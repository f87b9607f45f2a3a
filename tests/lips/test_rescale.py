import numpy as np
import pytest
from scipy import signal

import sottovoce as sv
from bench.quality import faces
from sottovoce.evaluation import si_sdr, snr, spectral_match
from sottovoce.io import audio
from sottovoce.lips.talker import paper

RATE = 16_000
BOTH = pytest.mark.parametrize("method", ["auto", "paper"])


def coloured(speech):
    frequencies = np.fft.rfftfreq(len(speech), 1 / RATE)
    gains = 10 ** (0.5 * np.cos(frequencies / 600))
    return np.fft.irfft(np.fft.rfft(speech) * gains, len(speech)).astype(speech.dtype)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "auto"},
        {"method": "paper", "select_frames": False},
        {"method": "paper", "select_frames": False, "interpolation": "linear"},
        {"method": "paper", "select_frames": False, "use_lips": False},
    ],
    ids=str,
)
def test_colouring_is_undone(model, talk, options):
    speech, lips = talk(0)
    restored = sv.rescale(coloured(speech), RATE, lips, model, **options)
    assert restored.dtype == np.float32
    assert si_sdr(speech, restored) > max(si_sdr(speech, coloured(speech)) + 6, 14)


def test_frame_selection_follows_the_papers_rule(rng):
    lips = np.exp(np.cumsum(rng.normal(size=(400, 2)) * 0.03, axis=0))

    def calm(t):
        v = lips[t - 8 : t + 9 : 4]
        return v.std(axis=0) + abs(v[-1] - v[0]) < np.array([0.2, 0.3]) * v.mean(axis=0)

    expected = [(calm(t - 4) | calm(t) | calm(t + 4)).all() for t in range(12, 388)]
    assert 0.5 < np.mean(expected) < 1
    assert paper.steady(lips)[12:388].tolist() == expected


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_default_keeps_the_level_and_the_paper_restores_it(model, talk, scale):
    speech, lips = talk(0)
    for method, factor in ("auto", scale), ("paper", 1):
        expected = sv.rescale(speech, RATE, lips, model, method)
        assert snr(expected * factor, sv.rescale(speech * scale, RATE, lips, model, method)) > 50
    assert snr(speech, sv.rescale(speech, RATE, lips, model)) > 18


@BOTH
@pytest.mark.parametrize("rate", [22_050, 48_000])
def test_other_rates(model, talk, method, rate):
    speech, lips = talk(0)
    expected = audio.resample(sv.rescale(coloured(speech), RATE, lips, model, method), RATE, rate)
    heard = audio.resample(coloured(speech), RATE, rate)
    assert snr(expected, sv.rescale(heard, rate, lips, model, method)) > 25


def test_a_narrow_band_model_leaves_the_band_that_it_never_heard(talk):
    speech, lips = talk(100, 20)
    narrow = sv.LipModel.train(audio.resample(speech, RATE, 8000), lips, 8000)
    speech, lips = talk(0)
    high = signal.butter(8, 4500, "high", fs=RATE, output="sos")
    restored = sv.rescale(speech, RATE, lips, narrow)
    assert snr(signal.sosfilt(high, speech), signal.sosfilt(high, restored)) > 8
    assert snr(speech, restored) > 15


def test_an_empty_band_is_not_filled_with_noise(model, talk, rng):
    speech, lips = talk(0)
    telephone = audio.resample(audio.resample(speech, RATE, 4000), 4000, RATE)
    noisy = telephone + rng.normal(size=len(speech)) * telephone.std() * 10 ** (-50 / 20)
    assert si_sdr(telephone, sv.rescale(noisy, RATE, lips, model)) > 15
    assert si_sdr(telephone, sv.rescale(telephone, RATE, lips, model)) > 15


def test_noise_that_training_did_not_have_is_turned_down(model, talk, rng):
    speech, lips = talk(0)
    noisy = speech + rng.normal(size=len(speech)) * speech.std() / 3
    assert si_sdr(speech, sv.rescale(noisy, RATE, lips, model)) > si_sdr(speech, noisy) + 3


@BOTH
def test_awkward_signals_stay_finite(model, talk, method):
    speech, lips = talk(0)
    gapped = speech * (np.arange(len(speech)) % 30_000 > 9000)
    pcm = (speech / abs(speech).max() * 30_000).astype(np.int16)
    short = [speech[:count] for count in (0, 1, 100, 1000)]
    for samples in [0 * speech, 0 * speech + 1, gapped, speech + 1, np.sign(speech), pcm, *short]:
        options = {"select_frames": False} if method == "paper" else {}
        restored = sv.rescale(samples, RATE, lips, model, method, **options)
        assert restored.shape == samples.shape
        assert np.isfinite(restored).all()


def test_digital_silence_and_an_offset_leave_the_rest_undamaged(model, talk):
    speech, lips = talk(0)
    padded = np.pad(speech, (0, 10 * RATE))
    assert snr(padded, sv.rescale(padded, RATE, lips, model)) > 18
    restored = sv.rescale(speech + 10 * speech.std(), RATE, lips, model)
    assert snr(speech, restored - restored.mean()) > 15


def test_refusals_name_the_cause(model, talk):
    speech, lips = talk(0)
    late = sv.LipTrack(lips.time + 3600, lips.width, lips.height)
    for change, message in [
        ({"lips": late}, "from 3600 to"),
        ({"model": "face.svm"}, "must be a LipModel"),
        ({"signal": np.ones((RATE, 2))}, "one channel"),
        ({"method": "best"}, "Choose one of"),
        ({"interpolation": "linear"}, 'need method="paper"'),
    ]:
        with pytest.raises(ValueError, match=message):
            sv.rescale(**{"signal": speech, "rate": RATE, "lips": lips, "model": model} | change)


def test_on_real_speech_the_default_beats_the_paper_by_2_db(shared):
    margins = []
    for talker in faces.TALKERS:
        for dry, lips in faces.unseen(talker, np.random.default_rng(1), 4):
            inputs = faces.distorted(dry), RATE, lips, faces.model(talker)
            papers = [sv.rescale(*inputs, "paper", select_frames=each) for each in (True, False)]
            best = max(spectral_match(dry, output, RATE) for output in papers)
            margins.append(spectral_match(dry, sv.rescale(*inputs), RATE) - best)
    assert np.mean(margins) > 2
