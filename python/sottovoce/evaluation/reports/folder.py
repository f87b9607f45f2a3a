"""The report files of an output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sottovoce.evaluation.plan import Plan
from sottovoce.evaluation.reports import data
from sottovoce.evaluation.reports.charts import bar_chart
from sottovoce.evaluation.reports.page import page
from sottovoce.evaluation.reports.tables import as_latex
from sottovoce.evaluation.results import Results
from sottovoce.io import files


def write_reports(results: Results, plan: Plan, folder: Path) -> None:
    with _text_file(folder / "files.csv") as file:
        data.write_csv(file, data.file_rows(results))
    with _text_file(folder / "summary.csv") as file:
        data.write_csv(file, data.summary_rows(results))
    with _text_file(folder / "results.json") as file:
        data.write_json(file, results)
    with _text_file(folder / "tables.tex") as file:
        file.write(as_latex(results))
    for score in results.scores:
        with _text_file(folder / "figures" / f"{score}.svg") as file:
            file.write(bar_chart(results, score))
    with _text_file(folder / "report.html") as file:
        file.writelines(page(results, plan))


@contextmanager
def _text_file(path: Path) -> Iterator[TextIO]:
    with files.atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        yield file
