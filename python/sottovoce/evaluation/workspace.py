"""A run's output folder: where its files go, and the journal that lets it resume."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from sottovoce.checks import AnyPath
from sottovoce.evaluation.results import Outcome
from sottovoce.evaluation.scenes import Scene
from sottovoce.io import files

LOSSLESS = (".wav", ".flac", ".aiff", ".aif")


class Workspace:
    def __init__(self, folder: AnyPath, *, force: bool = False) -> None:
        self.folder = Path(folder).absolute()
        self.models = self.folder / "models"
        self._journal = self.folder / "journal.jsonl"
        self._lines: dict[tuple[str, str], str] = {}
        self._file: TextIO | None = None
        if self.folder.is_file():
            raise ValueError(f"{folder} is a file. Give a folder for the report.")
        if not (force or self._journal.exists()) and any(self.folder.glob("[!.]*")):
            raise ValueError(
                f"{folder} holds files that are not from an earlier run. "
                "Choose another folder, or use --force to write among them."
            )

    def audio_of(self, scene: Scene, method: str) -> Path:
        suffix = scene.noisy.suffix if scene.noisy.suffix.lower() in LOSSLESS else ".wav"
        return self.folder / f"audio/{_safe(method.replace('/', '_'))}/{_safe(scene.name)}{suffix}"

    def check(self, scenes: list[Scene], methods: list[str], inputs: Iterable[Path]) -> None:
        """Refuses to write two results to one file, or any result over an input."""
        for names in ([scene.name for scene in scenes], [m.replace("/", "_") for m in methods]):
            seen: dict[str, str] = {}
            for name in names:
                if (twin := seen.setdefault(_safe(name).casefold(), name)) != name:
                    raise ValueError(f"{twin!r} and {name!r} would share a file name. Rename one.")
        written = [(self.folder / "audio" / _safe(m.replace("/", "_"))).resolve() for m in methods]
        if not any(folder.exists() for folder in written):
            return
        for path in inputs:
            if any(map(path.resolve().is_relative_to, written)):
                raise ValueError(f"{path} is an input, and would be replaced. Write elsewhere.")

    @contextmanager
    def journal(self) -> Iterator[None]:
        """Reads the earlier outcomes, and opens the journal for new ones."""
        if self._journal.exists():
            with self._journal.open(errors="replace") as file:
                for line in file:
                    with suppress(ValueError, TypeError):  # A kill can leave half a line.
                        scene, method, fields = json.loads(line)
                        Outcome(**fields)
                        self._lines[scene, method] = line.rstrip() + "\n"
        files.write_text(self._journal, self._lines.values())
        with self._journal.open("a", buffering=1) as self._file:
            yield

    def earlier(self, scene: str, method: str) -> Outcome | None:
        line = self._lines.pop((scene, method), None)
        return Outcome(**json.loads(line)[2]) if line else None

    def record(self, scene: str, method: str, outcome: Outcome) -> None:
        print(json.dumps([scene, method, vars(outcome)]), file=self._file)


def _safe(name: str) -> str:
    """A relative path that any system accepts and that stays inside its folder."""
    parts = re.sub(r'[<>:"\\|?*\x00-\x1f]', "_", name).split("/")
    return "/".join(re.sub(r"^\.|^$", "_", part) for part in parts)
