"""One way in for every kind of file that holds lips."""

from pathlib import Path

from sottovoce.checks import AnyPath
from sottovoce.lips.track import LipTrack

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat")


def is_table(path: AnyPath) -> bool:
    return Path(path).suffix.lower() in TABLE_SUFFIXES


def read_lips(path: AnyPath, *, face: int | None = None, progress: bool = False) -> LipTrack:
    """Read a lip track from a table, from OpenFace's output or from a video.

    A .csv, .tsv, .txt, .tab or .dat file is a table. Any other is a video, which needs the `video`
    extra. Where there are several faces, `face` chooses one: a table's `face_id`, or a count from
    the left of the picture that starts at 0. `progress` shows a bar while a video is tracked.
    """
    from sottovoce.lips.table import read_lip_table
    from sottovoce.lips.tracking import track_face

    Path(path).stat()  # A missing file is reported as such, not as a missing extra.
    if is_table(path):
        return read_lip_table(path, face)
    return track_face(path, face, progress).track()
