"""Pictures and sound from a video file, on one clock: seconds since the sound began."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import AnyPath, Floats
from sottovoce.io import audio
from sottovoce.messages import progress_bar

Picture = NDArray[np.uint8]

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv")
SHORTEST_GAP = 0.01  #: Seconds. Less is the rounding of timestamps.
LONGEST_GAP = 600  #: More is a clock that was reset.


def has_pictures(path: AnyPath) -> bool:
    """Whether it is a video, and not just sound in a video's container."""
    if Path(path).suffix.lower() not in SUFFIXES:
        return False
    with opened(path) as container:
        return picture_stream(container) is not None


def pictures(path: AnyPath, progress: bool = False) -> Iterator[tuple[float, Picture]]:
    """Each frame's time, and its (rows, columns, RGB) picture as a player would show it."""
    with opened(path) as container:
        if (stream := picture_stream(container)) is None:
            raise ValueError(f"{path} has no pictures. Give a video of the face, or a lip table.")
        origin, latest = sound_start(container), -np.inf
        timed = _timed_frames(stream, path)
        frames = progress_bar(stream.frames or None, "frame", timed, shown=progress)
        for time, frame in frames:
            if time > latest:
                latest = time
                yield time - origin, _as_shown(frame, float(stream.sample_aspect_ratio or 1))


def soundtrack(path: AnyPath) -> tuple[Floats, int] | None:
    """The video's sound, mixed to one channel, and its rate. None if it has no sound."""
    with opened(path) as container:
        if not container.streams.audio:
            return None
    with audio.opened(path) as file:
        blocks = [b.mean(axis=1) for b in in_step(file.chunks(), sound_gaps(path, file.samplerate))]
        return (np.concatenate(blocks), file.samplerate) if blocks else None


def sound_gaps(path: AnyPath, rate: int) -> list[tuple[int, int]]:
    """Where the sound's timestamps jump: after how many samples, and over how many."""
    gaps: list[tuple[int, int]] = []
    with opened(path) as container:
        origin, due, missing = sound_start(container), np.inf, 0
        for packet in container.demux(container.streams.best("audio")):
            if packet.pts is None or not packet.duration:
                continue
            time = float(packet.pts * packet.time_base) - origin
            if SHORTEST_GAP < time - due < LONGEST_GAP:
                gaps.append((round(due * rate) - missing, round((time - due) * rate)))
                missing += gaps[-1][1]
            due = time + float(packet.duration * packet.time_base)
    return gaps


def in_step(blocks: Iterable[Floats], gaps: Iterable[tuple[int, int]]) -> Iterator[Floats]:
    """Consecutive blocks of a video's sound, with silence in its gaps."""
    pending, done = deque(gaps), 0
    for block in blocks:
        while pending and pending[0][0] < done + len(block):
            position, length = pending.popleft()
            before, block = np.split(block, [max(position - done, 0)])
            done += len(before)
            yield np.pad(before, ((0, length), (0, 0)))
        done += len(block)
        yield block


def picture_stream(container: Any) -> Any:
    """The first that is not a cover picture, or None."""
    from av.stream import Disposition

    moving = (s for s in container.streams.video if not s.disposition & Disposition.attached_pic)
    return next(moving, None)


def sound_start(container: Any) -> float:
    clock = container.streams.best("audio") or picture_stream(container)
    return float((clock.start_time or 0) * clock.time_base)


@contextmanager
def opened(path: AnyPath) -> Iterator[Any]:
    import av

    from sottovoce.io.decoding import ANY_TAGS

    try:
        # A playlist could otherwise send FFmpeg to the network.
        container = av.open(
            str(Path(path).resolve()),
            options={"protocol_whitelist": "file"},
            **ANY_TAGS,
        )
    except av.FFmpegError as error:
        raise ValueError(
            f"{path} cannot be read as a video ({error.strerror}). "
            "If it is a lip table, save it as CSV."
        ) from None
    with container:
        yield container


def _timed_frames(stream: Any, path: AnyPath) -> Iterator[tuple[float, Any]]:
    """The frames that decode. It warns at the end if some did not."""
    import av

    # AVI stores only the order of decoding, so the nth frame to be shown takes the nth time.
    by_order = stream.container.format.name == "avi"
    slots: deque[int] = deque()
    lost, end, step = 0, 0.0, 1 / float(stream.guessed_rate or 25)
    container, reached = stream.container, 0.0
    for packet in container.demux():
        if packet.dts is not None:
            reached = max(reached, float((packet.dts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not stream:
            continue
        try:
            frames = packet.decode()
        except av.FFmpegError:
            lost += 1
            continue
        if by_order and packet.size:
            slots.append(packet.dts)
        for frame in frames:
            ticks = slots.popleft() if slots else frame.pts
            time = end if ticks is None else float(ticks * stream.time_base)
            end = time + step
            yield time, frame
    stated = (container.duration or 0) / av.time_base
    if lost or reached < stated - max(0.25, 4 * step):
        cause = f"{lost} of its pictures cannot be decoded" if lost else "it ends early"
        warnings.warn(f"{path} is damaged or cut off: {cause}. The rest is used.", stacklevel=1)


def _as_shown(frame: Any, pixel_aspect: float) -> Picture:
    """With square pixels, turned and mirrored as the display matrix says."""
    width = round(frame.width * pixel_aspect)
    picture = frame.to_ndarray(width=width, height=frame.height, format="rgb24")
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        # It takes (x, y) to (a x + c y, b x + d y).
        (a, b), (c, d) = np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]
        if abs(b) > abs(a):
            picture, a, d = picture.swapaxes(0, 1), c, b
        picture = picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(picture)
