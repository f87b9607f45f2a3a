"""The outcome of a run: a score for each scene and method, and their summaries."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sottovoce.evaluation.intervals import Estimate, estimate
from sottovoce.evaluation.scenes import Scene

Conditions = str | Sequence[str] | None


@dataclass(frozen=True)
class Outcome:
    """What one method made of one scene."""

    key: str | None = None  #: a digest of all that the outcome depends on; None if not reusable
    scores: dict[str, float] = field(default_factory=dict)
    duration: float = math.nan
    seconds: float = math.nan
    written: str | None = None  #: the digest of the cleaned file
    error: str | None = None
    reused: bool = False


class Failure(NamedTuple):
    """Why a method has no result on a scene."""

    scene: str
    method: str
    reason: str


class Results:
    """What `evaluate` returns. Print it for the tables.

    Attributes:
        values: `(scenes, methods, scores)`, with NaN for a missing score.
        seconds: `(scenes, methods)`: how long each method ran; NaN where nothing ran.
        durations: `(scenes,)`: seconds of audio.
        baseline: The method that the reports' paired differences are taken against.
        reused: How many results came from an earlier run.
        settings: The version, settings and seed of the run.
    """

    def __init__(
        self,
        scenes: Sequence[Scene],
        methods: tuple[str, ...],
        scores: tuple[str, ...],
        baseline: str,
        settings: dict[str, Any],
    ) -> None:
        self.scenes, self.methods, self.scores = scenes, methods, scores
        self.baseline, self.settings = baseline, settings
        self.values = np.full((len(scenes), len(methods), len(scores)), np.nan)
        self.seconds = np.full((len(scenes), len(methods)), np.nan)
        self.durations = np.full(len(scenes), np.nan)
        self.failures: list[Failure] = []
        self.reused = 0

    def enter(self, row: int, method: str, outcome: Outcome) -> None:
        """Fills in what `method` made of the scene in `row`."""
        if outcome.error is not None:
            self.failures.append(Failure(self.scenes[row].name, method, outcome.error))
            return
        column = self.methods.index(method)
        self.values[row, column] = [outcome.scores[score] for score in self.scores]
        self.seconds[row, column], self.durations[row] = outcome.seconds, outcome.duration
        self.reused += outcome.reused

    @property
    def conditions(self) -> tuple[str, ...]:
        """The scenes' conditions, in order of first appearance."""
        return tuple(name for name in self._rows_by_condition if name)

    def per_scene(
        self, method: str, score: str = "snr", condition: Conditions = None
    ) -> NDArray[np.float64]:
        """A method's score on each scene of one condition, of several, or of all."""
        column = self.values[:, _find(method, self.methods), _find(score, self.scores)]
        return column[self.rows(condition)]

    def mean(self, method: str, score: str = "snr", condition: Conditions = None) -> Estimate:
        """A method's mean score, with its confidence interval."""
        return estimate(self.per_scene(method, score, condition))

    def difference(
        self, method: str, other: str, score: str = "snr", condition: Conditions = None
    ) -> Estimate:
        """By how much `method` beats `other`, paired over the scenes on which both have a score."""
        first, second = (self.per_scene(name, score, condition) for name in (method, other))
        return estimate(first - second)

    def speed(self, method: str, condition: Conditions = None) -> float:
        """Seconds of audio done in a second of the method's run time."""
        rows = self.rows(condition)
        seconds = self.seconds[rows, _find(method, self.methods)]
        ran = seconds > 0
        return float(self.durations[rows][ran].sum() / seconds[ran].sum()) if any(ran) else math.nan

    def rows(self, condition: Conditions = None) -> list[int]:
        """The indices of the scenes of one condition, of several, or of all."""
        if condition is None:
            return list(range(len(self.scenes)))
        names = [condition] if isinstance(condition, str) else condition
        for name in set(names).difference(self._rows_by_condition):
            _find(name, self.conditions)
        return [row for name in names for row in self._rows_by_condition[name]]

    @cached_property
    def _rows_by_condition(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, scene in enumerate(self.scenes):
            rows[scene.condition].append(row)
        return dict(rows)

    def __repr__(self) -> str:
        from sottovoce.evaluation.reports.tables import as_text

        return as_text(self)


def _find(name: str, names: tuple[str, ...]) -> int:
    if name not in names:
        raise ValueError(f"These results have no {name!r}. Choose from: {', '.join(names)}.")
    return names.index(name)
