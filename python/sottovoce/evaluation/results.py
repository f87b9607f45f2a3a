"""The outcome of a run: a score for each scene and method, and their summaries."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sottovoce.evaluation.intervals import Estimate, estimate
from sottovoce.evaluation.reports.tables import LEGEND, Table, as_text, number
from sottovoce.evaluation.scenes import Scene
from sottovoce.evaluation.scores import SCORES

INPUTS = UNPROCESSED, UNPROCESSED_AIR = "unprocessed", "unprocessed air"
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


@dataclass(repr=False, eq=False)
class Results:
    """What `evaluate` returns. Print it for the tables."""

    scenes: Sequence[Scene]
    methods: tuple[str, ...]
    scores: tuple[str, ...]
    baseline: str  #: the method that the reports' paired differences are taken against
    settings: dict[str, Any]  #: the version, settings and seed of the run
    failures: list[Failure] = field(default_factory=list)
    reused: int = 0  #: how many results came from an earlier run
    in_air: tuple[str, ...] = ()  #: the methods that are scored against the clean air channel

    def __post_init__(self) -> None:
        #: (scenes, methods, scores), with NaN for a missing score
        self.values = np.full((len(self.scenes), len(self.methods), len(self.scores)), np.nan)
        self.seconds = np.full(self.values.shape[:2], np.nan)  #: how long each method ran
        self.durations = np.full(len(self.scenes), np.nan)  #: each scene's seconds of audio
        self._rows: dict[str, list[int]] = {}
        for row, scene in enumerate(self.scenes):
            self._rows.setdefault(scene.condition, []).append(row)
        self.conditions = tuple(filter(None, self._rows))  #: in order of first appearance

    def enter(self, row: int, method: str, outcome: Outcome) -> None:
        """Fills in what `method` made of the scene in `row`."""
        if outcome.error is not None:
            self.failures.append(Failure(self.scenes[row].name, method, outcome.error))
            return
        column = self.methods.index(method)
        self.values[row, column] = [outcome.scores[score] for score in self.scores]
        self.seconds[row, column], self.durations[row] = outcome.seconds, outcome.duration
        self.reused += outcome.reused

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

    def baseline_of(self, method: str) -> str:
        """`baseline`, or the method's own input if the two aim at different channels."""
        in_air = method in self.in_air
        return self.baseline if in_air == (self.baseline in self.in_air) else INPUTS[in_air]

    def legend(self) -> str:
        if not self.scores:
            return "There are no clean recordings, so there are no scores."
        air = f" Scored against the clean air channel: {', '.join(self.in_air)}."
        return LEGEND + air * bool(self.in_air)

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
        for name in set(names).difference(self._rows):
            _find(name, self.conditions)
        return [row for name in names for row in self._rows[name]]

    def groups(self) -> list[tuple[str, str | None]]:
        """A label and a selection for each row of a summary: the conditions, then all files."""
        named: list[tuple[str, str | None]] = [(name, name) for name in self.conditions]
        return named if len(named) == len(self._rows) == 1 else [*named, ("all", None)]

    def tables(self) -> list[Table]:
        """Each score's means, and then the overview."""
        return [*map(self.table_of_means, self.scores), self.overview()]

    def table_of_means(self, score: str) -> Table:
        rows = [["Condition", "Files", *self.methods]]
        for label, condition in self.groups():
            cells = (_cell(self.mean(method, score, condition), score) for method in self.methods)
            rows.append([label, str(len(self.rows(condition))), *cells])
        return Table(SCORES[score].title, rows)

    def table_of_gains(self, score: str) -> Table:
        rivals = [method for method in self.methods if method != self.baseline_of(method)]
        rows = [[name, *(self._gain(m, score, c) for m in rivals)] for name, c in self.groups()]
        title = f"{SCORES[score].title}: gain over {self._baselines()}"
        return Table(title, [["Condition", *rivals], *rows])

    def overview(self) -> Table:
        rows = [["Method", *(SCORES[score].title for score in self.scores), "Times real time"]]
        for method in self.methods:
            gains, speed = (self._gain(method, score) for score in self.scores), self.speed(method)
            rows.append([method, *gains, number(speed, 0 if speed >= 10 else 2)])
        title = f"Gain over {self._baselines()}" if self.scores else "Speed"
        return Table(f"{title}, on all files", rows)

    def _baselines(self) -> str:
        return " or ".join(dict.fromkeys(map(self.baseline_of, self.methods)))

    def _gain(self, method: str, score: str, condition: Conditions = None) -> str:
        baseline = self.baseline_of(method)
        gain = self.difference(method, baseline, score, condition)
        return "baseline" if method == baseline else _cell(gain, score, sign="+")

    def __repr__(self) -> str:
        return as_text(self.tables(), self.legend())


def _cell(value: Estimate, score: str, sign: str = "") -> str:
    decimals = SCORES[score].decimals
    margin = f" ± {number(value.margin, decimals)}" if value.scored > 1 else ""
    missing = f" ({value.missing} missing)" if value.missing else ""
    return number(value.mean, decimals, sign) + margin + missing


def _find(name: str, names: tuple[str, ...]) -> int:
    if name not in names:
        raise ValueError(f"These results have no {name!r}. Choose from: {', '.join(names)}.")
    return names.index(name)
