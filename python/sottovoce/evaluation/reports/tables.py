"""Tables of text, and their terminal, LaTeX and HTML forms."""

import math
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

LEGEND = "Means over files ± 95 % confidence intervals. Differences are paired file by file."
_LATEX_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less"}
_LATEX_WORDS |= {">": "greater", "|": "bar"}
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: rf"\text{word}{{}}" for character, word in _LATEX_WORDS.items()}
    | {"[": "{[}", "*": "{*}"}  # After the end of a row, LaTeX would read these as options.
    | {"±": r"$\pm$"}
)


class Table(NamedTuple):
    """Rows of any text, of which the first is the header."""

    title: str
    rows: list[list[str]]


def printable(text: str) -> str:
    """The text with its control characters spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def number(value: float, decimals: int, sign: str = "") -> str:
    """A rounded figure, never "-0.0"; a dash for NaN."""
    return "-" if math.isnan(value) else f"{round(value, decimals) + 0.0:{sign}.{decimals}f}"


def as_text(tables: Iterable[Table], legend: str = LEGEND) -> str:
    lines = []
    for table in tables:
        header, *body = rows = [list(map(printable, row)) for row in table.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines.append(printable(table.title))
        for label, *cells in [header, ["-" * width for width in widths], *body]:
            lines.append("   ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        lines.append("")
    return "\n".join([*lines, printable(legend)])


def as_latex(tables: Iterable[Table], legend: str = LEGEND) -> str:
    lines = [r"% Needs \usepackage{booktabs}"]
    for title, rows in tables:
        header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{_latex(f'{title}. {legend}')}}}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", r"\toprule", header]
        lines += [r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def as_html(table: Table, style: str = "") -> str:
    header, *body = (map(html_text, row) for row in table.rows)
    caption = f"<caption>{html_text(table.title)}</caption>" if table.title else ""
    rows = "".join(f"<tr><th scope='row'>{'<td>'.join(cells)}" for cells in body)
    return (
        f"<div class='wide'><table class='{style}'>{caption}<thead><tr><th>{'<th>'.join(header)}"
        f"<tbody>{rows}</table></div>\n"
    )


def html_text(text: str) -> str:
    return escape(printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX_ESCAPES)
