"""One self-contained web page: tables, charts, and examples to look at and listen to."""

import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files

import numpy as np

from sottovoce.checks import Floats
from sottovoce.evaluation.methods import UNPROCESSED
from sottovoce.evaluation.plan import Plan
from sottovoce.evaluation.recording import Recording, read_at
from sottovoce.evaluation.reports import media, tables
from sottovoce.evaluation.reports.charts import bar_chart
from sottovoce.evaluation.reports.tables import Table, number, printable
from sottovoce.evaluation.results import Results
from sottovoce.evaluation.scores import SCORES
from sottovoce.io import audio

# These keep the page small enough to open and to send, whatever the size of the corpus.
MOST_EXAMPLES, MOST_PLAYERS, EXAMPLE_SECONDS, MOST_ROWS = 12, 72, 10, 300


def page(results: Results, plan: Plan) -> Iterator[str]:
    """The page, piece by piece."""
    head, tail = (
        files(__package__).joinpath("page.html").read_text("utf-8").split("<!-- report -->")
    )
    yield head
    minutes = np.nansum(results.durations) / 60
    yield f"<p class='note'>{len(results.scenes):,} files, {minutes:,.1f} minutes. "
    yield f"{tables.LEGEND}</p>"
    yield _table(tables.overview(results))
    if results.failures:
        yield f"<h2 id='failures'>Failures: {len(results.failures):,}</h2>"
        rows = [[printable(text) for text in failure] for failure in results.failures[:MOST_ROWS]]
        yield _table(Table("", [["Scene", "Method", "Reason"], *rows]), style="prose")

    for index, score in enumerate(results.scores):
        yield f"<h2 id='scores{index or ''}'>{SCORES[score].title}</h2>"
        yield f"<div class='wide'>{bar_chart(results, score)}</div>"
        yield _table(tables.means(results, score)._replace(title=""))
        yield "<details><summary>Paired differences</summary>"
        yield _table(tables.differences(results, score)) + "</details>"

    yield "<h2 id='listen'>Listen</h2><p class='note'>The median file of each condition, up to "
    yield f"{EXAMPLE_SECONDS} s and {media.RATE // 2000} kHz. A file's pictures share one scale of "
    yield f"{media.RANGE_DB} dB, and its players one gain. "
    yield "Start another player to switch in place.</p>"
    for row in _example_rows(results):
        yield _example(results, plan, row)

    yield "<h2 id='files'>Files</h2>" + _table(_file_table(results))
    yield "<h2 id='settings'>Settings</h2>"
    yield f"<pre>{escape(json.dumps(results.settings, indent=2))}</pre>"
    yield tail


def _table(table: Table, style: str = "") -> str:
    header, *body = ([escape(cell) for cell in row] for row in table.rows)
    caption = f"<caption>{escape(table.title)}</caption>" if table.title else ""
    rows = "".join(
        f"<tr><th scope='row'>{label}<td>{'<td>'.join(cells)}" if cells else ""
        for label, *cells in body
    )
    return (
        f"<div class='wide'><table class='{style}'>{caption}<thead><tr><th>{'<th>'.join(header)}"
        f"<tbody>{rows}</table></div>\n"
    )


def _gains(results: Results) -> Floats:
    """For each scene, the methods' mean gain in the first score; NaN if one is missing."""
    first = results.values[:, :, 0]
    gains: Floats = first.mean(axis=1) - first[:, results.methods.index(UNPROCESSED)]
    return gains


def _file_table(results: Results) -> Table:
    title, decimals, _ = SCORES[results.scores[0]]
    shown = list(range(len(results.scenes)))
    if len(shown) > MOST_ROWS:
        shown = (
            np.nan_to_num(_gains(results), nan=-np.inf).argsort(kind="stable")[:MOST_ROWS].tolist()
        )
        title += f": the {MOST_ROWS} files that gained least. files.csv has them all."
    rows = [["Scene", "Condition", *map(printable, results.methods)]]
    for row in shown:
        scene, values = results.scenes[row], results.values[row, :, 0]
        rows.append([printable(scene.name), printable(scene.condition)])
        rows[-1] += [number(value, decimals) for value in values]
    return Table(title, rows)


def _example_rows(results: Results) -> list[int]:
    """The scene of each condition whose gain is the median."""
    gains = _gains(results)
    playable = [
        sorted(
            (row for row in results.rows(condition) if results.durations[row] > 0),
            key=lambda row: np.nan_to_num(gains[row]),
        )
        for condition in results.conditions or [None]
    ]
    chosen = [rows[len(rows) // 2] for rows in playable if rows]
    return chosen[: max(1, min(MOST_EXAMPLES, MOST_PLAYERS // (len(results.methods) + 1)))]


def _example(results: Results, plan: Plan, row: int) -> str:
    scene = results.scenes[row]
    recording = Recording.read(scene, plan.channels)
    title, decimals, _ = SCORES[results.scores[0]]
    failed = {failure.method for failure in results.failures if failure.scene == scene.name}

    def excerpt(samples: Floats) -> Floats:
        first = np.atleast_2d(samples.T)[0, : EXAMPLE_SECONDS * recording.rate]
        return audio.resample(np.ascontiguousarray(first), recording.rate, media.RATE)

    clips = []
    for method, value in zip(results.methods, results.values[row, :, 0], strict=True):
        if method not in failed:
            path = plan.audio_of(scene, method)
            samples = read_at(path, recording.rate) if path else recording.noisy
            clips.append((method, f"{title} {number(value, decimals)}", excerpt(samples)))
    clips.append(("clean", "", excerpt(recording.clean)))

    gain = 0.9 / (max(np.abs(samples).max(initial=0) for *_, samples in clips) or 1)
    top = float(media.levels(gain * clips[0][2]).max())
    figures = (
        f"<figure><figcaption><b>{_text(name)}</b><span>{score}</span></figcaption>"
        f"<img alt='Spectrogram' src='{media.spectrogram_url(media.levels(gain * samples), top)}'>"
        f"<audio controls src='{media.sound_url(gain * samples)}'></audio></figure>"
        for name, score, samples in clips
    )
    heading = f"<h3>{_text(scene.name)} <small>{_text(scene.condition)}</small></h3>"
    return f"{heading}<div class='example'>{''.join(figures)}</div>\n"


def _text(text: str) -> str:
    return escape(printable(text))
