"""The STFT, files, training and start-up, beside the libraries that users would call instead."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
import soundfile

import sottovoce as sv
from bench.speed.test_ntf import pytestmark, scikit_learn  # noqa: F401
from sottovoce.io import audio

RATE = 16000
SIGNALS = [(0.2, 1, "float32"), (5, 2, "float32"), (60, 1, "float64"), (600, 1, "float32")]


def noise(seconds, channels, dtype="float32"):
    shape = int(seconds * RATE) + 1, channels
    return np.random.default_rng(0).uniform(-0.5, 0.5, shape).astype(dtype).squeeze()


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(("seconds", "channels", "dtype"), SIGNALS)
def test_stft(race, seconds, channels, dtype):
    x = noise(seconds, channels, dtype)
    peers = {"SciPy": lambda: scipy.signal.stft(x.T, nperseg=1024)}
    race("stft", f"{seconds} s × {channels}, {dtype}", lambda: sv.stft(x, RATE), peers)


@pytest.mark.parametrize(("seconds", "channels", "dtype"), SIGNALS)
def test_istft(race, seconds, channels, dtype):
    spectra = sv.stft(noise(seconds, channels, dtype), RATE)
    peers = {"SciPy": lambda: scipy.signal.istft(spectra)}
    race("istft", f"{seconds} s × {channels}, {dtype}", lambda: sv.istft(spectra, RATE), peers)


@pytest.mark.parametrize(
    ("seconds", "suffix", "subtype"),
    [(5, "wav", "PCM_16"), (600, "wav", "PCM_16"), (60, "wav", "FLOAT"), (5, "flac", "PCM_24")],
)
def test_reading(race, tmp_path, seconds, suffix, subtype):
    path = tmp_path / f"noise.{suffix}"
    soundfile.write(path, noise(seconds, 2), RATE, subtype)
    peers = {"soundfile": lambda: soundfile.read(path, dtype="float32")}
    race("audio.read", f"{seconds} s of {subtype} {suffix}", lambda: audio.read(path), peers)


def test_training(race, shared):
    clips = [audio.read(path)[0] for path in audio.find([shared / "scenes" / "training"])]

    def theirs():
        power = np.abs(scipy.signal.stft(np.concatenate(clips), nperseg=1024)[2]) ** 2
        return scikit_learn(power / power.mean() + 1e-9, 20, 200)

    peers = {"SciPy and scikit-learn": theirs}
    race("SpeechModel.train", "36 s", lambda: sv.SpeechModel.train(clips, RATE), peers)


def test_headline_import(race):
    peers = {"importing NumPy alone": python("-c", "import numpy")}
    race("import sottovoce", "a new process", python("-c", "import sottovoce"), peers)


@pytest.mark.parametrize(
    "command",
    [
        "denoise noisy.wav -o clean.wav -f",
        "enhance noisy.wav -o clean.wav -f",
        "train noisy.wav -o me.svm -f",
        "demo -f",
        "info",
    ],
    ids=["headline_denoise", "enhance", "train", "demo", "info"],
)
def test_commands(race, shared, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    noisy, rate = audio.read(shared / "scenes" / "restaurant0-0" / "noisy.flac")
    audio.write("noisy.wav", noisy[: 5 * rate], rate)
    name, *_ = words = command.split()
    case = "a new process" + ", 5 s of audio" * ("noisy.wav" in words)
    peers = {"importing NumPy alone": python("-c", "import numpy")}
    race(f"sottovoce {name}", case, python("-m", "sottovoce", *words), peers)
