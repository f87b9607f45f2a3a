"""A run's settings, checked, and the trials that they call for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sottovoce import checks
from sottovoce._native import INSTRUCTION_SET
from sottovoce._version import __version__
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.evaluation.built_in import BUILT_IN
from sottovoce.evaluation.fingerprint import digest, package_digest
from sottovoce.evaluation.methods import Method
from sottovoce.evaluation.scenes import AudioFolder, Scene
from sottovoce.evaluation.scores import SCORES
from sottovoce.evaluation.training import TRAININGS, Training
from sottovoce.evaluation.trial import Entry, Trial
from sottovoce.evaluation.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    scenes: list[Scene]
    methods: dict[str, Method | AudioFolder | None]  #: None is the unprocessed input
    in_air: tuple[str, ...]  #: the methods that aim at the air channel
    scores: tuple[str, ...]
    baseline: str
    model: SpeechModel | None
    training: str
    channels: tuple[int, ...] | None
    seed: int
    workspace: Workspace | None

    def __post_init__(self) -> None:
        if not self.scenes or (not self.scores and any(scene.clean for scene in self.scenes)):
            raise ValueError("Give at least one scene and one score.")
        name, count = Counter(scene.name for scene in self.scenes).most_common(1)[0]
        if count > 1:
            raise ValueError(f"The scene {name!r} is listed {count} times. List each once.")
        for score in self.scores:
            checks.one_of(score, "A score", SCORES)
            SCORES[score].compute(np.zeros(0), np.zeros(0), 16000)  # Is its library installed?
        for channel in self.channels or ():
            checks.whole(channel, "A channel", 0, checks.MAX_CHANNELS)
        checks.one_of(self.baseline, "baseline", self.methods)
        checks.one_of(self.training, "training", TRAININGS)
        checks.whole(self.seed, "seed", 0, 2**32 - 1)
        if self.workspace:
            run = [name for name, method in self.methods.items() if isinstance(method, Method)]
            self.workspace.check(self.scenes, run, self._inputs())

    @property
    def runs_only_our_code(self) -> bool:
        methods = (method for method in self.methods.values() if isinstance(method, Method))
        return all(method.function in BUILT_IN.values() for method in methods)

    def audio_of(self, scene: Scene, name: str) -> Path | None:
        """Where a method's output for a scene is, or is to be written."""
        method = self.methods[name]
        if isinstance(method, AudioFolder):
            return method.path_of(scene.name)
        return self.workspace.audio_of(scene, name) if method and self.workspace else None

    def trials(self, *, resume: bool) -> Iterator[Trial]:
        settings = self.scores, self.channels, self.seed, package_digest()
        models = self.workspace.models if self.workspace else None
        store = self.workspace if resume else None
        for scene, speech in zip(self.scenes, self._speech(), strict=True):
            entries = {
                name: Entry(
                    method if isinstance(method, Method) else None,
                    self.audio_of(scene, name),
                    store.earlier(scene.name, name) if store else None,
                    name in self.in_air,
                )
                for name, method in self.methods.items()
            }
            yield Trial(scene, entries, *settings, *speech, models)

    def settings(self) -> dict[str, Any]:
        """What someone needs to know to repeat the run."""
        return {
            "sottovoce": __version__,
            "code": package_digest(),
            "instruction_set": INSTRUCTION_SET,
            "numpy": np.__version__,
            "seed": int(self.seed),
            "scenes": len(self.scenes),
            "scores": list(self.scores),
            "baseline": self.baseline,
            "against_air": list(self.in_air),
            "training": self.training if self.model is None else None,
            "model": self.model and digest(self.model.to_file().to_bytes()),
            "channels": self.channels and list(map(int, self.channels)),
            "methods": {name: method.describe() for name, method in self.methods.items() if method},
        }

    def _speech(self) -> Iterator[tuple[Training | SpeechModel | None, str | None]]:
        """For each scene, its speech model or the way to one, and a digest of that."""
        if not any(isinstance(m, Method) and "model" in m.extras for m in self.methods.values()):
            yield from [(None, None)] * len(self.scenes)
        elif self.model is not None:
            yield from [(self.model, digest(self.model.to_file().to_bytes()))] * len(self.scenes)
        else:
            digest_of = lru_cache(maxsize=256)(Training.fingerprint)
            for files in TRAININGS[self.training](self.scenes):
                training = Training(files, self.channels or (0, 1), self.seed)
                yield (training, digest_of(training)) if files else (None, None)

    def _inputs(self) -> Iterator[Path]:
        yield from (m.folder for m in self.methods.values() if isinstance(m, AudioFolder))
        for scene in self.scenes:
            yield from filter(None, (*scene.recordings, scene.training))
