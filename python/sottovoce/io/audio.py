"""Audio files through soundfile, and resampling through soxr."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from sottovoce import checks
from sottovoce.checks import AnyPath, Floats
from sottovoce.io import files

# Suffixes that mark a file in a folder as audio, and the format that each is written in.
FORMATS = {
    **{f".{name.lower()}": name for name in ("WAV", "RF64", "W64", "FLAC", "OGG", "MP3", "CAF")},
    **{
        ".aif": "AIFF",
        ".aiff": "AIFF",
        ".aifc": "AIFF",
        ".au": "AU",
        ".oga": "OGG",
        ".opus": "OGG",
    },
}
_PLAIN_SUBTYPES = ("PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_SHORT_PCM_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16}
_WAV_SAMPLE_LIMIT = 2**29 - 1024  # A WAV file's 4 GB, at 8 bytes a sample.


def find(paths: Iterable[AnyPath]) -> list[Path]:
    """The given files, and the audio files anywhere under the given folders, hidden ones apart."""
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        inside = sorted(
            file
            for file in path.rglob("[!.]*")
            if file.suffix.lower() in FORMATS and not file.is_dir()
        )
        if not inside:
            raise ValueError(f"{path} holds no audio files.")
        found += inside
    return found


@contextmanager
def naming(name: AnyPath) -> Iterator[None]:
    """Turns libsndfile's failures to read into errors that name the input."""
    import soundfile

    try:
        yield
    except soundfile.LibsndfileError as error:
        raise ValueError(f"{name} cannot be read as audio: {error.error_string}") from None


@contextmanager
def opened(path: AnyPath) -> Iterator[Any]:
    """A `soundfile.SoundFile` to read. Python opens it, because its errors give the cause."""
    import soundfile

    with (
        naming(path),
        Path(path).open("rb") as raw,
        soundfile.SoundFile(os.dup(raw.fileno())) as file,
    ):
        yield file


def read(path: AnyPath) -> tuple[Floats, int]:
    """A whole file as finite (samples,) or (samples, channels) audio, and its rate."""
    with opened(path) as file:
        return samples_of(file, str(path)), file.samplerate


def samples_of(file: Any, name: str, frames: int = -1, start: int = 0) -> Floats:
    """The next frames of an `opened` file, which begin at ``start``, as finite samples.

    They are float32 unless the file holds more precision than that.
    """
    # NumPy converts integers three times as fast as libsndfile.
    dtypes = {"PCM_16": "int16", "PCM_32": "float64", "DOUBLE": "float64"}
    with naming(name):
        samples = file.read(frames, dtypes.get(file.subtype, "float32"))
    if samples.dtype.kind == "i":
        return checks.audio(samples, name)
    checks.finite(samples, name, start)
    floats: Floats = samples
    return floats


def chunks_of(file: Any, name: str, size: int) -> Iterator[Floats]:
    """The rest of an `opened` file, as (frames, channels) chunks."""
    start = 0
    while len(chunk := samples_of(file, name, size, start)):
        yield chunk.reshape(len(chunk), -1)
        start += len(chunk)


@contextmanager
def writer(
    path: AnyPath, rate: int, shape: tuple[int, ...], subtype: str | None = None
) -> Iterator[Callable[[Floats], None]]:
    """Yields a function that appends samples to a file, which appears only once it is whole.

    ``shape`` is about that of all the samples. ``subtype`` is kept if the format allows it.
    """
    import soundfile

    container = output_format(path)
    if container == "WAV" and np.prod(shape) > _WAV_SAMPLE_LIMIT:
        container = "RF64"
    channels = shape[1] if len(shape) == 2 else 1
    subtype = "OPUS" if Path(path).suffix.lower() == ".opus" else _nearest(subtype, container)

    def write(samples: Floats) -> None:
        for start in range(0, len(samples), 1 << 16):  # The Vorbis encoder crashes on long blocks.
            block = samples[start : start + (1 << 16)]
            bits = _SHORT_PCM_BITS.get(file.subtype)
            file.write(to_pcm16(block, bits) if bits else block)

    with files.atomic(path) as partial, partial.open("w+b", buffering=0) as raw:
        try:
            with soundfile.SoundFile(
                os.dup(raw.fileno()), "w", rate, channels, subtype, format=container
            ) as file:
                yield write
        except soundfile.LibsndfileError as error:
            raise OSError(f"{path} could not be written: {error.error_string}") from None
        finally:
            _require_room(raw, path)


def _require_room(raw: BinaryIO, path: AnyPath) -> None:
    """libsndfile does not say that a disk is full, and while it closes a file does not notice."""
    size = raw.seek(0, os.SEEK_END)
    try:
        raw.write(bytes(4096))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    raw.truncate(size)


def write(path: AnyPath, samples: Floats, rate: int, subtype: str | None = None) -> None:
    """Writes a whole file, in the format that its suffix names. PCM clips and never wraps."""
    with writer(path, rate, samples.shape, subtype) as append:
        append(samples)


def to_pcm16(samples: Floats, bits: int = 16) -> NDArray[np.int16]:
    """Rounded to ``bits`` and clipped. libsndfile would truncate, and take twice as long."""
    steps = 1 << (bits - 1)
    pcm: NDArray[np.int16] = np.rint(samples * steps).clip(-steps, steps - 1).astype(np.int16)
    return pcm << (16 - bits)


def output_format(path: AnyPath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise ValueError(f"{path} must end in an audio suffix: one of {', '.join(FORMATS)}.")
    return FORMATS[suffix]


def _nearest(subtype: str | None, container: str) -> str | None:
    """``subtype`` or the next that ``container`` holds without loss; failing that, its finest."""
    import soundfile

    if subtype not in _PLAIN_SUBTYPES:
        return None
    position = _PLAIN_SUBTYPES.index(subtype)
    candidates = _PLAIN_SUBTYPES[position:] + _PLAIN_SUBTYPES[:position][::-1]
    return next((name for name in candidates if soundfile.check_format(container, name)), None)


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    """``samples`` at ``new_rate``, with no delay."""
    if rate == new_rate:
        return samples
    import soxr

    resampled: Floats = soxr.resample(samples, rate, new_rate)
    return resampled


def resample_chunks(chunks: Iterable[Floats], rate: int, new_rate: int) -> Iterator[Floats]:
    """`resample` for one channel that arrives in chunks."""
    if rate == new_rate:
        yield from chunks
        return
    import soxr

    stream = soxr.ResampleStream(rate, new_rate, 1, "float64")
    yield from (stream.resample_chunk(chunk.astype(np.float64)) for chunk in chunks)
    yield stream.resample_chunk(np.zeros(0), last=True)
