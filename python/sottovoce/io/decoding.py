"""All the sound in a file or a pipe, decoded by FFmpeg. No stated length is believed."""

import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np
from av.audio.frame import format_dtypes
from av.audio.plane import AudioPlane
from numpy.typing import NDArray

from sottovoce import checks
from sottovoce.checks import Floats

_OPTIONS = {
    "protocol_whitelist": "none",  # A playlist may not open other files, or the network.
    "ignore_length": "1",
    # FFmpeg would search the start of a WAV file for DTS, which takes longer than reading it.
    "max_size": "1024",
    "max_probe_packets": "1",
}
#: Keywords for `av.open`, which before PyAV 19 refuses a file whose tags are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
_UNCOMPRESSED = ("wav", "w64", "aiff", "au", "caf")
_CHUNK = 1 << 14
_MOST_EXPECTED_VALUES = 1 << 28
_FILE_BLOCK_BYTES = 120_000  # Under the size at which malloc asks the system for fresh pages.
_PIPE_BLOCK_SECONDS = 0.008
_JITTER = 0.1  # A longer jump in the timestamps, in seconds, is lost sound.
_MOST_PADDING_PACKETS = 4  # If more are trimmed from the end, the stated length is wrong.
_LONGEST_TAGS = 1 << 24
_LONGEST_EMPTY_FILE = 1 << 14
# What may follow a file's last sample: a named chunk and its size, a tag, or a joined file.
_TAGS = re.compile(rb"\0{0,7}([\w ]{4}(\0|...[\0\x11])|TAG|ID3|APETAGEX)", re.DOTALL)
_NEXT_FILE = re.compile(
    rb"(RIFF|RF64|FORM)....(WAVE|AIF)|riff\.\x91|caff\0\1|\.snd\0|\0\0\0.ftyp", re.DOTALL
)
_SUBTYPES = {"u8": "PCM_U8", "s8": "PCM_S8", "s16": "PCM_16", "s24": "PCM_24", "s32": "PCM_32"}
_SUBTYPES |= {"f32": "FLOAT", "f64": "DOUBLE"}


class Reader:
    """An open recording, to be read once. ``bare`` is the rate and channels of headerless PCM."""

    def __init__(self, source: BinaryIO, name: str, bare: tuple[int, int] | None = None) -> None:
        self.name = name
        self.is_pipe = not source.seekable()
        with self._naming():
            if bare:
                track = _bare_track(source, *bare)
            else:
                track = _piped_track(source) if self.is_pipe else _file_track(source)
            frames = self._decoded(track.packets)
            first = next(frames, None)
        self._frames = chain([first] if first else [], frames)
        layout = first or track.codec
        self.samplerate: int = layout.sample_rate
        self.channels: int = layout.layout.nb_channels
        #: The sample format in libsndfile's terms, or None for a lossy codec.
        self.subtype = _subtype(track.codec)
        self._precision = np.float64 if self.subtype in ("PCM_32", "DOUBLE") else np.float32
        #: A guess that is good enough for a progress bar, or 0.
        self.expected_frames = round(track.seconds * self.samplerate)
        if not (self.samplerate and self.channels):
            raise ValueError(f"{name} cannot be read as audio: its header is damaged.")
        if first is None:
            if not self.is_pipe and source.seek(0, io.SEEK_END) > _LONGEST_EMPTY_FILE:
                raise ValueError(f"{name} is damaged or unfinished: none of it can be decoded.")
            warnings.warn(f"{name} holds no sound.", stacklevel=1)

    @cached_property
    def frames(self) -> int:
        """A file's true length, which takes a pass over it."""
        with Path(self.name).open("rb") as source:
            return sum(map(len, Reader(source, self.name)._blocks()))

    def read(self) -> Floats:
        """All of it, as finite (samples,) or (samples, channels) audio."""
        # A little longer than expected, so that there is usually one chunk and nothing to join.
        size = min(self.expected_frames, _MOST_EXPECTED_VALUES // self.channels) + _CHUNK
        chunks = [*self.chunks(size)] or [np.empty((0, self.channels), self._precision)]
        samples = np.concatenate(chunks) if len(chunks) > 1 else chunks[0]
        return samples[:, 0] if self.channels == 1 else samples

    def chunks(self, size: int | None = None) -> Iterator[Floats]:
        """Finite (size, channels) chunks and then the rest. A pipe's default is 8 ms."""
        size = size or (_pipe_block(self.samplerate) if self.is_pipe else _CHUNK)
        done = 0
        for block in self._blocks():
            while len(block):
                if (filled := done % size) == 0:
                    chunk = np.empty((size, self.channels), self._precision)
                part, block = block[: size - filled], block[size - filled :]
                self._convert(part, chunk[filled : filled + len(part)], done)
                done += len(part)
                if done % size == 0:
                    yield chunk
        if done % size:
            yield chunk[: done % size]

    def _convert(self, decoded: NDArray[Any], samples: Floats, start: int) -> None:
        samples[:] = decoded
        if decoded.dtype.kind == "f":
            checks.finite(samples, self.name, start)
        else:
            samples *= 2.0 ** (1 - 8 * decoded.itemsize)
        if decoded.dtype.kind == "u":
            samples -= 1

    def _blocks(self) -> Iterator[NDArray[Any]]:
        with self._naming():
            for frame in self._frames:
                rate, channels = frame.sample_rate, frame.layout.nb_channels
                if (rate, channels) != (self.samplerate, self.channels):
                    raise ValueError(
                        f"{self.name} changes from {self.channels} channels at {self.samplerate} "
                        f"Hz to {channels} at {rate} Hz. Give its parts as separate files."
                    )
                yield _as_array(frame)

    def _decoded(self, packets: "_Packets") -> Iterator[Any]:
        damaged, trimmed, due = 0, 0, math.inf
        for codec, packet in packets:
            if packet.pts is not None and packet.duration:
                damaged += packet.pts > due and (packet.pts - due) * packet.time_base > _JITTER
                due = packet.pts + packet.duration
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                damaged += 1
                continue
            trimmed = 0 if frames or packet.is_discard else trimmed + 1
            yield from frames
        damaged += trimmed if trimmed > _MOST_PADDING_PACKETS else 0
        if damaged:
            warnings.warn(
                f"{self.name} is damaged, cut or joined: in {damaged} of its packets, sound is "
                "missing or cannot be decoded. The rest is read.",
                stacklevel=1,
            )

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError, _UnreadableError) as error:
            cause = getattr(error, "strerror", error)
            hint = " Some formats, such as MP4, cannot be piped." if self.is_pipe else ""
            raise ValueError(f"{self.name} cannot be read as audio: {cause}.{hint}") from None


