"""All that is asked of MediaPipe: where the faces are in a picture, and their landmarks."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sottovoce.extras import needs
from sottovoce.lips.video import Picture

Points = NDArray[np.float64]

# Mesh vertices round the inner lips: from one corner along the top, then back along the bottom.
INNER_LIPS = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415]
INNER_LIPS += [308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
RIM = [10, 152, 234, 454]  # Forehead, chin and both cheeks.
SURROUND = 2.2  #: The mesh is shown a square of so many times the face's size.
SMALLEST_TILED = (
    960  #: Pixels. In a smaller picture, a face too small to detect has no usable lips.
)


class Box(NamedTuple):
    """A square round a face, in pixels."""

    x: float  #: of its centre
    y: float
    size: float

    def distance(self, other: "Box") -> float:
        """Between the centres, in sizes of the larger."""
        return float(np.hypot(self.x - other.x, self.y - other.y)) / max(self.size, other.size)

    def cut_from(self, picture: Picture, scale: float) -> tuple[Picture, Points]:
        """The part within ``scale`` times the box, black beyond the edges, and its top left."""
        size = max(round(scale * self.size), 1)
        left, top = round(self.x - size / 2), round(self.y - size / 2)
        inside = picture[max(top, 0) : max(top + size, 0), max(left, 0) : max(left + size, 0)]
        part = np.zeros((size, size, 3), np.uint8)
        part[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
        return part, np.array([left, top], float)


class Detector:
    """The full-range detector, which finds faces down to a twentieth of the picture's width."""

    def __init__(self) -> None:
        with _importing():
            from mediapipe.python.solutions.face_detection import FaceDetection
        self._model = FaceDetection(model_selection=1)

    def faces(self, picture: Picture, closely: bool) -> Iterator[Box]:
        """``closely`` looks at nine overlapping quarters as well, for faces half as large."""
        yield from self._within(picture, 0, 0)
        rows, columns = picture.shape[:2]
        if closely and max(rows, columns) >= SMALLEST_TILED:
            for top, left in product((0, rows // 4, rows // 2), (0, columns // 4, columns // 2)):
                tile = picture[top : top + rows // 2, left : left + columns // 2]
                yield from self._within(np.ascontiguousarray(tile), left, top)

    def _within(self, tile: Picture, left: int, top: int) -> Iterator[Box]:
        rows, columns = tile.shape[:2]
        for detection in self._model.process(tile).detections or []:
            box = detection.location_data.relative_bounding_box
            x, y = (box.xmin + box.width / 2) * columns, (box.ymin + box.height / 2) * rows
            yield Box(left + x, top + y, box.width * columns)

    def close(self) -> None:
        self._model.close()


class Mesh:
    """The face mesh, which follows one face from picture to picture."""

    def __init__(self) -> None:
        with _importing():
            from mediapipe.python.solutions.face_mesh import FaceMesh
        self._model = FaceMesh(max_num_faces=1, refine_landmarks=True)

    def find(self, picture: Picture, near: Box) -> tuple[Box, Points] | None:
        """The face that is ``near`` there, and the outline of its inner lips."""
        part, corner = near.cut_from(picture, SURROUND)
        found: Any = self._model.process(part).multi_face_landmarks
        if not found:
            return None
        marks = found[0].landmark
        lips, rim = (
            corner + len(part) * np.array([(marks[vertex].x, marks[vertex].y) for vertex in which])
            for which in (INNER_LIPS, RIM)
        )
        x, y = rim.mean(axis=0)
        return Box(x, y, float(np.linalg.norm(rim[0] - rim[1]))), lips

    def close(self) -> None:
        self._model.close()


@contextmanager
def _importing() -> Iterator[None]:
    """Says truly why MediaPipe cannot be had."""
    if sys.version_info >= (3, 13):
        raise ModuleNotFoundError(
            "Finding lips in a video needs Python 3.10 to 3.12, since MediaPipe 0.10.14 has no "
            "later build. Run `sottovoce lips` there, and give its table here with --lips."
        )
    try:
        with needs("video"):
            yield
    except ModuleNotFoundError:
        raise
    except ImportError as error:
        raise ModuleNotFoundError(
            f"MediaPipe is installed but cannot be loaded ({error}). It needs the system's libGL "
            "and GLib: on Debian, apt install libgl1 libglib2.0-0."
        ) from None
