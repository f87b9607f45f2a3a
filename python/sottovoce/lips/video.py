"""Pictures and sound from a video file, on one clock: seconds since the sound began."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import AnyPath
from sottovoce.extras import needs

Picture = NDArray[np.uint8]


def pictures(path: AnyPath, progress: bool = False) -> Iterator[tuple[float, Picture]]:
    """Each frame's time and its upright (rows, columns, RGB) picture."""
    from tqdm import tqdm

    with _opened(path) as container:
        if not container.streams.video:
            raise ValueError(f"{path} has no pictures. Give a video of the face, or a lip table.")
        stream = container.streams.video[0]
        clock = (container.streams.audio or [stream])[0]
        origin = float((clock.start_time or 0) * clock.time_base)
        frames = tqdm(
            container.decode(stream),
            total=stream.frames or None,
            unit="frame",
            leave=False,
            disable=None if progress else True,
        )
        latest = -np.inf
        for index, frame in enumerate(frames):
            time = float(index / stream.guessed_rate) if frame.time is None else frame.time - origin
            if time > latest:
                latest = time
                upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield time, np.ascontiguousarray(upright)


def soundtrack(path: AnyPath) -> tuple[NDArray[np.float32], int] | None:
    """The video's sound, mixed to one channel, and its rate. None if it has no sound."""
    with needs("video"):
        import av

    with _opened(path) as container:
        if not container.streams.audio:
            return None
        stream = container.streams.audio[0]
        to_mono = av.AudioResampler(format="flt", layout="mono")
        blocks = [
            block.to_ndarray()[0]
            for frame in container.decode(stream)
            for block in to_mono.resample(frame)
        ]
        return (np.concatenate(blocks), stream.rate) if blocks else None


@contextmanager
def _opened(path: AnyPath) -> Iterator[Any]:
    with needs("video"):
        import av

    try:
        # A playlist could otherwise send FFmpeg to the network.
        with av.open(
            str(Path(path).resolve()), options={"protocol_whitelist": "file"}
        ) as container:
            yield container
    except av.FFmpegError as error:
        raise ValueError(
            f"{path} cannot be read as a video ({error.strerror}). "
            "If it is a lip table, save it as CSV."
        ) from None
