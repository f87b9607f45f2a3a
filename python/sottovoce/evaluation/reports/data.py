"""Results at full precision, for other programs: CSV and JSON."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from sottovoce.evaluation.reports.tables import printable
from sottovoce.evaluation.results import Results
from sottovoce.io.tables import as_line

Row = dict[str, Any]


def file_rows(results: Results) -> Iterator[Row]:
    """A row for each scene and method."""
    reasons = {(failure.scene, failure.method): failure.reason for failure in results.failures}
    for (i, scene), (j, method) in product(enumerate(results.scenes), enumerate(results.methods)):
        row: Row = {"scene": scene.name, "condition": scene.condition, "method": method}
        row |= zip(results.scores, results.values[i, j].tolist(), strict=True)
        row |= {"duration": results.durations.item(i), "seconds": results.seconds.item(i, j)}
        yield _known(row | {"error": reasons.get((scene.name, method))})


def summary_rows(results: Results) -> Iterator[Row]:
    """A row for each condition, method and score. The rows for all files have no condition."""
    conditions = [*results.conditions, None]
    for condition, method, score in product(conditions, results.methods, results.scores):
        mean, baseline = results.mean(method, score, condition), results.baseline_of(method)
        gain = results.difference(method, baseline, score, condition)
        row: Row = {"condition": condition, "method": method, "score": score, **mean._asdict()}
        row |= {"baseline": baseline, "gain": gain.mean, "gain_margin": gain.margin}
        yield _known(row | {"times_real_time": results.speed(method, condition)})


def as_csv(rows: Iterable[Row]) -> Iterator[str]:
    for index, row in enumerate(rows):
        for cells in [row, row.values()] if index == 0 else [row.values()]:
            yield as_line(map(_inert, cells), quoting=csv.QUOTE_NONNUMERIC)


def as_json(results: Results) -> Iterator[str]:
    yield f'{{\n"settings": {json.dumps(results.settings, indent=2)}'
    for name, rows in [("summary", summary_rows(results)), ("files", file_rows(results))]:
        yield f',\n"{name}": ['
        yield from (f"{',' if i else ''}\n  {json.dumps(row)}" for i, row in enumerate(rows))
        yield "\n]"
    yield "\n}\n"


def _known(row: Row) -> Row:
    return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in row.items()}


def _inert(cell: object) -> object:
    """So that a spreadsheet takes no text for a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)
