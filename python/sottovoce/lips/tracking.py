"""Follow one face's inner lip contour through a video, with MediaPipe's face mesh."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import AnyPath
from sottovoce.extras import needs
from sottovoce.lips.track import LipTrack, choose_face
from sottovoce.lips.video import pictures

# Mesh vertices round the inner lips: from one corner along the top, then back along the bottom.
INNER_LIPS = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415]
INNER_LIPS += [308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
CORNERS, MIDDLES = [0, 10], [5, 15]
MOST_FACES = 6
FEWEST_SIGHTINGS = 10
"""A face that joins the others in fewer frames than this is a passer-by or a false alarm."""

Points = NDArray[np.float64]


class Contours(NamedTuple):
    """(frames, 20, 2) pixel positions of one mouth's outline, at the times when it was seen."""

    time: NDArray[np.float64]
    points: Points

    def track(self) -> LipTrack:
        width, height = (
            np.linalg.norm(self.points[:, start] - self.points[:, end], axis=-1)
            for start, end in (CORNERS, MIDDLES)
        )
        return LipTrack(self.time, width, height)


def track_contours(path: AnyPath, face: int | None = None, progress: bool = False) -> Contours:
    """The outline of the chosen face's mouth in each frame. Faces are numbered from the left."""
    with needs("video"):
        from mediapipe.python.solutions import face_mesh

    times, mouths = [], []
    with (
        face_mesh.FaceMesh(max_num_faces=MOST_FACES, refine_landmarks=True) as mesh,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "SymbolDatabase.GetPrototype")
        for time, picture in pictures(path, progress):
            found = [
                [(marks.landmark[vertex].x, marks.landmark[vertex].y) for vertex in INNER_LIPS]
                for marks in mesh.process(picture).multi_face_landmarks or []
            ]
            times.append(time)
            mouths.append(
                np.reshape(sorted(found), (-1, len(INNER_LIPS), 2)) * picture.shape[1::-1]
            )
    count = count_faces(mouths)
    return follow(np.array(times), mouths, count, choose_face(list(range(count)), face, path))


def count_faces(mouths: list[Points]) -> int:
    """The most faces that are in view together for more than a moment."""
    counts = sorted((len(found) for found in mouths if len(found)), reverse=True)
    return counts[min(FEWEST_SIGHTINGS, len(counts) // 2)] if counts else 0


def follow(times: NDArray[np.float64], mouths: list[Points], count: int, face: int) -> Contours:
    """Pick one face's mouth out of each frame's, which are sorted from left to right.

    Frames that show all `count` faces say where everybody is. In the others a mouth belongs to
    whoever is nearest, so a face that drops out is never replaced by its neighbour.
    """
    full = [frame for frame, found in enumerate(mouths) if len(found) == count]
    nearest_full = np.interp(times, times[full], range(len(full))).round().astype(int)
    seen, points = [], []
    for frame, found in enumerate(mouths):
        places = mouths[full[nearest_full[frame]]].mean(axis=1)
        distance = np.linalg.norm(found.mean(axis=1)[:, None] - places, axis=-1)
        candidates = np.flatnonzero(distance.argmin(axis=1) == face)
        if len(candidates):
            seen.append(frame)
            points.append(found[candidates[distance[candidates, face].argmin()]])
    return Contours(times[seen], np.array(points))