class _UnreadableError(Exception):
    pass


_Packets = Iterable[tuple[Any, Any]]  #: Each packet, after the codec that decodes it.


class _Track(NamedTuple):
    codec: Any
    packets: _Packets
    seconds: float = 0


def _file_track(source: BinaryIO) -> _Track:
    container, stream = _open(source)
    seconds = max(container.duration or 0, 0) / av.time_base
    if not _is_uncompressed(stream):
        return _Track(stream.codec_context, _demuxed(stream, source), seconds)
    if (span := _stated_span(stream)) is None:
        return _Track(stream.codec_context, ())
    codec = _copy_of(stream.codec_context)
    seconds = (source.seek(0, io.SEEK_END) - span[0]) / _frame_bytes(codec) / codec.sample_rate
    source.seek(span[0])
    return _Track(codec, _samples(_Rest(b"", source), codec, span[1]), seconds)


def _piped_track(source: BinaryIO, start: bytes = b"") -> _Track:
    """FFmpeg is shown the header alone, or it would wait for 64 kB of a live recording."""
    while len(start) < _LONGEST_TAGS:
        more = source.read(max(len(start), 256))
        start += more
        with suppress(av.FFmpegError, _UnreadableError):
            _, stream = _open(_Start(start))
            if not _is_uncompressed(stream):
                break
            if span := _stated_span(stream):
                codec = _copy_of(stream.codec_context)
                return _Track(codec, _samples(_Rest(start[span[0] :], source), codec, span[1]))
        if not more:
            break
    _, stream = _open(_Rest(start, source))
    return _Track(stream.codec_context, _demuxed(stream))


def _bare_track(source: BinaryIO, rate: int, channels: int) -> _Track:
    codec = _pcm_codec("pcm_s16le", rate, channels)
    return _Track(codec, _samples(_Rest(b"", source), codec, math.inf))


def _open(source: Any) -> tuple[Any, Any]:
    warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)  # WAV's options.
    container = av.open(source, "r", container_options=_OPTIONS, **ANY_TAGS)
    stream = container.streams.best("audio")
    if stream is None or stream.codec_context is None:
        raise _UnreadableError("it has no sound track that FFmpeg knows")
    return container, stream


