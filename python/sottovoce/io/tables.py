"""Delimited text tables, as programs, people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import chardet

from sottovoce.checks import AnyPath

DELIMITERS = ",;\t|"
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
HEADER_SEARCH_LINES = 50
LONGEST_HEADER = 1 << 16

ColumnFinder = Callable[[list[str]], dict[str, int]]
"""Maps a line's cells to {column name: position}; to nothing if that line is not the header."""


class Row(NamedTuple):
    """A line's number, counted from 1, and its stripped cells by column name."""

    line: int
    cells: dict[str, str]


def column_name(heading: str) -> str:
    """The name under which a heading is known: " Lip Width " is "lip_width"."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def as_line(cells: Iterable[object], **dialect: Any) -> str:
    """A row as `csv.writer` writes it."""
    with io.StringIO() as line:
        csv.writer(line, **dialect).writerow(cells)
        return line.getvalue()


def read_table(path: AnyPath, required: Sequence[str]) -> list[Row]:
    """Every named column of the table whose header has all the `required` names."""

    def find_columns(headings: list[str]) -> dict[str, int]:
        names = [column_name(heading) for heading in headings]
        return positions(names, path) if set(required) <= set(names) else {}

    lines, columns = read_columns(path, find_columns, expected=", ".join(required))
    return [
        Row(line, {name: cells[row].strip() for name, cells in columns.items()})
        for row, line in enumerate(lines)
    ]


def positions(names: Sequence[str], path: AnyPath) -> dict[str, int]:
    """Where each name stands in a header. Empty names are left out and repeated ones refused."""
    found: dict[str, int] = {}
    for position, name in enumerate(names):
        if name and found.setdefault(name, position) != position:
            raise ValueError(f"{path} has two columns for {name!r}. Remove or rename one.")
    return found


def read_columns(
    path: AnyPath, find_columns: ColumnFinder, expected: str
) -> tuple[list[int], dict[str, list[str]]]:
    """The rows' line numbers, and their cells by column. Blank rows and repeated headers go."""
    with io.StringIO(_text(path), newline="") as file:
        opening = list(islice(file, HEADER_SEARCH_LINES))
        header = _find_header(opening, find_columns)
        if header is None:
            raise ValueError(
                f"{path} has no header row that names {expected}. "
                "Add one, and save the table as CSV or tab-separated text."
            )
        body = chain(opening[header.line :], file)
        reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True)
        width, places = len(header.cells), list(header.columns.values())
        lines: list[int] = []
        kept: list[str] = []
        try:
            for cells in reader:
                if len(cells) != width:
                    if "".join(cells[width:]).strip():
                        raise ValueError(
                            f"{path}, line {header.line + reader.line_num}: more cells than the "
                            f"header has. Put quotes round any that contains {header.delimiter!r}."
                        )
                    cells += [""] * (width - len(cells))
                if (cells[0].strip() or "".join(cells).strip()) and cells != header.cells:
                    lines.append(header.line + reader.line_num)
                    kept += map(cells.__getitem__, places)
        except csv.Error as error:
            line = header.line + reader.line_num
            raise ValueError(f"{path}, line {line}: {error}. Save it again as CSV.") from None
    return lines, {name: kept[i :: len(places)] for i, name in enumerate(header.columns)}


def _text(path: AnyPath) -> str:
    data = Path(path).read_bytes()
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        ) from None


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    columns: dict[str, int]


def _find_header(lines: list[str], find_columns: ColumnFinder) -> _Header | None:
    """The first line, and its delimiter, in which `find_columns` finds columns."""
    for number, line in enumerate(lines, start=1):
        text = line[:LONGEST_HEADER].replace("\0", "").lstrip("#")
        # Spaces part the columns only where nothing else does, since headings contain them too.
        marks = [mark for mark in DELIMITERS if mark in text]
        for delimiter in marks or (" " if " " in text.strip() else ","):
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
            if columns := find_columns(cells):
                return _Header(number, delimiter, cells, columns)
    return None
