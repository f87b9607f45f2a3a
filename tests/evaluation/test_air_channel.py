"""Scores against the clean air channel, and recordings with no clean reference."""

import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce import evaluation as ev

RATE = 16000


@pytest.fixture
def worn(sources):
    """Three scenes in worn/, at 5 dB in the body channel and -5 dB in the air."""
    options = {"sensor": "bone", "sensor_snr": 60}
    return ev.mix_corpus(
        sources / "speech", sources / "hum.wav", [5], sources / "worn", **options
    ).scenes


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def halfway(body, air, rate, clean):
    return (air + clean) / 2


halfway.version = 1


def players(folder):
    return re.findall(r"<figcaption><b>(.*?)</b>", Path(folder, "report.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("enhance", lambda body, air: sv.enhance(body, air, RATE)),
        ("enhancer", lambda body, air: sv.Enhancer(RATE).whole(body, air)),
    ],
)
def test_our_enhancers_are_scored_against_the_clean_air_channel(worn, name, function):
    results = ev.evaluate(worn[:1], {"ours": name})
    expected = ev.snr(read(worn[0].clean_air), function(*read(worn[0].noisy).T.copy()))
    assert results.mean("ours").mean == pytest.approx(expected, abs=1e-3)
    assert results.baseline_of("ours") == "unprocessed air"


def test_each_method_gains_over_the_input_of_its_own_channel(worn, cancel, tmp_path):
    results = ev.evaluate(worn, [cancel, halfway], tmp_path / "out", against_air="halfway")
    assert results.mean("unprocessed").mean == pytest.approx(5, abs=0.01)
    assert results.mean("unprocessed air").mean == pytest.approx(-5, abs=0.01)
    with (tmp_path / "out/summary.csv").open() as file:
        rows = {row["method"]: row for row in csv.DictReader(file) if row["score"] == "snr"}
    assert rows["cancel"]["baseline"] == "unprocessed"
    assert float(rows["halfway"]["gain"]) == pytest.approx(6.02, abs=0.01)
    assert re.search(r"halfway +\+6\.0", str(results))
    assert "against the clean air channel: unprocessed air, halfway" in str(results)
    assert players(tmp_path / "out") == [*results.methods, "clean", "clean air"]


def test_a_result_is_not_reused_for_another_channel_or_reference(worn, tmp_path):
    def reused(**options):
        return ev.evaluate(worn[:1], halfway, tmp_path / "out", scores="snr", **options).reused

    assert [reused(), reused(against_air="halfway"), reused(against_air="halfway")] == [0, 1, 3]
    shutil.copy(worn[1].clean_air, worn[0].clean_air)
    assert reused(against_air="halfway") == 0


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_two_channel_clean_file_holds_the_air_channel(worn, order):
    scene = worn[0]
    soundfile.write(scene.clean, np.c_[read(scene.clean), read(scene.clean_air)][:, order], RATE)
    soundfile.write(scene.noisy, read(scene.noisy)[:, order], RATE)
    scenes = [replace(scene, clean_air=None)]
    results = ev.evaluate(scenes, halfway, against_air="halfway", channels=order)
    assert results.values[0, :, 0] == pytest.approx([5, -5, 1.02], abs=0.02)


def test_a_scene_with_no_clean_air_channel_says_so(cli, scenes):
    result = cli("evaluate", "scenes", "-m", "enhance", "-o", "out", "-s", "snr", status=1)
    assert "enhance: The scene has no clean air channel" in result.stderr
    assert "'mine'" in cli("evaluate", "scenes", "--against-air", "mine", status=1).stderr


def test_recordings_with_no_reference_get_a_page_and_no_scores(cli, worn):
    Path("takes").mkdir()
    for scene in worn:
        shutil.copy(scene.noisy, f"takes/{scene.sentence}&.flac")
    arguments = "evaluate", "takes", "-m", "semi-bss", "-m", "enhance", "-o", "out"
    report = cli(*arguments).stdout
    assert "no scores" in report
    assert "SNR" not in report
    assert players("out") == ["unprocessed", "unprocessed air", "semi-bss", "enhance"] * 3
    assert "<h3>a&amp; " in Path("out/report.html").read_text("utf-8")
    assert len(read("out/audio/enhance/a&.flac")) == RATE
    assert "Reused 12" in cli(*arguments).stdout


def test_a_clean_file_is_missed_only_if_other_scenes_have_one(worn, sources, cancel):
    worn[0].clean.unlink()
    assert {failure.scene for failure in ev.evaluate(sources / "worn", cancel).failures} == {
        worn[0].name
    }
    for scene in worn[1:]:
        scene.clean.unlink()
    results = ev.evaluate(sources / "worn", [cancel, halfway])
    assert results.scores == ()
    assert [(f.method, "no clean file" in f.reason) for f in results.failures] == [
        ("halfway", True)
    ] * 3
