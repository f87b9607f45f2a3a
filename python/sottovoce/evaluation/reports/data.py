"""Results at full precision, for other programs: CSV and JSON. Both are written row by row."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from sottovoce.evaluation.reports.tables import printable
from sottovoce.evaluation.results import Results

Row = dict[str, Any]


def file_rows(results: Results) -> Iterator[Row]:
    """A row for each scene and method."""
    reasons = {(failure.scene, failure.method): failure.reason for failure in results.failures}
    for row, scene in enumerate(results.scenes):
        for column, method in enumerate(results.methods):
            scores = map(_known, results.values[row, column].tolist())
            yield {
                "scene": scene.name,
                "condition": scene.condition,
                "method": method,
                **dict(zip(results.scores, scores, strict=True)),
                "duration": _known(results.durations[row]),
                "seconds": _known(results.seconds[row, column]),
                "error": reasons.get((scene.name, method)),
            }


def summary_rows(results: Results) -> Iterator[Row]:
    """A row for each condition, method and score. The rows for all files have no condition."""
    for condition in [*results.conditions, None]:
        for method in results.methods:
            for score in results.scores:
                mean = results.mean(method, score, condition)
                gain = results.difference(method, results.baseline, score, condition)
                yield {
                    "condition": condition,
                    "method": method,
                    "score": score,
                    "mean": _known(mean.mean),
                    "margin": _known(mean.margin),
                    "scored": mean.scored,
                    "missing": mean.missing,
                    "baseline": results.baseline,
                    "gain": _known(gain.mean),
                    "gain_margin": _known(gain.margin),
                    "times_real_time": _known(results.speed(method, condition)),
                }


def write_csv(file: TextIO, rows: Iterable[Row]) -> None:
    """Write rows so that a spreadsheet takes no text for a formula."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    for index, row in enumerate(rows):
        if index == 0:
            writer.writerow(row)
        writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in row.values())


def write_json(file: TextIO, results: Results) -> None:
    """Write the settings, the summary and the files' rows as one object."""
    file.write(f'{{\n"settings": {json.dumps(results.settings, indent=2)}')
    for name, rows in [("summary", summary_rows(results)), ("files", file_rows(results))]:
        file.write(f',\n"{name}": [')
        file.writelines(f"{',' if i else ''}\n  {json.dumps(row)}" for i, row in enumerate(rows))
        file.write("\n]")
    file.write("\n}\n")


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _inert(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
