"""`sottovoce denoise` on files and folders."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.evaluation import snr
from sottovoce.io import audio

RATE = 16000


def read(path):
    return soundfile.read(path)[0]


@pytest.fixture(scope="module")
def expected(noisy):
    return sv.denoise(*noisy.T, RATE)


@pytest.mark.parametrize(
    ("name", "container", "subtype", "least_snr"),
    [
        ("a.wav", "WAV", "PCM_U8", 26),
        ("a.wav", "WAV", "PCM_16", 60),
        ("a.wav", "WAV", "PCM_24", 60),
        ("a.wav", "WAV", "PCM_32", 60),
        ("a.wav", "WAV", "FLOAT", 60),
        ("a.wav", "WAVEX", "PCM_24", 60),
        ("a.wav", "RF64", "DOUBLE", 60),
        ("Prise n°2 é.FLAC", "FLAC", "PCM_24", 60),
        ("a.aiff", "AIFF", "PCM_16", 60),
        ("a.ogg", "OGG", "VORBIS", 7),
        ("a.mp3", "MP3", "MPEG_LAYER_III", 7),
    ],
)
def test_formats_are_read_and_kept(cli, noisy, expected, name, container, subtype, least_snr):
    soundfile.write(name, noisy, RATE, subtype, format=container)
    cli("denoise", name, "-o", f"clean {name}")
    assert soundfile.info(f"clean {name}").subtype == subtype
    if subtype == "PCM_U8":  # Eight bits add an offset and a hiss, which are part of the input.
        expected = sv.denoise(*read(name).T, RATE)
    assert snr(expected, read(f"clean {name}")) > least_snr


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32"])
@pytest.mark.parametrize("suffix", [".wav", ".flac"])
def test_loud_output_clips_and_never_wraps(tmp_path, subtype, suffix):
    path = tmp_path / f"loud{suffix}"
    with pytest.warns(UserWarning, match="is clipped"):
        audio.write(path, np.array([1.0, 1.5, -1.5, 40, 0.5]), RATE, subtype)
    np.testing.assert_allclose(read(path), [1, 1, -1, 1, 0.5], atol=0.01)


def test_two_files_of_different_rates_and_lengths(cli, noisy, expected):
    soundfile.write("body.wav", noisy[:, 0], RATE)
    soundfile.write("air.flac", audio.resample(np.pad(noisy[:, 1], (0, 999)), RATE, 44100), 44100)
    cli("denoise", "body.wav", "--air", "air.flac", "-o", "out.wav")
    assert snr(expected, read("out.wav")) > 25


def test_a_long_file_gives_what_the_array_does(cli, noisy):
    long = np.tile(noisy, (16, 1))
    soundfile.write("long.wav", long, RATE, "FLOAT")
    for method in ("auto", "stream"):
        cli("denoise", "long.wav", "-fo", "out.wav", "--method", method)
        assert snr(sv.denoise(*long.T, RATE, method=method), read("out.wav")) > 60


def test_channels_can_be_chosen(cli, noisy, expected):
    soundfile.write("swapped.wav", noisy[:, ::-1], RATE)
    soundfile.write("four.wav", noisy[:, [1, 1, 1, 0]], RATE)
    for arguments in (
        "swapped.wav --body-channel 1",
        "swapped.wav --air-channel 0",
        "four.wav --body-channel 3 --air-channel 2",
        "four.wav --body-channel 3 --air swapped.wav --air-channel 0",
    ):
        cli("denoise", *arguments.split(), "-fo", "out.wav")
        assert snr(expected, read("out.wav")) > 60


def test_speech_and_noise_add_up_to_the_input(cli, take, noisy):
    cli("denoise", take, "-o", "out.wav", "--noise", "noise.wav", "--plot", "plot.png")
    np.testing.assert_allclose(read("out.wav") + read("noise.wav"), noisy[:, 0], atol=1 / 32768)
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    cli("denoise", take, "-o", "same.wav", "--max-attenuation", 0)
    assert np.array_equal(read("same.wav"), noisy[:, 0])


def test_an_empty_file_gives_an_empty_file(cli):
    soundfile.write("empty.wav", np.zeros((0, 2)), RATE)
    cli("denoise", "empty.wav", "-o", "out.wav", "--plot", "plot.svg")
    assert soundfile.info("out.wav").frames == 0


def test_nmf_needs_only_the_body_channel(cli, take, noisy):
    soundfile.write("mono.wav", noisy[:, 0], RATE)
    cli("denoise", "mono.wav", "-o", "one.wav", "--method", "nmf")
    cli("denoise", take, "-o", "two.wav", "--method", "nmf")
    assert np.array_equal(read("one.wav"), read("two.wav"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mono.wav -o out.wav", "mono.wav has one channel. Give the air microphone's recording"),
        ("three.wav -o out.wav", "Choose two with --body-channel and --air-channel"),
        ("take.wav --air mono.wav -o out.wav", "Choose one with --body-channel"),
        ("take.wav --body-channel 2 -o out.wav", "has no channel 2"),
        ("take.wav --body-channel 1 --air-channel 1 -o out.wav", "must differ"),
        ("mono.wav --air mono.wav -o out.wav", "channels are identical"),
        ("nan.wav -o out.wav", "nan.wav holds nan at index 20000, 1"),
        ("text.wav -o out.wav", "text.wav cannot be read as audio"),
        ("take.wav -o out.txt", "must end in an audio suffix"),
        ("take.wav -o out.wav --plot plot.txt", "must end in .png"),
        ("take.wav -o out.wav --model take.wav", "not a sottovoce model"),
        ("take.wav -o mono.wav", "mono.wav exists already. Use --force"),
        ("take.wav -o take.wav --force", "is also an input"),
        ("take.wav -o link.wav --force", "is also an input"),
        ("take.wav -o . --force", "is also an input"),
        ("take.wav -o out.wav --noise out.wav", "would both be written"),
        ("take.wav three.wav -o out.wav", "need a folder"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(cli, take, noisy, arguments, message):
    soundfile.write("mono.wav", noisy[:, 0], RATE)
    soundfile.write("three.wav", noisy[:, [0, 1, 1]], RATE)
    soundfile.write("nan.wav", np.insert(noisy, 20000, [0, np.nan], axis=0), RATE, "FLOAT")
    Path("text.wav").write_text("not audio")
    Path("link.wav").symlink_to(take)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli("denoise", *arguments.split(), status=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_one_bad_file_does_not_stop_a_folder(cli, noisy, expected):
    for name in ("in/a.wav", "in/deep/a.WAV", "in/z.flac"):
        audio.write(name, noisy, RATE)
    for name in ("in/broken.wav", "in/notes.txt", "in/._a.wav"):
        Path(name).write_text("not audio")
    for _ in range(2):  # The second run must not take the first one's results for recordings.
        report = cli("denoise", "in", "-fo", "in/clean", status=1).stderr
        assert "broken.wav cannot be read" in report
        assert "3 of 4" in report
    written = sorted(path for path in Path("in/clean").rglob("*") if path.is_file())
    assert written == [Path("in/clean", name) for name in ("a.wav", "deep/a.WAV", "z.flac")]
    assert all(snr(expected, read(path)) > 60 for path in written)
