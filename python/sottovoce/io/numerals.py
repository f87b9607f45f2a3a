"""A table's numbers, with decimal points or commas and with thousands grouped or not."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import AnyPath

_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(
    ["", "-", "na", "n/a", "#n/a", "null", "none"], math.nan
)
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 2,960 may be 2960 or 2.96.
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,])\d{3}(\1\d{3})+")
_OTHER_MARK = {".": ",", ",": "."}


def numbers(
    columns: Mapping[str, list[str]], lines: Sequence[int], path: AnyPath
) -> dict[str, NDArray[np.float64]]:
    """Each column's values. An ambiguous cell follows its column, or else the rest of the table."""
    marks = {name: _decimal_marks(cells) for name, cells in columns.items()}
    in_table = set().union(*marks.values())

    def values(name: str, cells: list[str]) -> NDArray[np.float64]:
        decimal = marks[name] or in_table
        if not decimal and all("." in cell for cell in cells):  # As a fixed format writes.
            decimal = {"."}
        if decimal == {"."}:
            with suppress(ValueError):
                return np.array(cells, np.float64)
        result = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                result[row] = _number(_tidied(cell), decimal)
            except ValueError as error:
                place = f"{path}, line {lines[row]}: {cell.strip()[:40]!r} under {name}"
                raise ValueError(f"{place} {error}") from None
        return result

    return {name: values(name, cells) for name, cells in columns.items()}


def _decimal_marks(cells: list[str]) -> set[str]:
    """The marks that, in some cell, can only stand before decimals."""
    present = filter("".join(cells).__contains__, ".,")
    return {mark for mark in present if any(_decimal_mark(_tidied(c)) == mark for c in cells)}


def _decimal_mark(text: str) -> str | None:
    """The last point or comma, unless it may group thousands."""
    last = max(text.rfind("."), text.rfind(","))
    return (
        None if last < 0 or _AMBIGUOUS.fullmatch(text) or _GROUPED.fullmatch(text) else text[last]
    )


def _number(text: str, decimal: set[str]) -> float:
    if text in _WORDS:
        return _WORDS[text]
    if mark := _decimal_mark(text):
        text = text.replace(_OTHER_MARK[mark], "")
    elif unclear := _AMBIGUOUS.fullmatch(text):
        if len(decimal) != 1:
            raise ValueError("may hold thousands or decimals. Save it with no thousands separator.")
        text = text if unclear[1] in decimal else text.replace(unclear[1], "")
    else:
        text = re.sub("[.,]", "", text)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError("is not a number. Mend the cell, or remove the row.") from None


def _tidied(cell: str) -> str:
    return re.sub(r"[\s'’]", "", cell.casefold()).replace("\N{MINUS SIGN}", "-")
