import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from sottovoce import evaluation as ev

MARKUP = "<img src=x onerror=\"document.title='run'\"></svg>&amp;"
FORMULA = "=1+1"
LATEX = r"[50%] a_b & \input{x} $#~^"


@pytest.fixture
def report(scenes, cancel, tmp_path):
    """A report whose names all look like code, with a failure and a missing score."""
    names = [MARKUP, FORMULA, LATEX, "red\x1b[31m", "silent", "broken"]
    scenes = [
        replace(s, name=n, condition=names[i % 3])
        for i, (s, n) in enumerate(zip(scenes, names, strict=True))
    ]
    soundfile.write(scenes[4].clean, np.zeros(16000), 16000)
    scenes[5].noisy.write_text("not audio")
    methods = {MARKUP: cancel, LATEX: lambda body, air, rate: body + air}
    return ev.evaluate(scenes, methods, tmp_path / "report"), tmp_path / "report"


def test_csv_holds_the_scores_and_no_formula(report):
    results, folder = report
    for name in ("summary.csv", "files.csv"):
        with (folder / name).open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert [row["scene"] for row in rows[:12:3]] == [MARKUP, "'=1+1", LATEX, r"red\x1b[31m"]
    snrs = [float(row["snr"] or "nan") for row in rows]
    np.testing.assert_array_equal(snrs, results.values[:, :, 0].ravel())
    assert "cannot be read" in rows[-1]["error"]


def test_json_is_strict_and_complete(report):
    results, folder = report
    content = json.loads((folder / "results.json").read_text(), parse_constant=pytest.fail)
    assert content["settings"] == results.settings
    assert content["files"][12]["snr"] is None
    wanted = {"condition": None, "method": MARKUP, "score": "snr"}
    (row,) = (row for row in content["summary"] if wanted.items() <= row.items())
    assert (row["mean"], row["margin"], row["scored"], row["missing"]) == results.mean(MARKUP)
    assert (row["gain"], row["gain_margin"]) == results.difference(MARKUP, "unprocessed")[:2]


def test_latex_keeps_names_as_text(report):
    text = (report[1] / "tables.tex").read_text()
    assert r"{[}50\%] a\_b \& \textbackslash{}input\{x\} \$\#\textasciitilde{}" in text
    assert r"\input" not in text


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(report):
    document = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    )
    (report[1] / "paper.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=report[1], check=True)


def test_bars_are_as_tall_as_the_means(scenes, cancel):
    results = ev.evaluate(scenes, {MARKUP: cancel})
    chart = ElementTree.fromstring(ev.bar_chart(results, methods=[MARKUP]))
    bars = [p for p in chart.findall(".//{*}path[@clip-path]") if "#9aa0a6" in p.get("style")]
    heights = [np.ptp(np.array(re.findall(r"[\d.]+", bar.get("d")), float)[1::2]) for bar in bars]
    means = [results.mean(MARKUP, "snr", condition).mean for condition in ("hum+0", "hum+10", None)]
    np.testing.assert_allclose(np.divide(heights, means), heights[0] / means[0], rtol=0.01)
    assert MARKUP in chart.itertext()


def test_a_chart_keeps_names_as_text(scenes, cancel):
    names = [LATEX, "_$x$", "雨"]
    chart = ev.bar_chart(ev.evaluate(scenes[:1], dict.fromkeys(names, cancel)))
    assert set(names) < set(ElementTree.fromstring(chart).itertext())


def test_the_terminal_gets_no_control_characters(scenes, cancel):
    text = str(ev.evaluate([replace(scenes[0], condition="red\x1b[31m")], cancel))
    assert r"red\x1b[31m" in text
    assert "\x1b" not in text


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and chromedriver")
    options = webdriver.ChromeOptions()
    for flag in (
        "headless",
        "no-sandbox",
        "mute-audio",
        "autoplay-policy=no-user-gesture-required",
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


SWITCH_PLAYERS = """
const [first, second] = document.querySelectorAll("audio");
first.playbackRate = second.playbackRate = 0.1;
first.currentTime = 0.5;
return first.play().then(() => second.play())
  .then(() => [first.paused, second.paused, second.currentTime >= 0.5, second.duration]);
"""


@pytest.mark.slow
def test_the_page_works_on_its_own_in_a_browser(report, browser, tmp_path):
    alone = shutil.move(report[1] / "report.html", tmp_path / "alone.html")
    shutil.rmtree(report[1])
    browser.get(alone.as_uri())
    text = browser.find_element("tag name", "main").text
    assert browser.title == "sottovoce evaluation"
    assert MARKUP in text
    assert "cannot be read as audio" in text
    assert f"{report[0].mean(MARKUP).mean:.1f} ±" in text
    assert [chart.size["height"] > 200 for chart in browser.find_elements("tag name", "svg")] == [
        True
    ] * 3
    heights = browser.execute_script("return [...document.images].map(i => i.naturalHeight)")
    assert heights == [257] * 12
    assert browser.execute_script(SWITCH_PLAYERS) == [True, False, True, 1]
    assert browser.get_log("browser") == []
