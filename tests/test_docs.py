"""Runs the docs' examples, page by page, in a folder that holds the files which they name.

A block that needs hardware or a checkout has `<!-- not run -->` on the line before it.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sottovoce as sv
from bench.quality import faces
from sottovoce.io import audio

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def users_files(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    noisy, rate = audio.read(shared / "scenes/city5-0/noisy.flac")
    clips = [audio.read(path)[0] for path in audio.find([shared / "scenes/training"])[:3]]
    named = {"noisy": noisy, "body": noisy[:, 0], "air": noisy[:, 1], "takes/1": noisy}
    named |= {f"quiet/{number}": clip for number, clip in enumerate(clips)}
    trial = faces.trial(0, "s1", "s4", "kemar", 30)
    named |= {"mix": trial.mixture / abs(trial.mixture).max(), "street": noisy[::-1]}
    trial.lips.save(folder / "face.csv")
    for number, (samples, track) in enumerate(faces.clips("s1")[: faces.TRAINING_CLIPS]):
        named[f"talker/{number}"] = samples
        track.save(folder / f"talker/{number}.csv")
    shutil.copy(shared / "data/lips/video/s1_bbaf2n.mpg", folder / "clip.mp4")
    for name, samples in named.items():
        audio.write(folder / f"{name}.wav", samples, rate)
    sv.SpeechModel.train(clips, rate, iterations=10).save(folder / "me.svm")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, users_files, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    made_here = re.findall(r"-o (\S+\.svm)", text)
    shutil.copytree(
        users_files, tmp_path, ignore=shutil.ignore_patterns(*made_here), dirs_exist_ok=True
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
