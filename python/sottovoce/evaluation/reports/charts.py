"""Bar charts as SVG text."""

import itertools
import math
import textwrap
from collections.abc import Iterator, Sequence
from html import escape

from sottovoce.evaluation.reports.tables import groups, printable
from sottovoce.evaluation.results import Results
from sottovoce.evaluation.scores import SCORES

# Grey for the input, then Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#9aa0a6", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"]
COLOURS += ["#332288", "#882255", "#999933", "#222222"]
MOST_GROUPS = 24
LEFT, TOP, PLOT_HEIGHT, LETTER_WIDTH, LINE_HEIGHT = 56, 14, 230, 7, 18


def bar_chart(
    results: Results,
    score: str = "snr",
    *,
    methods: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
) -> str:
    """A score's means by condition and method, with 95 % intervals, as an SVG document."""
    methods = methods or results.methods
    shown = [(printable(name), name) for name in conditions] if conditions else groups(results)
    if len(shown) > MOST_GROUPS:
        shown = [*shown[: MOST_GROUPS - 1], shown[-1]]
    bars = [[results.mean(m, score, condition) for m in methods] for _, condition in shown]
    ends = [
        bar.mean + side * _whisker(bar.margin) for bar in itertools.chain(*bars) for side in (-1, 1)
    ]
    ticks = _ticks([0.0, *(end for end in ends if not math.isnan(end))])
    group_width = max(76, 11 * len(methods) + 20, 560 // len(shown))
    bar_width = min(36, (group_width - 20) // len(methods))
    right, bottom = LEFT + group_width * len(shown), TOP + PLOT_HEIGHT

    def y(value: float) -> float:
        return round(bottom - PLOT_HEIGHT * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    title = SCORES[score].title
    parts = [f'<g transform="rotate(-90)">{_text(-(TOP + bottom) / 2, 16, title)}</g>']
    for tick in ticks:
        parts.append(
            f'<path d="M{LEFT} {y(tick)}H{right}" stroke="{"#e4e6e9" if tick else "#555"}"/>'
        )
        parts.append(_text(LEFT - 6, y(tick) + 4, f"{tick:g}", "end"))
    for group, ((label, _), group_bars) in enumerate(zip(shown, bars, strict=True)):
        centre = LEFT + group_width * (group + 0.5)
        lines = textwrap.wrap(label, group_width // LETTER_WIDTH + 1, max_lines=2, placeholder="…")
        parts += [_text(centre, bottom + 18 + 14 * row, line) for row, line in enumerate(lines)]
        for index, bar in enumerate(group_bars):
            x = centre + bar_width * (index - (len(methods) - 1) / 2)
            if bar.scored:
                parts.append(
                    f'<path d="M{x} {y(0)}V{y(bar.mean)}" stroke="{_colour(index)}" '
                    f'stroke-width="{bar_width - 1}"><title>{escape(printable(methods[index]))}: '
                    f"{bar.mean:.{SCORES[score].decimals}f}</title></path>"
                )
            if bar.scored > 1:
                low, high = y(bar.mean - bar.margin), y(bar.mean + bar.margin)
                parts.append(f'<path d="M{x} {low}V{high}" stroke="#222"/>')

    height = bottom + 54
    for index, (x, row, name) in enumerate(_legend(methods, right)):
        height = bottom + 54 + LINE_HEIGHT * row
        parts.append(
            f'<path d="M{x} {height - 4}h12" stroke="{_colour(index)}" stroke-width="12"/>'
        )
        parts.append(_text(x + 17, height, name, "start"))
    width, height = right + 12, height + 12
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{title}" width="{width}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">\n'
        f'<rect width="{width}" height="{height}" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _whisker(margin: float) -> float:
    return 0 if math.isnan(margin) else margin


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that span the values in at most eight steps."""
    low, high = min(values), max(values) if any(values) else 1
    decade = 10.0 ** math.floor(math.log10((high - low) / 7))
    step = next(decade * k for k in (1, 2, 5, 10) if decade * k * 7 >= high - low)
    slack = 0.05  # A whisker may poke this share of a step past the last line.
    first, last = math.floor(low / step + slack), math.ceil(high / step - slack)
    return [step * k for k in range(first, last + 1)]


def _legend(methods: Sequence[str], right: int) -> Iterator[tuple[int, int, str]]:
    x, row = LEFT, 0
    for name in map(printable, methods):
        width = 32 + LETTER_WIDTH * len(name)
        if x > LEFT and x + width > right:
            x, row = LEFT, row + 1
        yield x, row, name
        x += width


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
