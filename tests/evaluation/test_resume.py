"""A second run does what is missing, and never reuses a result that could have changed."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce import evaluation as ev
from sottovoce.evaluation import plan

RATE = 16000


@pytest.fixture
def redone(scenes, tmp_path):
    """Evaluates into one folder, and returns how many results it had to compute."""

    def run(method, given=scenes, **options):
        results = ev.evaluate(
            given, {"m": method}, tmp_path / "report", **{"scores": "snr"} | options
        )
        assert not results.failures
        return 2 * len(given) - results.reused

    return run


def scaled(body, air, rate, gain=1.0):
    return gain * body


scaled.version = 1


def test_only_what_changed_is_redone(redone, scenes, tmp_path):
    assert redone(scaled, scenes[:4]) == 8
    assert redone(scaled) == 4
    assert redone(scaled, seed=1) == 0  # It takes no seed.
    assert redone(partial(scaled, gain=0.5)) == 6
    assert redone(partial(scaled, gain=0.5), channels=[1, 0]) == 12
    assert redone(scaled, scores=["snr", "si_sdr"]) == 12
    assert redone(scaled) == 0
    assert redone(scaled, resume=False) == 12
    (tmp_path / "report/audio/m/hum+0-a.flac").unlink()
    (tmp_path / "report/audio/m/hum+0-b.flac").write_text("damaged")
    assert redone(scaled) == 2


def test_a_change_that_keeps_a_files_size_and_date_is_seen(redone, scenes, sources):
    scene = replace(scenes[0], clean=sources / "speech/a.wav")
    redone(scaled, [scene])
    before = scene.clean.stat()
    scene.clean.write_bytes((sources / "speech/b.wav").read_bytes())
    os.utime(scene.clean, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert scene.clean.stat().st_size == before.st_size
    assert redone(scaled, [scene]) == 2


def test_training_speech_seed_and_our_code_all_count(
    redone, scenes, sources, sentence, monkeypatch
):
    trained = [replace(scenes[0], training=sources / "speech")]
    assert [redone("nmf", trained), redone("nmf", trained)] == [2, 0]
    soundfile.write(sources / "speech/c.wav", sentence(5), RATE)
    assert redone("nmf", trained) == 1
    assert redone("nmf", trained, seed=1) == 1
    assert redone("nmf", trained, training="none") == 1
    monkeypatch.setattr(plan, "package_digest", lambda: "edited")
    assert redone("nmf", trained, training="none") == 2


def test_changed_outputs_of_someone_else_are_scored_again(redone, scenes, sources, sentence):
    given = [replace(scenes[0], name="a")]
    assert [redone(sources / "speech", given), redone(sources / "speech", given)] == [2, 0]
    soundfile.write(sources / "speech/a.wav", sentence(5), RATE)
    assert redone(sources / "speech", given) == 1


def test_a_function_is_run_again_unless_it_states_an_unchanged_version(redone):
    @wraps(sv.denoise)
    def mine(body, air, rate, **_):
        return body

    assert [redone(mine), redone(mine)] == [12, 6]
    mine.version = 1
    assert [redone(mine), redone(mine)] == [6, 0]
    mine.version = 2
    assert redone(mine) == 6
    locked = partial(mine, threads=threading.Lock())
    assert [redone(locked), redone(locked)] == [6, 6]


def test_our_own_functions_are_known_by_their_settings(redone, scenes):
    gentle, firm = (partial(sv.denoise, max_attenuation=limit) for limit in (3, 9))
    assert [redone(method, scenes[:1]) for method in (gentle, gentle, firm)] == [2, 0, 1]


KILLED_ON_THE_FIFTH_SCENE = """
import os, sys, time
from sottovoce.evaluation import evaluate

def method(body, air, rate, scene):
    if scene.name in {"hum+10-b", "or", "a", "few", "others"} and os.getenv("DIE"):
        while len(open("report/journal.jsonl").readlines()) < 8:
            time.sleep(0.01)
        os._exit(9)
    print(scene.name, flush=True)
    return body + 1.8 * air

method.version = 1
evaluate("scenes", method, "report", jobs=1)
"""


def test_a_killed_run_resumes_where_it_stopped(scenes, tmp_path):
    def run(**environment):
        command = [sys.executable, "-c", KILLED_ON_THE_FIFTH_SCENE]
        options = {"cwd": tmp_path, "env": os.environ | environment, "text": True, "timeout": 300}
        return subprocess.run(command, stdout=subprocess.PIPE, **options).stdout.split()

    assert len(run(DIE="1")) == 4
    with (tmp_path / "report/journal.jsonl").open("a") as journal:
        journal.write('["hum+10-b", "method", {"key": "cut sho')
    assert run() == ["hum+10-b", "hum+10-c"]
    assert "missing" not in (tmp_path / "report/tables.tex").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the workers are threads")
@pytest.mark.parametrize("stop", ["kill", "ctrl-c"])
def test_no_worker_outlives_a_stopped_run(scenes, tmp_path, stop):
    scenes[0].noisy.unlink()
    os.mkfifo(scenes[0].noisy)  # Its worker will wait there for ever.
    command = [sys.executable, "-m", "sottovoce", "evaluate", "scenes", "-j2", "-m", "semi-bss"]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, **options) as run, scenes[0].noisy.open("wb"):
        run.kill() if stop == "kill" else os.killpg(run.pid, signal.SIGINT)
        errors = run.communicate(timeout=120)[1]  # The pipe ends when its last holder does.
    assert run.returncode != 0
    assert b"Traceback" not in errors


class DiesWhenUnpickled(str):
    def __reduce__(self):
        return os._exit, (9,)


def test_workers_may_start_elsewhere_and_a_killed_one_leaves_a_report(scenes, cli):
    given = ev.read_scenes("scenes")
    given[2] = replace(given[2], sentence=DiesWhenUnpickled())
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), os.chdir, ("speech",)
    ) as pool:
        results = ev.evaluate(given, "semi-bss", "report", scores="snr", executor=pool)
    assert results.mean("semi-bss")[2:] == (2, 4)
    assert "BrokenProcessPool" in Path("report/report.html").read_text()
    assert len(list(Path("report/audio").rglob("*.flac"))) == 2


def test_no_input_and_no_strangers_file_is_replaced(scenes, sources, tmp_path):
    with pytest.raises(ValueError, match="--force"):
        ev.evaluate(scenes, scaled, sources / "speech")
    ev.evaluate(scenes, scaled, tmp_path / "report")
    outputs = tmp_path / "report/audio/scaled"
    with pytest.raises(ValueError, match="is an input"):
        ev.evaluate(scenes, {"scaled": scaled, "old": outputs}, tmp_path / "report")
    with pytest.raises(ValueError, match="is an input"):
        ev.evaluate(ev.pair_folders(outputs, outputs), scaled, tmp_path / "report", force=True)


def test_scene_names_stay_inside_the_output_and_apart(scenes, tmp_path):
    ev.evaluate([replace(scenes[0], name="../../x")], {"..": scaled}, tmp_path / "report")
    (written,) = (tmp_path / "report/audio").rglob("*.flac")
    np.testing.assert_array_equal(
        soundfile.read(written)[0], soundfile.read(scenes[0].noisy)[0][:, 0]
    )
    with pytest.raises(ValueError, match="share a file name"):
        ev.evaluate(
            [replace(scenes[0], name=name) for name in ("a?", "A*")], scaled, tmp_path / "two"
        )
    with pytest.raises(ValueError, match="listed 2 times"):
        ev.evaluate(scenes[:1] * 2, scaled)