def _demuxed(stream: Any, file: BinaryIO | None = None) -> _Packets:
    end = 0
    with stream.container as container:
        for packet in container.demux(stream):
            end = max(end, (packet.pos or 0) + packet.size)
            yield stream.codec_context, packet
        if file and "mp4" in container.format.name:
            file.seek(end)
            if _NEXT_FILE.search(file.read(_LONGEST_TAGS)):
                raise _UnreadableError("it is several files joined. Give them separately")


def _samples(source: "_Rest", codec: Any, stated: float) -> _Packets:
    """Uncompressed sound, which goes on past its ``stated`` bytes if the recorder was cut off."""
    width = _frame_bytes(codec)
    block = _FILE_BLOCK_BYTES // width if source.file.seekable() else _pipe_block(codec.sample_rate)
    while True:
        if stated < width:
            after = source.read(24)
            if _TAGS.match(after) or _NEXT_FILE.search(after):
                break
            if len(after) < 8:  # Padding.
                return
            source.start, stated = after + source.start, math.inf
        data = source.read(int(min(block, stated / width)) * width)
        if len(data) < width:
            return
        stated -= len(data)
        yield codec, av.Packet(data[: len(data) - len(data) % width])
    while len(after) < _LONGEST_TAGS and not _NEXT_FILE.search(after):
        if not (more := source.read(len(after))):
            return
        after += more
    if joined := _NEXT_FILE.search(after):
        yield from _piped_track(source.file, after[joined.start() :] + source.start).packets


def _as_array(frame: Any) -> NDArray[Any]:
    """(samples, channels). `to_ndarray` is slower, and in PyAV 17 crashes on eight planes."""
    dtype, channels = format_dtypes[frame.format.name], frame.layout.nb_channels
    count = 1 if frame.format.is_packed else channels
    planes: list[Any] = [AudioPlane(frame, index) for index in range(count)]
    rows = [np.frombuffer(plane, dtype, frame.samples * channels // count) for plane in planes]
    return rows[0].reshape(-1, channels) if count == 1 else np.array(rows).T


def _is_uncompressed(stream: Any) -> bool:
    name = stream.codec_context.name
    return stream.container.format.name in _UNCOMPRESSED and name.startswith("pcm_")


def _stated_span(stream: Any) -> tuple[int, float] | None:
    """Where the samples start, and how many bytes of them the header admits to."""
    packets = stream.container.demux(stream)
    if not (first := next(packets)).size:
        return None
    if stream.container.format.name == "w64":  # Its duration is only a guess from the file's size.
        return first.pos, first.size + sum(packet.size for packet in packets)
    return first.pos, (stream.duration or math.inf) * _frame_bytes(stream.codec_context)


def _pcm_codec(name: str, rate: int, channels: int) -> Any:
    codec: Any = av.CodecContext.create(name, "r")
    codec.sample_rate, codec.layout = rate, f"{channels} channels"
    return codec


def _copy_of(codec: Any) -> Any:
    return _pcm_codec(codec.name, codec.sample_rate, codec.layout.nb_channels)


def _frame_bytes(codec: Any) -> int:
    bits = re.search(r"\d+", codec.name)  # As in pcm_s24le. A-law and µ-law have 8.
    return int(codec.layout.nb_channels) * (int(bits[0]) // 8 if bits else 1)


def _pipe_block(rate: int) -> int:
    return math.ceil(_PIPE_BLOCK_SECONDS * rate)


def _subtype(codec: Any) -> str | None:
    if pcm := re.match(r"pcm_([usf]\d+)", codec.name):
        return _SUBTYPES.get(pcm[1])
    if codec.codec.lossless and codec.format:
        return {"s16": "PCM_16", "s32": "PCM_24", "flt": "FLOAT"}.get(codec.format.packed.name)
    return None


class _Start(io.BytesIO):
    """A pipe's first bytes, as an endless file, so that FFmpeg reports the stated length."""

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return super().seek(1 << 42) if whence == io.SEEK_END else super().seek(offset, whence)


class _Rest:
    """Bytes that were read too soon, and then the rest of their file."""

    def __init__(self, start: bytes, file: BinaryIO) -> None:
        self.start, self.file = start, file

    def read(self, size: int) -> bytes:
        taken, self.start = self.start[:size], self.start[size:]
        return taken + self.file.read(size - len(taken))
