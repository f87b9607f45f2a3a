"""Summary tables, and their terminal and LaTeX forms."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from sottovoce.evaluation.intervals import Estimate
from sottovoce.evaluation.results import Results
from sottovoce.evaluation.scores import SCORES

LEGEND = "Means over files ± 95 % confidence intervals. Differences are paired file by file."
LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after the end of a row, LaTeX would read these two as options
        "*": "{*}",
        "±": r"$\pm$",
    }
)


class Table(NamedTuple):
    """Rows of plain text, of which the first is the header."""

    title: str
    rows: list[list[str]]


def printable(text: str) -> str:
    """The text with its control characters spelled out."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def groups(results: Results) -> list[tuple[str, str | None]]:
    """A label and a selection for each row of a summary: the conditions, then all files."""
    named: list[tuple[str, str | None]] = [(printable(name), name) for name in results.conditions]
    if len(named) == 1 and all(scene.condition for scene in results.scenes):
        return named
    return [*named, ("all", None)]


def means(results: Results, score: str) -> Table:
    """One score, by condition and method."""
    rows = [["Condition", "Files", *map(printable, results.methods)]]
    for label, condition in groups(results):
        cells = (_cell(results.mean(m, score, condition), score) for m in results.methods)
        rows.append([label, str(len(results.rows(condition))), *cells])
    return Table(SCORES[score].title, rows)


def differences(results: Results, score: str) -> Table:
    """Each method's gain over the baseline in one score, by condition."""
    rows = [["Condition", *map(printable, _rivals(results))]]
    for label, condition in groups(results):
        gains = (
            results.difference(m, results.baseline, score, condition) for m in _rivals(results)
        )
        rows.append([label, *(_cell(gain, score, sign="+") for gain in gains)])
    return Table(f"{SCORES[score].title}: gain over {printable(results.baseline)}", rows)


def overview(results: Results) -> Table:
    """Each method's gain over the baseline in every score, and its speed."""
    rows = [["Method", *(SCORES[score].title for score in results.scores), "Times real time"]]
    for method in results.methods:
        gains = [
            "baseline"
            if method == results.baseline
            else _cell(results.difference(method, results.baseline, score), score, sign="+")
            for score in results.scores
        ]
        speed = results.speed(method)
        rows.append([printable(method), *gains, number(speed, 0 if speed >= 10 else 2)])
    return Table(f"Gain over {printable(results.baseline)}, on all files", rows)


def number(value: float, decimals: int, sign: str = "") -> str:
    """A rounded figure, never "-0.0"; a dash for NaN."""
    return "-" if math.isnan(value) else f"{round(value, decimals) + 0.0:{sign}.{decimals}f}"


def as_text(results: Results) -> str:
    """The summaries in aligned columns."""
    lines = []
    for title, rows in _summaries(results):
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines.append(title)
        for label, *cells in [rows[0], ["-" * width for width in widths], *rows[1:]]:
            lines.append("   ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        lines.append("")
    return "\n".join([*lines, LEGEND])


def as_latex(results: Results) -> str:
    """The summaries as LaTeX tables, for the booktabs package."""
    lines = [r"% Needs \usepackage{booktabs}"]
    for title, rows in _summaries(results):
        header, *body = (
            " & ".join(c.translate(LATEX_ESCAPES) for c in row) + r" \\" for row in rows
        )
        caption = f"{title}. {LEGEND}".translate(LATEX_ESCAPES)
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", r"\toprule", header]
        lines += [r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def _summaries(results: Results) -> Iterator[Table]:
    yield from (means(results, score) for score in results.scores)
    yield overview(results)


def _rivals(results: Results) -> list[str]:
    return [method for method in results.methods if method != results.baseline]


def _cell(value: Estimate, score: str, sign: str = "") -> str:
    decimals = SCORES[score].decimals
    margin = f" ± {number(value.margin, decimals)}" if value.scored > 1 else ""
    missing = f" ({value.missing} missing)" if value.missing else ""
    return number(value.mean, decimals, sign) + margin + missing
