"""Bar charts as SVG text."""

import io
import textwrap
import warnings
from collections.abc import Sequence

import numpy as np

from sottovoce.evaluation.reports.tables import printable
from sottovoce.evaluation.results import Results
from sottovoce.evaluation.scores import SCORES

# Grey for the input, then Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#9aa0a6", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"]
COLOURS += ["#332288", "#882255", "#999933", "#222222"]
MOST_GROUPS = 24
# Names stay text, never mathematics or outlines, and the same results give the same file.
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
_STYLE |= {"axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True}


def bar_chart(
    results: Results,
    score: str = "snr",
    *,
    methods: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
) -> str:
    """A score's means by condition and method, with 95 % intervals, as an SVG document."""
    from matplotlib import figure, style

    methods = methods or results.methods
    groups = [(name, name) for name in conditions] if conditions else results.groups()
    shown = [*groups[:-1][: MOST_GROUPS - 1], groups[-1]]
    places, width = np.arange(len(shown)), 0.8 / len(methods)
    with style.context(["default", _STYLE]), warnings.catch_warnings(), io.StringIO() as file:
        warnings.filterwarnings("ignore", "Glyph")  # The reader's fonts draw the text.
        chart = figure.Figure((max(6, len(shown) * max(1, 0.15 * len(methods))), 3))
        axes = chart.add_subplot(ylabel=SCORES[score].title)
        bars = []
        for index, method in enumerate(methods):
            means, margins, *_ = np.transpose([results.mean(method, score, c) for _, c in shown])
            x, colour = places - 0.4 + (index + 0.5) * width, COLOURS[index % len(COLOURS)]
            bars.append(axes.bar(x, means, width, yerr=margins, color=colour, ecolor="#222"))
        labels = [textwrap.fill(printable(name), 12, max_lines=3) for name, _ in shown]
        axes.set_xticks(places, labels)
        axes.grid(axis="y", color="#e4e6e9")
        axes.legend(bars, map(printable, methods), loc=(1.01, 0), frameon=False)
        chart.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
        return "<svg" + file.getvalue().partition("<svg")[2]
