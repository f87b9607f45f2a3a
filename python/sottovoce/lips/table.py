"""Lip tracks from plain tables and from OpenFace's output."""

import re
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import AnyPath
from sottovoce.io.numerals import numbers
from sottovoce.io.tables import column_name, positions, read_columns
from sottovoce.lips.track import LipTrack, choose_face

_LENGTH = r"(_(px|pixels?|mm|cm))?"
HEADINGS = {
    "time": re.compile(r"(t|time|time_?stamp)(_(s|secs?|seconds))?|seconds"),
    "milliseconds": re.compile(r"(t|time|time_?stamp)_?(ms|msec|milliseconds)"),
    "width": re.compile(r"((lips?|mouth)_?)?width" + _LENGTH),
    "height": re.compile(r"((lips?|mouth)_?)?height" + _LENGTH),
    "face": re.compile(r"face(_?id)?"),
    "success": re.compile(r"success"),
}
OPENFACE_SPANS = {"width": (60, 64), "height": (62, 66)}
OPENFACE_COLUMNS = [
    f"{axis}_{at}" for span in OPENFACE_SPANS.values() for at in span for axis in "xy"
]


def read_lip_table(path: AnyPath, face: int | None = None) -> LipTrack:
    """The track in a table. Rows may be in any order; failed frames are left out."""
    expected = "time, width and height (or OpenFace's timestamp and x_60 to y_66)"
    lines, columns = read_columns(path, partial(_find_columns, path=path), expected)
    if not lines:
        raise ValueError(f"{path} has a header but no frames.")
    table = numbers(columns, lines, path)

    time = table["time"] if "time" in table else table["milliseconds"] / 1000
    width, height = (_size(table, name) for name in ("width", "height"))
    seen = ~np.isnan(width + height) & (table.get("success", 1) != 0)
    faces = np.nan_to_num(table.get("face", np.zeros(len(lines)))).astype(int)
    seen &= faces == choose_face(np.unique(faces[seen]).tolist(), face, path)

    frames = np.flatnonzero(seen)[np.argsort(time[seen], kind="stable")]
    for fault, wrong in {
        "has no time": np.isnan(time[frames]),
        "repeats an earlier row's time": np.diff(time[frames], prepend=-np.inf) == 0,
        "has a negative width or height": np.minimum(width, height)[frames] < 0,
    }.items():
        if wrong.any():
            raise ValueError(
                f"{path}, line {lines[frames[wrong].min()]} {fault}. Mend or remove it."
            )
    try:
        return LipTrack(time[frames], width[frames], height[frames])
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _find_columns(headings: list[str], path: AnyPath) -> dict[str, int]:
    names = [column_name(heading) for heading in headings]
    roles = [next((role for role in HEADINGS if HEADINGS[role].fullmatch(n)), "") for n in names]
    landmarks = {}
    if set(OPENFACE_COLUMNS) <= set(names):
        # x_60 is in pixels and X_60 in millimetres. If the case was changed, pixels come first.
        exact = [heading.strip() for heading in headings]
        spelling = exact if {"timestamp", *OPENFACE_COLUMNS} <= set(exact) else names
        landmarks = {name: spelling.index(name) for name in OPENFACE_COLUMNS}
    if {"time", "milliseconds"} & set(roles) and (landmarks or {"width", "height"} <= set(roles)):
        return positions(roles, path) | landmarks
    return {}


def _size(table: dict[str, NDArray[np.float64]], name: str) -> NDArray[np.float64]:
    if OPENFACE_COLUMNS[0] not in table:
        return table[name]
    start, end = OPENFACE_SPANS[name]
    across, down = (table[f"{axis}_{end}"] - table[f"{axis}_{start}"] for axis in "xy")
    return np.asarray(np.hypot(across, down))
