"""The size of a talker's mouth over time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce.checks import AnyPath
from sottovoce.io import files

HEADER = "time,lip_width,lip_height"
LONGEST_BRIDGE = 0.25
"""Seconds. Across a longer gap a whole syllable could have come and gone."""
SPEAKING = 0.035
"""The least deviation of a talker's lip height, in lip widths."""


@dataclass(frozen=True, init=False, eq=False)
class LipTrack:
    """Width and height of the inner lip contour, in any one unit, at `time` seconds of the sound.

    Frames may come at any rate from 4 a second, even or not. A frame whose width or height is NaN
    is one in which the face was not found, and is left out.
    """

    time: NDArray[np.float64]
    width: NDArray[np.float64]
    height: NDArray[np.float64]

    def __init__(self, time: ArrayLike, width: ArrayLike, height: ArrayLike) -> None:
        time, width, height = (np.asarray(values, np.float64) for values in (time, width, height))
        if time.ndim != 1 or not time.shape == width.shape == height.shape:
            raise ValueError(
                "time, width and height must each have one value a frame, "
                f"but their shapes are {time.shape}, {width.shape} and {height.shape}."
            )
        _refuse(~np.isfinite(time), "time must be finite", time)
        _refuse(np.diff(time, prepend=-np.inf) <= 0, "time must rise from frame to frame", time)
        for name, size in ("width", width), ("height", height):
            _refuse((size < 0) | np.isinf(size), f"{name} must be finite and not negative", size)
        seen = (width > 0) & ~np.isnan(height)  # Trackers also write zeros for a failed frame.
        if seen.sum() < 2:
            raise ValueError(f"A lip track needs two frames with a face; this has {seen.sum()}.")
        for name, values in ("time", time), ("width", width), ("height", height):
            object.__setattr__(self, name, values[seen])

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        return f"LipTrack({len(self)} frames, {self.time[0]:g} to {self.time[-1]:g} s)"

    def at(self, times: ArrayLike) -> NDArray[np.float64]:
        """(times, 2) widths and heights. Short gaps are bridged; elsewhere unseen lips are NaN."""
        times = np.asarray(times, np.float64)
        sizes = np.stack([np.interp(times, self.time, v) for v in (self.width, self.height)], -1)
        after = np.searchsorted(self.time, times).clip(1, len(self) - 1)
        earlier, later = self.time[after - 1], self.time[after]
        bridged = (earlier <= times) & (times <= later) & (later - earlier <= LONGEST_BRIDGE)
        reach = min(float(np.median(np.diff(self.time))), LONGEST_BRIDGE) / 2
        beside_a_frame = np.minimum(abs(times - earlier), abs(times - later)) <= reach
        sizes[~(bridged | beside_a_frame)] = np.nan
        return sizes

    def save(self, path: AnyPath) -> None:
        """Write the table that `read_lips` reads."""
        rows = np.column_stack([self.time, self.width, self.height])
        with files.atomic(path) as partial:
            np.savetxt(partial, rows, ["%.6f", "%.6g", "%.6g"], ",", header=HEADER, comments="")


def _refuse(wrong: NDArray[np.bool_], rule: str, values: NDArray[np.float64]) -> None:
    if wrong.any():
        frame = int(wrong.argmax())
        raise ValueError(f"A lip track's {rule}, but it is {values[frame]:g} at frame {frame}.")


def most_speaking(tracks: list[LipTrack]) -> int:
    """The most people in view at once, among those whose lips move as they do in speech."""
    speaking = [track for track in tracks if np.std(track.height / track.width) > SPEAKING]
    times = np.arange(0, max((track.time[-1] for track in speaking), default=0), 0.5)
    return int(np.max(sum(np.isfinite(track.at(times)[:, 0]) for track in speaking), initial=0))


def choose_face(faces: list[int], face: int | None, path: AnyPath) -> int:
    """The face that the user asked for, or the only one there is."""
    if not faces:
        raise ValueError(f"No face was found in any frame of {path}.")
    if face is None and len(faces) == 1:
        return faces[0]
    if face is None or face not in faces:
        found = f"{len(faces)} faces" if face is None else f"no face {face}"
        raise ValueError(
            f"{path} has {found}. Choose one of {', '.join(map(str, faces[:20]))} with --face "
            "(face= in Python). In a video they are numbered from the left."
        )
    return face
