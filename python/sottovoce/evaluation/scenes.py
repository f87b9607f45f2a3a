"""What to evaluate on: scene lists, and folders paired by file name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from sottovoce.checks import AnyPath
from sottovoce.io import audio
from sottovoce.io.tables import Row, read_table

LIST_NAME = "scenes.tsv"
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average)\W*")
_TAKE = re.compile(r"(?i)(take|part|v)?\d+|[a-z]")


@dataclass(frozen=True, slots=True)
class Scene:
    """A noisy recording and the clean one that a method should turn it into."""

    name: str
    noisy: Path  #: body and air channels, or a mixture's microphones
    clean: Path | None = None  #: without it there are no scores
    air: Path | None = None  #: the air channel, if it is in a file of its own
    condition: str = ""  #: scenes with the same one are summarised together
    training: Path | None = None  #: a folder of the speaker's clean recordings, or a model file
    sentence: str = ""  #: leave-one-out keeps every take of it out of the training
    sources: int = 1  #: how many of the clean file's channels are to be recovered
    lips: Path | None = None  #: the talker's lip track or video, for "extract"
    lip_model: Path | None = None
    clean_air: Path | None = None  #: the clean air channel, if it is not in the clean file

    @property
    def recordings(self) -> list[Path]:
        return [path for path in (self.noisy, self.clean, self.air, self.clean_air) if path]

    def absolute(self) -> "Scene":
        """For workers that run in another folder."""
        values: list[Any] = [getattr(self, field.name) for field in fields(self)]
        values = [value.absolute() if isinstance(value, Path) else value for value in values]
        return Scene(*values)


def read_scenes(path: AnyPath) -> list[Scene]:
    """The scenes in a list, or in a folder's scenes.tsv.

    The column `scene` names a folder, beside the list, that holds `noisy` and `clean` audio files.
    `condition`, `training`, `sentence`, `sources`, `lips` and `lip_model` are optional.
    """
    table = Path(path) / LIST_NAME if Path(path).is_dir() else Path(path)

    @cache  # Most rows name the same training folder.
    def beside(cell: str) -> Path | None:
        return table.parent / cell.replace("\\", "/") if cell else None

    def scene(row: Row) -> Scene:
        cells, place = row.cells, f"{table}, line {row.line}"
        if not cells["scene"]:
            raise ValueError(f"{place} names no scene. Fill in its folder, or delete the row.")
        # Tables with empty cells often come back with "2.0" for 2.
        sources = re.fullmatch(r"([1-9]\d?)([.,]0*)?", cells.get("sources") or "1")
        if not sources:
            raise ValueError(f"{place}: sources is {cells['sources']!r}. Give a count, such as 2.")
        folder = table.parent / cells["scene"].replace("\\", "/")
        if not folder.is_dir() and _TOTAL.fullmatch(cells["scene"]):
            raise ValueError(f"{place} is a row of totals, and not a scene. Delete it.")
        found = AudioFolder(folder, recursive=False)
        return Scene(
            cells["scene"],
            found.path_of("noisy"),
            found.path_of("clean"),
            found.paths.get("air"),
            cells.get("condition", "").replace("\N{NO-BREAK SPACE}", " "),
            beside(cells.get("training", "")),
            cells.get("sentence", ""),
            int(sources[1]),
            beside(cells.get("lips", "")),
            beside(cells.get("lip_model", "")),
            found.paths.get("clean_air"),
        )

    scenes = [scene(row) for row in read_table(table, required=["scene"])]
    if not scenes:
        raise ValueError(f"{table} lists no scenes. Add a row for each scene's folder.")
    # Where some scenes have a clean file, a missing one is a fault to report.
    return scenes if _any_clean(scenes) else [replace(scene, clean=None) for scene in scenes]


def pair_folders(
    noisy: AnyPath,
    clean: AnyPath | None = None,
    air: AnyPath | None = None,
    *,
    training: AnyPath | None = None,
) -> list[Scene]:
    """A scene for each file under `noisy`, with its namesakes under `clean` and `air`.

    A file's sub-folder is its condition. See `AudioFolder.path_of` for how names are matched.
    """
    answers, references = (AudioFolder(path) if path else None for path in (clean, air))
    folder, scenes = Path(training) if training else None, []
    for name, path in AudioFolder(noisy).paths.items():
        heard = references.path_of(name) if references else None
        answer = answers.path_of(name, loosely=True) if answers else None
        scenes.append(Scene(name, path, answer, heard, name.rpartition("/")[0], folder))
    if clean and not _any_clean(scenes):
        raise ValueError(f"No audio file under {noisy} has a namesake under {clean}.")
    return scenes


def _any_clean(scenes: list[Scene]) -> bool:
    return any(scene.clean and scene.clean.exists() for scene in scenes)


class AudioFolder:
    """A folder's audio files by name: the path inside it, without the suffix."""

    def __init__(self, folder: AnyPath, *, recursive: bool = True) -> None:
        self.folder = Path(folder)
        if not recursive:
            paths = [p for p in self.folder.glob("*") if p.suffix.lower() in audio.READABLE]
        elif self.folder.is_dir():
            paths = audio.find([self.folder])
        else:
            raise ValueError(f"{folder} is not a folder.")
        self.paths: dict[str, Path] = {}
        self._by_id: dict[str, Path | None] = {}
        for path in paths:
            name = path.relative_to(self.folder).with_suffix("").as_posix()
            if (twin := self.paths.setdefault(name, path)) != path:
                raise ValueError(f"{twin} and {path} have the same name. Move one of them away.")
            if key := _file_id(name):
                self._by_id[key] = None if key in self._by_id else path

    def describe(self) -> dict[str, Any]:
        return {"folder": str(self.folder)}

    def path_of(self, name: str, *, loosely: bool = False) -> Path:
        """The file called `name`; failing that, a path that names what is missing.

        Clean files are shared between conditions, so they are matched `loosely`: "5dB/sp01" and
        "sp01_babble_sn5" find "sp01", and "book_snr5_fileid_7" finds "clean_fileid_7".
        """
        names = _shortened(name) if loosely else [name]
        found = next(filter(None, map(self.paths.get, names)), None)
        return found or self._by_id.get(_file_id(name)) or self.folder / f"{name}.*"


def _shortened(name: str) -> Iterator[str]:
    """The name without more and more of its leading folders, then of its trailing words."""
    *folders, stem = PurePosixPath(name).parts
    words = stem.split("_")
    for kept in range(len(words), 0, -1):
        if kept < len(words) and _TAKE.fullmatch(words[kept]):  # take_2 is not a mixture of take.
            continue
        for first in range(len(folders) + 1):
            yield "/".join([*folders[first:], "_".join(words[:kept])])


def _file_id(name: str) -> str:
    match = re.search(r"fileid_\d+$", name)
    return match.group() if match else ""
