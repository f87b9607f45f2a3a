"""Finding the sound and the lips that belong together, among a user's files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sottovoce.checks import Floats
from sottovoce.io import audio
from sottovoce.lips import video
from sottovoce.lips.reading import is_table


class Take(NamedTuple):
    sound: Path
    lips: Path  #: The same file, if that is a video with sound.


def find_takes(paths: Sequence[Path]) -> list[Take]:
    """Each recording among the files and folders, with the lips in the file of the same name.

    That file lies beside it, or else is among ``paths``. A sound file is preferred to a video's
    own sound, and a table to tracking a video again.
    """
    given = list(dict.fromkeys(file for path in paths for file in _files(path)))
    neighbours = [
        file for folder in {file.parent for file in given} for file in _files(folder, "*")
    ]
    namesakes: dict[str, list[Path]] = {}
    for file in given + neighbours:
        namesakes.setdefault(file.stem, []).append(file)

    takes: dict[Take, None] = {}
    for file in given:
        beside = [other for other in namesakes[file.stem] if other.parent == file.parent]
        take = _pair([file, *beside]) or _pair([file, *namesakes[file.stem]])
        if take is not None:
            takes[take] = None
        elif not is_table(file) or file in paths:  # A folder may hold other text, such as notes.
            missing = "sound file or video" if is_table(file) else "lip table or video"
            raise ValueError(f"{file} needs a {missing} of the same name beside it.")
    if not takes:
        raise ValueError("There are no videos or sound files to learn from.")
    return list(takes)


def read_sound(path: Path) -> tuple[Floats, int] | None:
    """One channel of sound and its rate, from a sound file or a video. None if it has no sound."""
    if not _is_audio(path):
        return video.soundtrack(path)
    samples, rate = audio.read(path)
    return samples.mean(axis=1) if samples.ndim == 2 else samples, rate


def _files(path: Path, pattern: str = "**/*") -> list[Path]:
    """The file itself, or a folder's sound files, videos and tables."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.glob(pattern)
        if not file.name.startswith(".")
        and (_is_audio(file) or file.suffix.lower() in video.SUFFIXES or is_table(file))
    )


def _pair(files: list[Path]) -> Take | None:
    videos = [file for file in files if not _is_audio(file) and not is_table(file)]
    sounds, lips = [*filter(_is_audio, files), *videos], [*filter(is_table, files), *videos]
    return Take(sounds[0], lips[0]) if sounds and lips else None


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in audio.FORMATS
