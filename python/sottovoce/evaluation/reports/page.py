"""One self-contained web page: tables, charts, and examples to look at and listen to."""

import base64
import io
import json
import re
from collections.abc import Iterator, Mapping
from html import escape
from importlib.resources import files

import numpy as np

from sottovoce.checks import Floats
from sottovoce.evaluation.plan import Plan
from sottovoce.evaluation.recording import Recording
from sottovoce.evaluation.reports.tables import Table, as_html, html_text, number
from sottovoce.evaluation.results import INPUTS, UNPROCESSED_AIR, Results
from sottovoce.evaluation.scores import SCORES
from sottovoce.io import audio
from sottovoce.stft import stft

# These keep the page small enough to open and to send, whatever the size of the corpus.
MOST_EXAMPLES, MOST_PLAYERS, EXAMPLE_SECONDS, MOST_ROWS = 12, 72, 10, 300
RATE, RANGE_DB = 16000, 70


def page(results: Results, plan: Plan, charts: Mapping[str, str]) -> Iterator[str]:
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    head, tail = template.split("<!-- report -->")
    yield head if results.scores else re.sub(r'<a href="#(scores|files)">\w+</a>', "", head)
    minutes = np.nansum(results.durations) / 60
    yield f"<p class='note'>{len(results.scenes):,} files, {minutes:,.1f} minutes. "
    yield f"{html_text(results.legend())}</p>"
    yield as_html(results.overview())
    if results.failures:
        yield f"<h2 id='failures'>Failures: {len(results.failures):,}</h2>"
        rows = map(list, results.failures[:MOST_ROWS])
        yield as_html(Table("", [["Scene", "Method", "Reason"], *rows]), style="prose")

    for index, score in enumerate(results.scores):
        yield f"<h2 id='scores{index or ''}'>{SCORES[score].title}</h2>"
        yield f"<div class='wide'>{charts[score]}</div>"
        yield as_html(results.table_of_means(score)._replace(title=""))
        yield "<details><summary>Paired differences</summary>"
        yield as_html(results.table_of_gains(score)) + "</details>"

    chosen = (
        "The median file of each condition" if results.scores else "Each condition's first files"
    )
    yield f"<h2 id='listen'>Listen</h2><p class='note'>{chosen}, up to "
    yield f"{EXAMPLE_SECONDS} s and {RATE // 2000} kHz. A file's pictures share one scale of "
    yield f"{RANGE_DB} dB, and its players one gain. Start another player to switch in place.</p>"
    yield from (_example(results, plan, row) for row in _example_rows(results))

    if results.scores:
        yield "<h2 id='files'>Files</h2>" + as_html(_file_table(results))
    yield "<h2 id='settings'>Settings</h2>"
    yield f"<pre>{escape(json.dumps(results.settings, indent=2))}</pre>"
    yield tail


def _gains(results: Results) -> Floats:
    """For each scene, the methods' mean gain in the first score; NaN if one is missing."""
    first = results.values[:, :, 0]
    inputs = [results.methods.index(INPUTS[name in results.in_air]) for name in results.methods]
    gains: Floats = (first - first[:, inputs]).mean(axis=1)
    return gains


def _file_table(results: Results) -> Table:
    title, decimals, _ = SCORES[results.scores[0]]
    shown = np.arange(len(results.scenes))
    if len(shown) > MOST_ROWS:
        shown = np.nan_to_num(_gains(results), nan=-np.inf).argsort(kind="stable")[:MOST_ROWS]
        title += f": the {MOST_ROWS} files that gained least. files.csv has them all."
    rows = [["Scene", "Condition", *results.methods]]
    for row in shown.tolist():
        scene, values = results.scenes[row], results.values[row, :, 0]
        rows.append([scene.name, scene.condition, *(number(value, decimals) for value in values)])
    return Table(title, rows)


def _example_rows(results: Results) -> list[int]:
    """The scene of each condition whose gain is the median; with no scores, each's in turn."""
    groups = [
        [row for row in results.rows(condition) if results.durations[row] > 0]
        for condition in results.conditions or [None]
    ]
    if results.scores:
        gains = np.nan_to_num(_gains(results))
        groups = [[sorted(rows, key=gains.item)[len(rows) // 2]] for rows in groups if rows]
    chosen = [rows[turn] for turn in range(MOST_EXAMPLES) for rows in groups if turn < len(rows)]
    return chosen[: max(1, min(MOST_EXAMPLES, MOST_PLAYERS // (len(results.methods) + 1)))]


def _example(results: Results, plan: Plan, row: int) -> str:
    scene = results.scenes[row]
    recording = Recording.read(scene, plan.channels)
    failed = {failure.method for failure in results.failures if failure.scene == scene.name}

    def excerpt(samples: Floats) -> Floats:
        first = np.atleast_2d(samples.T)[0, : EXAMPLE_SECONDS * recording.rate]
        return audio.resample(np.ascontiguousarray(first), recording.rate, RATE)

    clips = []
    for method, values in zip(results.methods, results.values[row], strict=True):
        if method not in failed:
            path, rate = plan.audio_of(scene, method), recording.rate
            heard = (
                audio.read_at(path, rate)
                if path
                else recording.unprocessed(method == UNPROCESSED_AIR)
            )
            first = zip(map(SCORES.__getitem__, results.scores[:1]), values, strict=False)
            caption = "".join(f"{s.title} {number(value, s.decimals)}" for s, value in first)
            clips.append((method, caption, excerpt(heard)))
    answers = {"clean": recording.clean, "clean air": recording.clean_air if plan.in_air else None}
    clips += [(name, "", excerpt(clean)) for name, clean in answers.items() if clean is not None]

    gain = 0.9 / (max(np.abs(samples).max(initial=0) for *_, samples in clips) or 1)
    top = max(float(_levels(gain * c[2]).max()) for c in clips[: 1 + bool(plan.in_air)])
    figures = "".join(_figure(name, score, gain * samples, top) for name, score, samples in clips)
    heading = f"<h3>{html_text(scene.name)} <small>{html_text(scene.condition)}</small></h3>"
    return f"{heading}<div class='example'>{figures}</div>\n"


def _figure(name: str, score: str, samples: Floats, top: float) -> str:
    import soundfile
    from matplotlib.image import imsave

    picture, sound = io.BytesIO(), io.BytesIO()
    imsave(picture, _levels(samples), top - RANGE_DB, top, "magma", "jpeg", "lower")
    soundfile.write(sound, samples, RATE, format="FLAC")
    jpeg, flac = (base64.b64encode(file.getvalue()).decode() for file in (picture, sound))
    return (
        f"<figure><figcaption><b>{html_text(name)}</b><span>{score}</span></figcaption>"
        f"<img alt='Spectrogram' src='data:image/jpeg;base64,{jpeg}'>"
        f"<audio controls src='data:audio/flac;base64,{flac}'></audio></figure>"
    )


def _levels(samples: Floats) -> Floats:
    return np.asarray(20 * np.log10(np.abs(stft(samples, RATE, window=512, hop=256)) + 1e-12))
