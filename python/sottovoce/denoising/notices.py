"""Telling the user which parts of a recording were left as they were, and why."""

import warnings
from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sottovoce._native import native

_MOST_NAMED = 5


class PassedThroughWarning(UserWarning):
    """Some of a recording came back untouched."""


class Cause(IntEnum):
    """Warnings of sottovoce.h."""

    IDENTICAL_CHANNELS = 1
    DEAD_AIR = 2
    TOO_SHORT = 5
    DEAD_BODY = 6


class Stretch(NamedTuple):
    start: int
    stop: int
    cause: int


def stretches(causes: NDArray[np.int8], hop: int, length: int) -> list[Stretch]:
    """The runs of frames that have a cause, in samples."""
    edges = np.flatnonzero(np.diff(causes, prepend=0, append=0))
    places = np.clip(edges * hop - hop // 2, 0, length).tolist()
    runs = map(Stretch, places, places[1:], causes[edges[:-1]].tolist())
    return [run for run in runs if run.cause]


class Notices:
    """Gathers the stretches of one recording, and warns once for each cause."""

    def __init__(self, rate: int, name: str = "") -> None:
        self._rate, self._name = rate, name
        self._spans: dict[int, list[list[int]]] = defaultdict(list)

    def add(self, stretch: Stretch) -> None:
        spans = self._spans[stretch.cause]
        if spans and stretch.start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], stretch.stop)
        elif stretch.stop > stretch.start:
            spans.append([stretch.start, stretch.stop])

    def warn(self) -> None:
        for cause, spans in self._spans.items():
            named = [f"{a / self._rate:.2f} to {b / self._rate:.2f} s" for a, b in spans]
            if len(named) > _MOST_NAMED:
                named[_MOST_NAMED:] = [f"and {len(named) - _MOST_NAMED:,} more stretches"]
            if named:
                subject = f"{self._name} passed" if self._name else "The audio passed"
                message = f"{subject} through untouched from {', '.join(named)}."
                warnings.warn(f"{message} {native.describe(cause)}", PassedThroughWarning, 4)
