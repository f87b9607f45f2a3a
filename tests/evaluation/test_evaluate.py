import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import sottovoce as sv
from sottovoce import evaluation as ev
from sottovoce.evaluation.training import MOST_SENTENCES, leave_one_out

RATE = 16000


def test_scores_are_summarised_by_condition(scenes, cancel):
    results = ev.evaluate(scenes, cancel)
    assert results.methods == ("unprocessed", "cancel")
    assert results.conditions == ("hum+0", "hum+10")
    assert results.mean("unprocessed", "snr", "hum+10").mean == pytest.approx(10, abs=0.02)
    gain = results.difference("cancel", "unprocessed")
    assert gain.mean == pytest.approx(20, abs=0.5)
    assert (
        gain.margin < results.mean("cancel").margin / 10
    )  # Pairing removes the conditions' spread.
    assert results.speed("cancel") > 1


def test_our_methods_run_with_the_listed_training(scenes, sources):
    scene = replace(scenes[0], training=sources / "speech")
    clips = [soundfile.read(path, dtype="float32")[0] for path in sorted(scene.training.iterdir())]
    noisy, clean = soundfile.read(scene.noisy, dtype="float32")[0], soundfile.read(scene.clean)[0]
    model = sv.SpeechModel.train(clips, RATE, seed=3)
    expected = ev.snr(clean, sv.denoise(*noisy.T, RATE, model=model, method="ntf"))
    assert expected > 5
    assert ev.evaluate([scene], "ntf", seed=3).mean("ntf").mean == pytest.approx(expected)
    assert ev.evaluate([scenes[0]], "ntf", model=model).mean("ntf").mean == pytest.approx(expected)
    assert ev.evaluate([scene], "ntf", training="none").mean("ntf").mean != pytest.approx(expected)


def test_a_function_gets_what_it_asks_for_and_keeps_its_own_defaults(scenes):
    def oracle(mixture, rate, clean, scene, seed, model=0.9):
        assert (mixture.shape, rate, scene, seed) == ((RATE, 2), RATE, scenes[0], 7)
        return model * clean

    assert ev.evaluate(scenes[:1], oracle, seed=7).mean("oracle").mean == pytest.approx(
        20, abs=1e-3
    )


def test_a_method_that_works_in_place_spoils_no_other(scenes, cancel):
    def vandal(body, air, rate, clean):
        body[:] = air[:] = clean[:] = 0
        return body

    after = ev.evaluate(scenes, [vandal, cancel]).per_scene("cancel")
    np.testing.assert_array_equal(after, ev.evaluate(scenes, cancel).per_scene("cancel"))


def test_outputs_are_matched_to_their_sources(sources, rng):
    talkers = [sources / "speech/a.wav", sources / "speech/b.wav"]
    for path in talkers:
        bursts = rng.normal(0, 0.1, (20, 1600)) * rng.uniform(size=(20, 1)) ** 2
        soundfile.write(path, bursts.ravel(), RATE)
    responses = [sources / "left.wav", sources / "right.wav"]
    soundfile.write(responses[0], [[0.5, 0.25]], RATE)
    soundfile.write(responses[1], [[0.25, 0.5]], RATE)
    scenes = ev.convolve_corpus(talkers, responses, sources / "mixed").scenes

    def swapped(mixture, rate, clean):
        return clean[:, ::-1] * [0.9, 0.99]

    assert ev.evaluate(scenes, swapped).mean("swapped").mean == pytest.approx(30, abs=0.01)
    separated = ev.evaluate(scenes, ["separate", "auxiva"], scores="si_sdr")
    assert separated.difference("separate", "unprocessed", "si_sdr").mean > 10
    assert not separated.failures


