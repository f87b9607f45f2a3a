"""The paper's three methods on recorded scenes."""

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import snr
from sottovoce.io import audio


@pytest.fixture(scope="module")
def model(shared):
    paths = audio.find([shared / "scenes" / "training"])
    return sv.SpeechModel.train([audio.read(path)[0] for path in paths], 16000, threads=2)


def score(folder, model, method, rate=16000):
    noisy, clean = (
        audio.resample(*audio.read(folder / name), rate) for name in ("noisy.flac", "clean.flac")
    )
    return snr(clean, sv.denoise(*noisy.T, rate, model, method))


@pytest.mark.slow
def test_soft_means(shared, model):
    soft = [path for path in (shared / "scenes").glob("*-[0-9]") if "voiced" not in path.name]
    assert len(soft) == 24
    semi_bss, nmf, ntf = (
        np.mean([score(folder, model, method) for folder in soft])
        for method in ("semi-bss", "nmf", "ntf")
    )
    assert semi_bss >= 4.5
    assert nmf >= 5.7
    assert ntf >= max(6.7, nmf)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_model_serves_at_another_rate(shared, model, rate):
    folder = shared / "scenes" / "train0-1"
    assert score(folder, model, "ntf", rate) > score(folder, model, "ntf") - 1
