"""Follows every face through a video, and keeps each person's lips apart.

A run is one face followed from frame to frame. It ends when the face is lost or suddenly looks
different, as at a cut. Runs that look alike and never share a frame are one person.
"""

import warnings
from array import array
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import AnyPath
from sottovoce.lips.landmarks import INNER_LIPS, Box, Detector, Mesh, Points
from sottovoce.lips.track import LipTrack, choose_face
from sottovoce.lips.video import Picture, pictures

CORNERS, MIDDLES = [0, 10], [5, 15]
MOST_FACES = 8
FEWEST_SIGHTINGS = 10  #: A face that is seen in fewer frames is a passer-by or a false alarm.
SEARCH_SECONDS, CLOSE_SEARCH_SECONDS = 0.2, 1  #: between two looks for new faces
SAME_PLACE = 0.5  #: In sizes of the face. Two heads cannot be nearer.
LOOK_CELLS, LOOK_SCALE = 12, 1.4
SAME_LOOK = 0.8  #: The correlation of two thumbnails of one face.
PORTRAIT_PIXELS = 200


class Face(NamedTuple):
    """One person: (frames, 20, 2) pixels of their mouth's outline, and when it was seen."""

    time: NDArray[np.float64]
    points: Points
    portrait: Picture

    def track(self) -> LipTrack:
        width, height = (
            np.linalg.norm(self.points[:, start] - self.points[:, end], axis=-1)
            for start, end in (CORNERS, MIDDLES)
        )
        return LipTrack(self.time, width, height)


def track_face(path: AnyPath, face: int | None = None, progress: bool = False) -> Face:
    """The chosen one of `track_faces`, or the only one."""
    faces = track_faces(path, progress)
    return faces[choose_face(list(range(len(faces))), face, path)]


def track_faces(path: AnyPath, progress: bool = False) -> list[Face]:
    """Everybody in the video, from left to right."""
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "SymbolDatabase.GetPrototype")
        tracker = Tracker(
            stack.enter_context(closing(Detector())), lambda: stack.enter_context(closing(Mesh()))
        )
        return tracker.faces(pictures(path, progress))


@dataclass(eq=False)
class _Person:
    portrait: Picture
    box: Box
    look: Points  #: when last seen
    usual_look: Points  #: the sum of all
    mesh: Mesh | None = None  #: while in view
    times: "array[float]" = field(default_factory=lambda: array("d"))
    lips: "array[float]" = field(default_factory=lambda: array("f"))

    def likeness(self, look: Points) -> float:
        return float(max(look @ self.look, look @ _unit(self.usual_look)))

    def face(self) -> Face:
        points = np.array(self.lips, float).reshape(-1, len(INNER_LIPS), 2)
        return Face(np.array(self.times), points, self.portrait)


class Tracker:
    def __init__(self, detector: Detector, new_mesh: Callable[[], Mesh]) -> None:
        self._detector, self._new_mesh = detector, new_mesh
        self._people: list[_Person] = []
        self._idle: list[Mesh] = []

    def faces(self, frames: Iterable[tuple[float, Picture]]) -> list[Face]:
        searched = searched_closely = -np.inf
        for time, picture in frames:
            following = self._in_view()
            lost = [person for person in following if not self._follow(person, time, picture)]
            if lost or time >= searched + SEARCH_SECONDS:
                searched = time
                if closely := time >= searched_closely + CLOSE_SEARCH_SECONDS:
                    searched_closely = time
                for box in self._detector.faces(picture, closely):
                    self._greet(box, time, picture)
        most = max((len(person.times) for person in self._people), default=0)
        fewest = max(min(FEWEST_SIGHTINGS, most // 2), 2)
        faces = [person.face() for person in self._people if len(person.times) >= fewest]
        return sorted(faces, key=lambda face: float(np.median(face.points[..., 0])))

    def _in_view(self) -> list[_Person]:
        return [person for person in self._people if person.mesh]

    def _is_taken(self, box: Box, time: float) -> bool:
        seen = (person for person in self._in_view() if person.times[-1] == time)
        return any(box.distance(person.box) < SAME_PLACE for person in seen)

    def _follow(self, person: _Person, time: float, picture: Picture) -> bool:
        assert person.mesh
        found = person.mesh.find(picture, person.box)
        if found and not self._is_taken(found[0], time):
            look = _look(picture, found[0])
            if look @ person.look > SAME_LOOK:
                _note(person, time, *found, look)
                return True
        self._idle.append(person.mesh)
        person.mesh = None
        return False

    def _greet(self, box: Box, time: float, picture: Picture) -> None:
        """Starts to follow a detected face, as whoever out of view is most like it."""
        if self._is_taken(box, time) or len(self._in_view()) == MOST_FACES:
            return
        mesh = self._idle.pop() if self._idle else self._new_mesh()
        # A mesh that has followed another face needs one look to find its bearings.
        found = mesh.find(picture, box) or mesh.find(picture, box)
        found = found and mesh.find(picture, found[0])
        if not found or self._is_taken(found[0], time):
            self._idle.append(mesh)
            return
        box, look = found[0], _look(picture, found[0])
        alike = [p for p in self._people if not p.mesh and p.likeness(look) > SAME_LOOK]
        if alike:
            person = min(alike, key=lambda person: box.distance(person.box))
        else:
            portrait = box.cut_from(picture, 1.8)[0]
            step = -(-len(portrait) // PORTRAIT_PIXELS)
            person = _Person(portrait[::step, ::step].copy(), box, look, 0 * look)
            self._people.append(person)
        person.mesh = mesh
        _note(person, time, *found, look)


def _note(person: _Person, time: float, box: Box, lips: Points, look: Points) -> None:
    person.box, person.look = box, look
    person.usual_look += look
    person.times.append(time)
    person.lips.extend(lips.ravel())


def _look(picture: Picture, box: Box) -> Points:
    """A thumbnail of the head, so scaled that a sum of products is a correlation."""
    head = box.cut_from(picture, LOOK_SCALE)[0]
    places = np.linspace(0, len(head) - 1, 4 * LOOK_CELLS).astype(int)
    cells = head[np.ix_(places, places)].reshape(LOOK_CELLS, 4, LOOK_CELLS, 4, 3).mean(axis=(1, 3))
    return _unit((cells - cells.mean(axis=(0, 1))).ravel())


def _unit(values: Points) -> Points:
    return np.asarray(values / (np.linalg.norm(values) + 1e-9))