def test_extract_takes_its_lips_from_the_scene_list(shared, tmp_path):
    clips = sorted((shared / "data/lips/s1").glob("*.flac"))
    sounds = [soundfile.read(clip)[0] for clip in clips[:11]]
    tracks = [sv.read_lips(clip.with_suffix(".csv")) for clip in clips[:10]]
    sv.LipModel.train(sounds[:10], tracks, RATE).save(tmp_path / "face.svm")
    other = soundfile.read(shared / "data/talkers/slt/arctic_a0001.flac")[0][: len(sounds[10])]
    noisy, images = ev.mix_sources(
        [sounds[10], other], [[[0.5, 0.2]], [[0.5, -0.4]]], sensor_snr=40
    )
    (tmp_path / "one").mkdir()
    soundfile.write(tmp_path / "one/noisy.wav", noisy, RATE)
    soundfile.write(tmp_path / "one/clean.wav", images[:, 0], RATE)
    lips = clips[10].with_suffix(".csv")
    (tmp_path / "scenes.tsv").write_text(f"scene\tlips\tlip_model\none\t{lips}\tface.svm\n")
    results = ev.evaluate(tmp_path, "extract", scores="sdr")
    assert results.difference("extract", "unprocessed", "sdr").mean > 5


def test_a_folder_of_outputs_may_have_another_rate_and_a_frame_less(scenes, tmp_path):
    (tmp_path / "theirs").mkdir()
    for scene in scenes[1:]:
        clean = soundfile.read(scene.clean)[0]
        output = soxr.resample(0.9 * clean, RATE, 48000)[: -3 if scene != scenes[2] else 9000]
        soundfile.write(tmp_path / "theirs" / f"{scene.name}.wav", output, 48000)
    results = ev.evaluate(scenes, tmp_path / "theirs")
    assert results.mean("theirs") == pytest.approx((20, 0, 4, 2), abs=0.2)
    missing, short = results.failures
    assert "theirs/hum+0-a.*: No such file" in missing.reason
    assert "lasts 0.19 s" in short.reason


def test_failures_are_listed_and_spoil_nothing(scenes, cancel):
    def fragile(body, air, rate, scene):
        return {"a": body, "b": body * np.nan}[scene.sentence]

    scenes[3].noisy.write_text("not audio")
    results = ev.evaluate(scenes[:4], [fragile, cancel])
    assert [(scene[-1], method) for scene, method, _ in results.failures] == [
        ("b", "fragile"), ("c", "fragile"), ("a", "unprocessed"), ("a", "fragile"), ("a", "cancel")
    ]  # fmt: skip
    assert "holds nan" in results.failures[0].reason
    assert results.failures[1].reason == "KeyError: 'c'"
    assert results.mean("cancel")[2:] == (3, 1)


def test_silent_and_short_files_are_counted_as_missing(scenes, cancel, tmp_path):
    soundfile.write(scenes[0].clean, np.zeros(RATE), RATE)
    for path in (scenes[1].noisy, scenes[1].clean):
        soundfile.write(path, soundfile.read(path)[0][2000:2100], RATE)
    results = ev.evaluate(scenes[:3], cancel, tmp_path / "report", scores=["snr", "stoi"])
    assert not results.failures
    assert results.mean("cancel", "snr")[2:] == (2, 1)
    assert results.mean("cancel", "stoi").mean == results.per_scene("cancel", "stoi")[2]
    assert "(2 missing)" in str(results)


@pytest.mark.parametrize("labelled", [True, False])
def test_leave_one_out_never_trains_on_a_take_of_the_sentence(scenes, labelled):
    quieter = 0.3 * soundfile.read(scenes[3].clean)[0]
    soundfile.write(scenes[3].clean, quieter, RATE, "PCM_16")
    given = scenes if labelled else [replace(scene, sentence="") for scene in scenes]
    pools = ["".join(path.parent.name[-1] for path in files) for files in leave_one_out(given)]
    assert pools == ["bc", "ac", "ab"] * 2


def test_leave_one_out_draws_on_the_training_folder(scenes, sources):
    lombard = replace(scenes[1], sentence="a", training=sources / "speech")
    assert [[path.stem for path in files] for files in leave_one_out([lombard])] == [["c"]]
    with pytest.raises(ValueError, match="other than"):
        ev.evaluate(scenes[::3], "ntf", training="leave-one-out")


