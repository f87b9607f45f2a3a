"""A video with new sound. Its pictures are copied, not decoded."""

import heapq
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from sottovoce.checks import AnyPath, Floats
from sottovoce.io import files
from sottovoce.lips import video

BIT_RATE = 128_000  #: for each channel
#: Where FFmpeg's default is a codec that its wheel lacks, or a poor one.
CODECS = {"matroska": "flac", "webm": "libopus", "avi": "pcm_s16le"}


def dub(source: AnyPath, output: AnyPath, sound: Iterable[Floats], rate: int) -> None:
    """Writes the pictures of ``source`` beside one channel of ``sound``, which comes in blocks."""
    import av

    with video.opened(source) as original, files.atomic(output) as partial:
        try:
            with av.open(f"file:{partial}", "w") as dubbed:
                pictures = video.picture_stream(original)
                if pictures.codec_context.name not in dubbed.supported_codecs:
                    raise ValueError(
                        f"{output} cannot hold the {pictures.codec_context.name} pictures of "
                        f"{source} unchanged. Give it the same suffix, or .mkv."
                    )
                copied = _copied(pictures, dubbed.add_stream_from_template(pictures, opaque=True))
                encoded = _encoded(sound, rate, video.sound_start(original), _voice(dubbed, rate))
                for packet in heapq.merge(copied, encoded, key=_decoding_time):
                    dubbed.mux(packet)
        except av.FFmpegError as error:
            raise OSError(error.errno, error.strerror, str(output)) from None


def _voice(container: Any, rate: int) -> Any:
    """A new sound stream. PyAV resamples for it, if its codec lacks the rate."""
    import av

    codec = CODECS.get(container.format.name, container.default_audio_codec)
    rates = av.Codec(codec, "w").audio_rates or [rate]
    rate = rate if rate in rates else 48_000
    stream = container.add_stream(codec, rate, layout="mono")
    stream.codec_context.bit_rate = min(BIT_RATE, 4 * rate)
    return stream


def _copied(stream: Any, copy: Any) -> Iterator[Any]:
    for packet in stream.container.demux(stream):
        if packet.size:
            packet.stream = copy
            yield packet


def _encoded(blocks: Iterable[Floats], rate: int, start: float, stream: Any) -> Iterator[Any]:
    import av

    done = round(start * rate)
    for block in filter(len, blocks):
        frame = av.AudioFrame.from_ndarray(np.array(block, np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), done
        done += len(block)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _decoding_time(packet: Any) -> float:
    return -np.inf if packet.dts is None else float(packet.dts * packet.time_base)
