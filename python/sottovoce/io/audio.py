"""Finding, reading, writing and resampling audio. Codecs are imported when first needed."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sottovoce.checks import AnyPath, Floats
from sottovoce.io import files

if TYPE_CHECKING:
    from sottovoce.io.decoding import Reader

#: The suffixes of sound files that can be written, and the format of each.
FORMATS = {
    **{f".{name.lower()}": name for name in ("WAV", "RF64", "W64", "FLAC", "OGG", "MP3", "CAF")},
    **dict.fromkeys((".aif", ".aiff", ".aifc"), "AIFF"),
    **{".au": "AU", ".oga": "OGG", ".opus": "OGG", ".m4a": "MP4"},
}
#: The suffixes that mark a file in a folder as a recording.
READABLE = {
    *FORMATS,
    *(".aac", ".ac3", ".amr", ".ape", ".bwf", ".mka", ".mp2", ".weba", ".wma", ".wv"),
    *(".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"),
}
_WAV_SAMPLE_LIMIT = 2**29 - 1024  # A WAV file's 4 GB, at 8 bytes a sample.
_MOST_NAMES_OF_A_KIND = 10


def find(paths: Iterable[AnyPath]) -> list[Path]:
    """The given files, and the recordings anywhere under the given folders, hidden ones apart."""
    return [
        file for path in map(Path, paths) for file in (_under(path) if path.is_dir() else [path])
    ]


def _under(folder: Path) -> list[Path]:
    found: list[Path] = []
    skipped: list[Path] = []
    walk = os.walk(folder, onerror=lambda error: skipped.append(Path(error.filename)))
    for parent, folders, names in walk:
        folders[:] = [name for name in folders if not name.startswith(".")]
        skipped += filter(Path.is_symlink, (Path(parent, name) for name in folders))
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            (found if file.suffix.lower() in READABLE else skipped).append(file)
    if skipped:
        warnings.warn(
            f"Skipped in {folder}, as not audio or as a linked or closed folder: "
            f"{_listed(path.relative_to(folder) for path in skipped)}.",
            stacklevel=1,
        )
    if not found:
        raise ValueError(f"{folder} holds no audio files.")
    return sorted(found)


def _listed(paths: Iterable[Path]) -> str:
    entries = []
    for suffix, group in groupby(sorted(paths, key=lambda p: (p.suffix, p)), lambda p: p.suffix):
        names = list(map(str, group))
        many = suffix and len(names) > _MOST_NAMES_OF_A_KIND
        entries += [f"{len(names):,} {suffix} files"] if many else names
    return ", ".join(entries)


@contextmanager
def opened(path: AnyPath) -> Iterator["Reader"]:
    """The sound of any file that FFmpeg decodes. Python opens it, as its errors give the cause."""
    from sottovoce.io.decoding import Reader

    with Path(path).open("rb") as source:
        yield Reader(source, str(path))


def read(path: AnyPath) -> tuple[Floats, int]:
    """A whole file as finite (samples,) or (samples, channels) audio, and its rate."""
    with opened(path) as file:
        return file.read(), file.samplerate


def read_at(path: AnyPath, rate: int) -> Floats:
    return resample(*read(path), rate)


def rate_of(path: AnyPath) -> int:
    with opened(path) as file:
        return file.samplerate


@contextmanager
def writer(
    path: AnyPath, rate: int, shape: tuple[int, ...], subtype: str | None = None
) -> Iterator[Callable[[Floats], None]]:
    """Yields a function that appends samples to a file, which appears only once it is whole.

    ``shape`` is about that of all the samples, with a length of 0 if it is unknown. ``subtype`` is
    kept if the format allows it.
    """
    from sottovoce.io import encoding

    container = output_format(path)
    is_opus = Path(path).suffix.lower() == ".opus"
    written = "OPUS" if is_opus else encoding.nearest_subtype(subtype, container)
    form = path, container, written, rate, shape[1] if len(shape) == 2 else 1
    may_outgrow_wav = container == "WAV" and not 0 < np.prod(shape) <= _WAV_SAMPLE_LIMIT
    may_clip = subtype not in ("FLOAT", "DOUBLE")
    with files.atomic(path) as partial:
        if container == "MP4" or may_outgrow_wav:
            encoder = encoding.by_ffmpeg(f"file:{partial}", *form)
        else:
            encoder = encoding.by_libsndfile(partial, *form)
        with encoder as put, encoding.quantising(put, path, written, may_clip=may_clip) as append:
            yield append


def write(path: AnyPath, samples: Floats, rate: int, subtype: str | None = None) -> None:
    """Writes a whole file, in the format that its suffix names. PCM clips and never wraps."""
    with writer(path, rate, samples.shape, subtype) as append:
        append(samples)


def output_format(path: AnyPath) -> str:
    suffix = Path(path).suffix.lower()
    formats = FORMATS | {".mp4": "MP4"}
    if suffix not in formats:
        raise ValueError(f"{path} must end in an audio suffix: one of {', '.join(formats)}.")
    return formats[suffix]


def writable_name(path: Path) -> Path:
    """The name for a result that keeps its input's: clip.webm gives clip.webm.wav."""
    return path if path.suffix.lower() in FORMATS else path.with_name(f"{path.name}.wav")


def resample(samples: Floats, rate: float, new_rate: float) -> Floats:
    """``samples`` at ``new_rate``, with no delay."""
    if rate == new_rate:
        return samples
    import soxr

    resampled: Floats = soxr.resample(samples, rate, new_rate)
    return resampled


def resample_chunks(chunks: Iterable[Floats], rate: float, new_rate: float) -> Iterator[Floats]:
    """`resample` for audio that arrives in chunks. All take the first one's precision."""
    if rate == new_rate:
        yield from chunks
        return
    import soxr

    chunks = iter(chunks)
    if (first := next(chunks, None)) is None:
        return
    stream = soxr.ResampleStream(rate, new_rate, math.prod(first.shape[1:]), first.dtype)
    for chunk in chain([first], chunks):
        yield stream.resample_chunk(np.ascontiguousarray(chunk, first.dtype))
    yield stream.resample_chunk(np.zeros_like(first[:0], order="C"), last=True)
