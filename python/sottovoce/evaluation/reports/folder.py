"""The report files of an output folder."""

from pathlib import Path

from sottovoce.evaluation.plan import Plan
from sottovoce.evaluation.reports import data
from sottovoce.evaluation.reports.charts import bar_chart
from sottovoce.evaluation.reports.page import page
from sottovoce.evaluation.reports.tables import as_latex
from sottovoce.evaluation.results import Results
from sottovoce.io import files


def write_reports(results: Results, plan: Plan, folder: Path) -> None:
    """Each is written piece by piece, so that a large corpus needs no more memory."""
    charts = {score: bar_chart(results, score) for score in results.scores}
    for name, pieces in {
        "files.csv": data.as_csv(data.file_rows(results)),
        "summary.csv": data.as_csv(data.summary_rows(results)),
        "results.json": data.as_json(results),
        "tables.tex": [as_latex(results.tables(), results.legend())],
        **{f"figures/{score}.svg": [chart] for score, chart in charts.items()},
        "report.html": page(results, plan, charts),
    }.items():
        files.write_text(folder / name, pieces)
