import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.lips.takes import find_takes

RATE = 16_000


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_saved_pickled_and_copied_models_give_the_same_sound(model, talk, tmp_path, method):
    speech, lips = talk(0)
    model.save(tmp_path / "face.svm")
    expected = sv.rescale(speech, RATE, lips, model, method)
    loaded = sv.LipModel.load(tmp_path / "face.svm")
    for twin in loaded, pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        np.testing.assert_array_equal(sv.rescale(speech, RATE, lips, twin, method), expected)


def test_damaged_and_foreign_files_are_refused(model, tmp_path):
    file, path = model.to_file(), tmp_path / "face.svm"
    damaged = [replace(file, kind="speech"), replace(file, window=640)]
    for name, array in file.arrays.items():
        damaged.append(replace(file, arrays={**file.arrays, name: array[:, 1:]}))
        damaged.append(replace(file, arrays={k: v for k, v in file.arrays.items() if k != name}))
    for content in [file.to_bytes()[:-9], *(each.to_bytes() for each in damaged)]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"cannot be loaded|a lips model is needed"):
            sv.LipModel.load(path)


def test_training_refusals_name_the_cause(talk):
    speech, lips = talk(0)
    in_milliseconds = sv.LipTrack(lips.time * 1000, lips.width, lips.height)
    for clips, tracks, message in [
        ([speech, speech], [lips], "there are 2 and 1"),
        ([], [], "only 0.0 s"),
        ([0 * speech], [lips], "only 0.0 s"),
        ([speech], [in_milliseconds], "times must be seconds"),
        ([speech], ["lips.csv"], "must be a LipTrack"),
        ([speech], [sv.LipTrack(lips.time, *np.ones((2, len(lips))))], "lips never move"),
    ]:
        with pytest.raises(ValueError, match=message):
            sv.LipModel.train(clips, tracks, RATE)


def test_lips_that_are_never_steady_cost_only_the_frame_selection(talk, rng, tmp_path):
    speech, lips = talk(0)
    jittery = sv.LipTrack(lips.time, lips.width, 2.0 ** (np.arange(len(lips)) % 5))
    sv.LipModel.train(speech, jittery, RATE).save(tmp_path / "face.svm")
    model = sv.LipModel.load(tmp_path / "face.svm")
    with pytest.raises(ValueError, match="select_frames=False"):
        sv.rescale(speech, RATE, lips, model, "paper")
    assert sv.rescale(speech, RATE, lips, model, "paper", select_frames=False).any()


def test_train_lips_and_lips_on_sound_files_with_tables(talk, cli, tmp_path):
    takes = [talk(seed) for seed in range(2)]
    for number, (speech, lips) in enumerate(takes):
        lips.save(f"takes/{number}.csv")
        soundfile.write(f"takes/{number}.wav", np.column_stack([speech, speech]), RATE, "FLOAT")
    (tmp_path / "takes/notes.txt").write_text("Recorded on Monday")
    assert "from 12 s" in cli("train-lips", "takes", "-o", "face.svm").output
    expected = sv.LipModel.train(*zip(*takes, strict=True), RATE)
    np.testing.assert_array_equal(sv.LipModel.load("face.svm").voice.means, expected.voice.means)
    assert "--force" in cli("train-lips", "takes", "-o", "face.svm", status=1).output
    assert (
        "also an input" in cli("train-lips", "takes/0.wav", "-fo", "takes/0.csv", status=1).output
    )

    cli("lips", "takes/0.csv", "-o", "copy.csv", "--draw", "l.svg", "--sound", "takes/0.wav")
    assert (tmp_path / "copy.csv").read_text() == (tmp_path / "takes/0.csv").read_text()
    assert "Frequency (kHz)" in (tmp_path / "l.svg").read_text()
    assert "also an input" in cli("lips", "copy.csv", "-fo", "copy.csv", status=1).output


def test_files_are_paired_by_name(tmp_path):
    def paired(*names):
        takes = find_takes([tmp_path / name for name in names])
        return [[path.relative_to(tmp_path).as_posix() for path in take] for take in takes]

    for name in [
        "a/1.WAV",
        "a/1.csv",
        "a/1.mp4",
        "a/2.mov",
        "b/1.flac",
        "b/1.csv",
        "c/3.wav",
        "d/3.tsv",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert paired("a", "b") == [["a/1.WAV", "a/1.csv"], ["a/2.mov"] * 2, ["b/1.flac", "b/1.csv"]]
    assert paired("b/1.flac", "b/1.csv") == paired("b/1.csv") == [["b/1.flac", "b/1.csv"]]
    assert paired("c", "d") == [["c/3.wav", "d/3.tsv"]]
    with pytest.raises(ValueError, match=r"3\.wav needs a lip table or video"):
        paired("c")
