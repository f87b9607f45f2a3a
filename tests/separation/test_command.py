import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.evaluation import sdr

RATE = 8000


@pytest.mark.parametrize(
    ("name", "subtype"), [("mix.wav", "FLOAT"), ("café talk.FLAC", "PCM_24"), ("a.aiff", "PCM_16")]
)
def test_writes_a_file_for_each_source_in_the_inputs_format(cli, scene, name, subtype):
    soundfile.write(name, scene()[0], RATE, subtype)
    result = cli("separate", name, "-o", "out/")
    paths = [Path("out", f"{Path(name).stem}-{n}{Path(name).suffix}") for n in (1, 2)]
    assert result.stdout.splitlines() == list(map(str, paths))
    expected = sv.separate(*soundfile.read(name, dtype="float32"))
    for path, source in zip(paths, expected.T, strict=True):
        assert soundfile.info(path).subtype == subtype
        np.testing.assert_allclose(soundfile.read(path)[0], source, atol=1e-4)


def test_options_choose_channels_and_one_file_holds_all_sources(cli, scene):
    mixture = scene(2, 4)[0]
    soundfile.write("mix.wav", mixture, RATE, "FLOAT")
    options = "--channels 3,0,1 --microphone 1 --sources 2 --method ilrma --window 512"
    cli("separate", "mix.wav", "-o", "all.wav", *options.split())
    expected = sv.separate(
        mixture[:, [3, 0, 1]], RATE, sources=2, method="ilrma", window=512, microphone=2
    )
    np.testing.assert_allclose(soundfile.read("all.wav")[0], expected, atol=1e-5)


def test_overwrites_nothing_unasked(cli, scene):
    soundfile.write("mix.wav", scene()[0], RATE)
    Path("mix-2.wav").write_text("mine")
    assert "--force" in cli("separate", "mix.wav", "-o", ".", status=1).output
    assert "also an input" in cli("separate", "mix.wav", "-o", "mix.wav", "-f", status=1).output
    assert Path("mix-2.wav").read_text() == "mine"
    assert not Path("mix-1.wav").exists()
    cli("separate", "mix.wav", "-o", ".", "--force")
    assert soundfile.info("mix-2.wav").frames == 4 * RATE


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x[:, 0], "", "mix.wav has one channel"),
        (lambda x: np.tile(x, 5), "", "--channels"),
        (lambda x: x[:, [0, 0]], "", "identical"),
        (lambda x: np.insert(np.tile(x, (2, 1)), 40_000, np.inf, 0), "", "inf at index 40000"),
        (np.asarray, "--channels 0,2", "from 0 to 1"),
        (np.asarray, "--channels 1,1", "different"),
        (np.asarray, "--microphone 2", "--microphone"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_no_file(cli, scene, change, options, message):
    soundfile.write("mix.wav", change(scene()[0]), RATE, "FLOAT")
    assert message in cli("separate", "mix.wav", "-o", "out", *options.split(), status=1).output
    assert not list(Path().glob("out/*"))


@pytest.mark.parametrize("length", [0, 10])
def test_an_empty_or_tiny_file_keeps_its_length(cli, scene, length):
    soundfile.write("mix.wav", scene()[0][:length], RATE)
    cli("separate", "mix.wav", "-o", "out")
    assert soundfile.info("out/mix-2.wav").frames == length


@pytest.mark.slow
def test_memory_does_not_grow_with_length(cli, scene):
    mixture, images = scene(seconds=60)

    def peak(minutes):
        soundfile.write("mix.wav", np.tile(mixture, (minutes, 1)), RATE)
        tracemalloc.start()
        cli("separate", "mix.wav", "-o", "all.wav", "--force")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60) < 1.3 * peak(3)
    assert sdr(images, soundfile.read("all.wav", start=-len(images))[0]) > 20


def test_each_source_at_every_microphone(cli, scene):
    mixture = scene()[0]
    soundfile.write("mix.wav", mixture, RATE, "FLOAT")
    cli("separate", "mix.wav", "-o", "out", "--microphone", "all", "--dereverberate")
    expected = sv.separate_images(mixture, RATE, dereverberate=True)
    for source in range(2):
        written = soundfile.read(f"out/mix-{source + 1}.wav")[0]
        np.testing.assert_allclose(written, expected[:, source], atol=1e-5)
