"""`demo`, `train` and `info`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.evaluation import snr, synthetic
from sottovoce.io import audio


def test_the_demo_prints_what_its_files_measure(cli):
    report = cli("demo").stdout
    before, after, *aloud = map(float, re.findall(r"(-?[\d.]+) dB", report))
    noisy, cleaned, original = (
        soundfile.read(f"sottovoce-demo/{name}.wav")[0] for name in ("noisy", "cleaned", "original")
    )
    assert "synthetic" in report
    assert before == pytest.approx(snr(original, noisy[:, 0]), abs=0.1)
    assert after == pytest.approx(snr(original, cleaned), abs=0.1)
    assert after > before + 10
    noisy, enhanced, original = (
        soundfile.read(f"sottovoce-demo/aloud-{name}.wav")[0]
        for name in ("noisy", "enhanced", "original")
    )
    assert aloud == pytest.approx([snr(original, noisy[:, 1]), snr(original, enhanced)], abs=0.1)
    assert aloud[1] > aloud[0] + 5
    assert snr(sv.enhance(*noisy.T, 16000), enhanced) > 25
    assert Path("sottovoce-demo/aloud-spectrograms.png").exists()
    assert "sottovoce-demo-2" in cli("demo").stdout
    assert "exists already" in cli("demo", "-o", "sottovoce-demo", status=1).stderr


def test_a_trained_model_is_described_and_used(cli, take, noisy):
    speech = synthetic.murmur(6, seed=5) / 10
    audio.write("quiet/a.wav", speech[:48000], 16000)
    audio.write("quiet/b.flac", audio.resample(speech[48000:], 16000, 48000), 48000)
    assert "6 s of speech" in cli("train", "quiet", "-o", "me.svm", "--rank", 7).stdout
    report = cli("info", "me.svm").stdout
    for fact in (sv.__version__, sv.INSTRUCTION_SET, "16000 Hz", "templates: 7 x 513"):
        assert fact in report
    cli("denoise", take, "-o", "out.wav", "--model", "me.svm", "--method", "ntf")
    expected = sv.denoise(*noisy.T, 16000, sv.SpeechModel.load("me.svm"), "ntf")
    assert snr(expected, soundfile.read("out.wav")[0]) > 50


def test_training_takes_the_body_channel_of_two(cli, take):
    cli("train", take, "-o", "me.svm", "--body-channel", 1)
    expected = sv.SpeechModel.train([audio.read(take)[0][:, 1]], 16000)
    np.testing.assert_allclose(sv.SpeechModel.load("me.svm").compact, expected.compact, rtol=1e-3)


def test_training_refuses_silence_and_its_own_input(cli, take):
    soundfile.write("silent.wav", np.zeros(9000), 16000)
    assert "silent" in cli("train", "silent.wav", "-o", "me.svm", status=1).stderr
    assert "also an input" in cli("train", take, "-fo", take, status=1).stderr
    assert not Path("me.svm").exists()


def test_import_loads_no_other_package_and_obeys_the_instruction_set():
    def run(isa, code):
        environment = os.environ | {"SOTTOVOCE_ISA": isa}
        return subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        )

    loaded = run(sv.INSTRUCTION_SET, "import sottovoce, sys; print(*sys.modules)").stdout.split()
    assert f"sottovoce._native._{sv.INSTRUCTION_SET}" in loaded
    assert not {"av", "soundfile", "soxr", "click", "tqdm", "scipy", "matplotlib"} & set(loaded)
    assert "this machine runs only" in run("mmx", "import sottovoce").stderr