def test_leave_one_out_trains_on_a_bounded_number_of_sentences(tmp_path, rng):
    paths = [tmp_path / f"{n}.wav" for n in range(MOST_SENTENCES + 9)]
    for path in paths:
        soundfile.write(path, rng.normal(0, 0.1, 200), RATE)
    pools = leave_one_out([ev.Scene(path.stem, path, path) for path in paths])
    for path, files in zip(paths, pools, strict=True):
        assert len(set(files) - {path}) == MOST_SENTENCES


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "wiener"}, "not a method"),
        ({"methods": [lambda *_: 0, lambda *_: 1]}, "name of its own"),
        ({"methods": "ntf", "scores": ["mos"]}, "Choose one of 'snr'"),
        ({"methods": "ntf", "baseline": "nmf"}, "baseline"),
        ({"methods": "ntf", "jobs": 0}, "jobs"),
    ],
)
def test_bad_settings_are_refused_before_any_work(scenes, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        ev.evaluate(scenes, output=tmp_path / "report", **options)
    assert not (tmp_path / "report").exists()


def test_a_run_repeats_exactly_on_any_workers(scenes, tmp_path):
    options = {"methods": "nmf", "training": "leave-one-out", "seed": 4}
    first = ev.evaluate(scenes, output=tmp_path / "first", jobs=3, **options)
    np.testing.assert_array_equal(first.values, ev.evaluate(scenes, jobs=1, **options).values)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        second = ev.evaluate(scenes, output=tmp_path / "second", executor=pool, **options)
    assert not first.failures
    np.testing.assert_array_equal(first.values, second.values)
    assert first.settings == second.settings
    assert (first.settings["sottovoce"], first.settings["seed"]) == (sv.__version__, 4)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results_and_resumes(scenes, cancel, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"methods": ["ntf", cancel], "training": "leave-one-out"}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        options |= {"output": tmp_path / "report"}
        remote = ev.evaluate(scenes, executor=client.get_executor(), **options)
    assert not remote.failures
    assert ev.evaluate(scenes, **options).reused == 18
    np.testing.assert_array_equal(
        remote.values, ev.evaluate(scenes, resume=False, **options).values
    )


def test_the_command_takes_a_list_a_function_and_its_own_outputs(cli, scenes, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("my_method.py").write_text("def cancel(body, air, rate):\n    return body + 1.8 * air\n")
    output = cli(
        "evaluate", "scenes/scenes.tsv", "-m", "my_method:cancel", "-m", "semi-bss", "-o", "one"
    ).output
    assert "Gain over unprocessed" in output
    assert "not a function" in cli("evaluate", "scenes", "-m", "my_method:typo", status=2).stderr
    cli("evaluate", "scenes", "-m", "again=one/audio/cancel", "-s", "snr", "-o", "two")
    one, two = (
        json.loads(Path(name, "results.json").read_text())["files"] for name in ("one", "two")
    )
    assert two[1]["snr"] == pytest.approx(one[1]["snr"], abs=0.01)
    assert one[2]["snr"] > one[0]["snr"] + 10


def test_the_command_pairs_folders_and_names_the_option_for_channels(cli, scenes):
    noisy, clean = soundfile.read(scenes[0].noisy)[0], soundfile.read(scenes[0].clean)[0]
    three = np.c_[np.zeros(RATE), noisy[:, ::-1]]
    for folder, samples in {
        "body": noisy[:, 0],
        "air": noisy[:, 1],
        "clean": clean,
        "three": three,
    }.items():
        Path(folder).mkdir()
        soundfile.write(f"{folder}/é 1.WAV", samples, RATE, "FLOAT")
    options = ["--clean", "clean", "-m", "semi-bss", "-s", "snr"]
    assert "--air" in cli("evaluate", "body", *options, status=1).stderr
    assert "--channels" in cli("evaluate", "three", *options, status=1).stderr
    assert "--clean" in cli("evaluate", "body", status=2).stderr
    paired = cli("evaluate", "body", "--air", "air", *options).output
    chosen = cli("evaluate", "three", "--channels", 2, 1, *options).output
    assert paired.splitlines()[:4] == chosen.splitlines()[:4]
