from pathlib import Path

import pytest

from sottovoce.evaluation import pair_folders, read_scenes


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    "text",
    [
        "scene\tcondition\ttraining\n007\t+10\tquiet\ncafé 2\t-5,5\t\n",
        "\ufeffMy scenes;;\r\n Scene ;CONDITION;Training\r\n;;\r\n007;+10;quiet\r\ncafé 2;-5,5\r\n",
        'training,sources,scene,condition\nquiet,1.0,007,+10\n,,café 2,"-5,5"\n',
    ],
)
def test_a_scene_list_is_read_however_it_was_saved(tmp_path, text):
    touch(tmp_path, "007/noisy.flac", "007/clean.WAV", "café 2/noisy.ogg", "café 2/air.wav")
    (tmp_path / "list.csv").write_bytes(text.encode())
    first, second = read_scenes(tmp_path / "list.csv")
    assert (first.name, first.condition, first.training) == ("007", "+10", tmp_path / "quiet")
    assert (first.clean, first.air) == (tmp_path / "007/clean.WAV", None)
    assert (second.condition, second.training, second.air.name) == ("-5,5", None, "air.wav")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\tcondition\na\tb\n", "no header row that names scene"),
        ("scene\tcondition\n", "lists no scenes"),
        ("scene\tcondition\n\tloud\n", "line 2 names no scene"),
        ("scene\tsources\na\t1\nTotal\t1\n", "line 3 is a row of totals"),
        ("scene\tsources\na\ttwo\n", "line 2: sources is 'two'"),
    ],
)
def test_a_bad_scene_list_is_explained(tmp_path, text, message):
    (tmp_path / "scenes.tsv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_scenes(tmp_path)


@pytest.mark.parametrize(
    ("noisy", "clean", "condition"),
    [
        ("p232_001.wav", "p232_001.FLAC", ""),
        ("take.1.wav", "take.1.wav", ""),
        ("5dB/ann/one.wav", "ann/one.wav", "5dB/ann"),
        ("babble/sp01_babble_sn5.wav", "sp01.wav", "babble"),
        ("book_0_snr5_fileid_7.wav", "clean_fileid_7.wav", ""),
    ],
)
def test_folders_pair_as_public_corpora_are_laid_out(tmp_path, noisy, clean, condition):
    decoys = ["p232.wav", "take.wav", "one.wav", "sp0.wav", "clean_fileid_77.wav", "notes.txt"]
    touch(tmp_path / "noisy", noisy, "._resource.wav", "README.txt")
    touch(tmp_path / "clean", clean, *decoys)
    with pytest.warns(UserWarning, match="Skipped"):
        (scene,) = pair_folders(tmp_path / "noisy", tmp_path / "clean")
    assert (scene.clean.relative_to(tmp_path / "clean"), scene.condition) == (
        Path(clean),
        condition,
    )


def test_another_take_is_never_scored_against_the_first(tmp_path):
    touch(tmp_path, "noisy/take.wav", "noisy/take_2.wav", "noisy/take_2_snr5.wav", "clean/take.wav")
    scenes = pair_folders(tmp_path / "noisy", tmp_path / "clean")
    assert [scene.clean.name for scene in scenes] == ["take.wav", "take_2.*", "take_2_snr5.*"]


def test_folders_that_do_not_pair_or_pair_two_ways_are_refused(tmp_path):
    touch(tmp_path, "noisy/a.wav", "clean/b.wav")
    with pytest.raises(ValueError, match="namesake"):
        pair_folders(tmp_path / "noisy", tmp_path / "clean")
    touch(tmp_path, "clean/a.wav", "clean/a.flac")
    with pytest.raises(ValueError, match="same name"):
        pair_folders(tmp_path / "noisy", tmp_path / "clean")
