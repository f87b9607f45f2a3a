"""Files as recorders, phones and cameras leave them, through each command that reads sound."""

from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from sottovoce.io import audio

# What `ffmpeg -i NAME` decodes.
LENGTHS = {
    "unfinished-header.wav": 64000,
    "no-index.mp3": 349056,
    "unknown-length.flac": 64000,
    "chained.ogg": 64256,
    "joined.mp3": 65711,
    "phone.m4a": None,  # Only newer versions drop the last frame's padding.
}


@pytest.mark.parametrize(("name", "length"), LENGTHS.items())
def test_each_command_gets_all_of_the_sound(cli, shared, rng, name, length):
    path = shared / "faults" / name
    if length is None:
        with av.open(path) as file:
            length = sum(frame.samples for frame in file.decode(audio=0))
        assert length in (64000, 64512)
    cli("denoise", path, "-o", "denoised.wav")
    cli("enhance", path, "-o", "enhanced.wav")
    cli("separate", path, "-o", "separated.wav", "--method", "auxiva")
    audio.write("noise.wav", rng.normal(0, 0.1, (200_000, 2)), 16000)
    cli("mix", path, "--noise", "noise.wav", "-o", "scenes")
    for result in (
        "denoised.wav",
        "enhanced.wav",
        "separated.wav",
        next(Path("scenes").rglob("noisy.*")),
    ):
        assert soundfile.info(result).frames == length
    seconds = length / soundfile.info("denoised.wav").samplerate
    assert f"from {seconds:.0f} s" in cli("train", path, "-o", "me.svm", "--rank", 2).stdout


def test_a_folder_of_phone_recordings_and_videos(cli, noisy):
    for name in ("in/phone.m4a", "in/camera.mp4"):
        audio.write(name, noisy[:30720], 16000)
    Path("in/notes.txt").touch()
    assert "notes.txt" in cli("denoise", "in", "-o", "out").stderr
    lengths = {path.name: len(audio.read(path)[0]) for path in Path("out").iterdir()}
    assert lengths == {"phone.m4a": 30720, "camera.mp4.wav": 30720}


def test_a_suffix_names_a_file_and_a_slash_a_folder(cli, take):
    cli("denoise", take, "-o", "clean.mp4")
    cli("denoise", take, "-o", "cleaned.v2/")
    film, plain = (audio.read(path)[0] for path in ("clean.mp4", "cleaned.v2/take.wav"))
    assert np.corrcoef(film[: len(plain)], plain)[0, 1] > 0.98
