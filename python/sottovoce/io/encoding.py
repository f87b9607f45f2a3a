"""Writing sound: by libsndfile, or by FFmpeg for MP4 and for WAV of unknown length."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

from sottovoce.checks import AnyPath, Floats

Append: TypeAlias = Callable[[Floats], None]

_PLAIN_SUBTYPES = ("PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_WAV_CODECS = {"PCM_U8": "pcm_u8", "FLOAT": "pcm_f32le", "DOUBLE": "pcm_f64le"}
_WAV_CODECS |= {f"PCM_{bits}": f"pcm_s{bits}le" for bits in (16, 24, 32)}
_SAMPLE_FORMATS = {"int16": "s16", "int32": "s32", "float32": "flt", "float64": "dbl"}
_HIGHEST_VORBIS_RATE = 200_000  # Above it the encoder crashes, as it does on long blocks.
_LONGEST_BLOCK = 1 << 16
_AAC_BITS_A_SAMPLE = 3


def nearest_subtype(subtype: str | None, container: str) -> str:
    """``subtype`` or the next that ``container`` holds without loss; failing that, its finest."""
    if container == "MP4":
        return "AAC"
    candidates: tuple[str, ...] = ()
    if subtype in _PLAIN_SUBTYPES:
        position = _PLAIN_SUBTYPES.index(subtype)
        candidates = _PLAIN_SUBTYPES[position:] + _PLAIN_SUBTYPES[:position][::-1]
    held = (name for name in candidates if soundfile.check_format(container, name))
    return str(next(held, soundfile.default_subtype(container)))


@contextmanager
def quantising(
    write: Callable[[NDArray[Any]], object], name: AnyPath, subtype: str, *, may_clip: bool = True
) -> Iterator[Append]:
    """Yields a function that rounds samples for ``write``, and says so if any were clipped."""
    peak = 0.0

    def append(samples: Floats) -> None:
        nonlocal peak
        for start in range(0, len(samples), _LONGEST_BLOCK):
            block = samples[start : start + _LONGEST_BLOCK]
            if subtype not in _BITS:
                write(block)
                continue
            peak = max(peak, float(block.max()), -float(block.min()))
            if peak > 1 and not may_clip:
                raise ValueError(
                    f"{name} cannot hold floating-point samples over full scale. Write a .wav file."
                )
            write(to_pcm(block, _BITS[subtype]))

    yield append
    if peak > 1 + 2**-15:
        over = 20 * np.log10(peak)
        warnings.warn(f"{name} is clipped: its peak is {over:.2g} dB too high.", stacklevel=1)


def to_pcm(samples: Floats, bits: int = 16) -> NDArray[np.signedinteger[Any]]:
    """Rounded and clipped, in an integer's top ``bits``. libsndfile would truncate, and slowly."""
    steps, width = 1 << (bits - 1), 16 if bits <= 16 else 32
    scaled = np.multiply(samples, steps, dtype=np.float64 if bits == 32 else None)
    pcm: NDArray[Any] = np.rint(scaled).clip(-steps, steps - 1).astype(f"int{width}")
    pcm <<= width - bits
    return pcm


@contextmanager
def by_libsndfile(
    file: Path, name: AnyPath, container: str, subtype: str, rate: int, channels: int
) -> Iterator[Callable[[NDArray[Any]], object]]:
    if subtype == "VORBIS" and rate > _HIGHEST_VORBIS_RATE:
        raise ValueError(f"{name} cannot hold {rate} Hz: Vorbis stops at 200 kHz. Write a .flac.")
    # By name, because on Windows libsndfile leaks a descriptor that it is given.
    spelling = str(file) if os.name == "nt" else os.fsencode(file)
    with file.open("w+b", buffering=0) as raw:
        try:
            with soundfile.SoundFile(spelling, "w", rate, channels, subtype, format=container) as f:
                yield f.write
        except soundfile.LibsndfileError as error:
            raise OSError(f"{name} could not be written: {error.error_string}") from None
        finally:
            _require_room(raw, name)


def _require_room(raw: BinaryIO, name: AnyPath) -> None:
    """libsndfile does not say that a disk is full, and while it closes a file does not notice."""
    size = raw.seek(0, os.SEEK_END)
    try:
        raw.write(bytes(4096))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(name)) from None
    raw.truncate(size)


@contextmanager
def by_ffmpeg(
    target: str, name: AnyPath, container: str, subtype: str, rate: int, channels: int
) -> Iterator[Callable[[NDArray[Any]], object]]:
    """``target`` is one of FFmpeg's addresses. A WAV file turns into RF64 if it passes 4 GB."""
    codec = _WAV_CODECS.get(subtype, "aac")
    if rate not in (av.Codec(codec, "w").audio_rates or [rate]):
        raise ValueError(f"{name} cannot hold {rate} Hz, which AAC lacks. Write a .flac.")
    options = {"fflags": "bitexact", "flush_packets": "1"}
    options |= {"rf64": "auto"} if container == "WAV" and target.startswith("file:") else {}
    layout = f"{channels}c" if channels <= 2 or codec == "aac" else f"{channels} channels"
    done = 0

    def write(samples: NDArray[Any]) -> None:
        nonlocal done
        row = np.ascontiguousarray(samples).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(row, _SAMPLE_FORMATS[row.dtype.name], layout)
        frame.sample_rate, frame.pts = rate, done
        done += len(samples)
        output.mux(stream.encode(frame))

    try:
        with av.open(target, "w", container.lower(), container_options=options) as output:
            stream: Any = output.add_stream(codec, rate, layout=layout)
            stream.codec_context.bit_rate = _AAC_BITS_A_SAMPLE * rate * channels
            output.start_encoding()
            yield write
            output.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror, str(name)) from None
