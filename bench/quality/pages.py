"""Markdown for the docs, and the rewriting of the blocks that hold it.

A block is whatever stands between `<!-- begin NAME -->` and `<!-- end NAME -->`.
"""

import re

from bench.quality.places import DOCS, ROOT


def table(header, rows):
    """A table. Floats get one decimal; format a cell yourself for anything else."""

    def line(cells):
        texts = (f"{round(c, 1) + 0.0:.1f}" if isinstance(c, float) else str(c) for c in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def claims(rows):
    """A table of verdicts, from `(claim, whether it holds, the figures that decided)` rows."""
    verdicts = [
        (claim, "**holds**" if holds else "**does not hold**", evidence)
        for claim, holds, evidence in rows
    ]
    return table(["Claim", "On this data", "Measured"], verdicts)


def figure(name, plot, description):
    """Save SVG text or a matplotlib figure in docs/figures, and return Markdown that shows it."""
    path = DOCS / "figures" / f"{name}.{'svg' if isinstance(plot, str) else 'png'}"
    path.parent.mkdir(exist_ok=True)
    if isinstance(plot, str):
        path.write_text(plot, encoding="utf-8")
    else:
        plot.savefig(path, dpi=90, bbox_inches="tight", metadata={"Software": None})
    return f"![{description}](figures/{path.name})"


def rewrite(name, markdown):
    """Put `markdown` in the block called `name`, and return the page that holds it."""
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    block = re.compile(f"{re.escape(begin)}.*?{re.escape(end)}", re.DOTALL)
    for page in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]:
        text = page.read_text(encoding="utf-8") if page.exists() else ""
        if block.search(text):
            page.write_text(block.sub(lambda _: f"{begin}\n{markdown}\n{end}", text), "utf-8")
            return page
    raise LookupError(f"No page has a block for this table. Add {begin} and {end} to one.")
