"""One scene through every method: the unit of work that an executor gets."""

import itertools
import math
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.evaluation.fingerprint import digest, file_digest
from sottovoce.evaluation.methods import Method
from sottovoce.evaluation.recording import Recording, fitted
from sottovoce.evaluation.results import Outcome
from sottovoce.evaluation.scenes import Scene
from sottovoce.evaluation.scores import LIMIT_DB, SCORES, si_sdr
from sottovoce.evaluation.training import Training
from sottovoce.io import audio
from sottovoce.messages import describe


@dataclass(frozen=True)
class Entry:
    """A method's part in a trial. With no function it scores `audio`, or else the input itself."""

    method: Method | None
    audio: Path | None
    earlier: Outcome | None
    in_air: bool  #: it aims at the air channel


@dataclass
class Trial:
    scene: Scene
    entries: dict[str, Entry]
    scores: tuple[str, ...]
    channels: tuple[int, ...] | None
    seed: int
    code: str  #: a digest of sottovoce itself
    speech: Training | SpeechModel | None
    speech_fingerprint: str | None
    models: Path | None

    def run(self) -> dict[str, Outcome]:
        """Each method's outcome: the earlier one if it still stands. A failure spoils no other."""
        contents = cache(lambda: [file_digest(path) for path in self.scene.recordings])
        read = cache(lambda: Recording.read(self.scene, self.channels))
        outcomes = {}
        for name, entry in self.entries.items():
            try:
                key = self._key(entry, contents())
                outcomes[name] = self._reused(entry, key) or self._outcome(entry, key, read())
            except Exception as error:  # A user's method may raise anything.
                outcomes[name] = Outcome(error=describe(error))
        return outcomes

    def _outcome(self, entry: Entry, key: str | None, recording: Recording) -> Outcome:
        rate, length = recording.rate, len(recording.noisy)
        seconds, written, clean = math.nan, None, recording.reference(entry.in_air)
        if entry.method:
            output, seconds = self._run(entry.method, recording, clean)
        elif entry.audio:
            output = fitted(audio.read_at(entry.audio, rate), length, rate, str(entry.audio))
        else:
            output = recording.unprocessed(entry.in_air)
        output = output if clean is None else _in_order_of(clean, output)
        if entry.method and entry.audio:
            audio.write(entry.audio, output, rate, recording.subtype)
            written = file_digest(entry.audio)
        return Outcome(key, self._score(clean, output, rate), length / rate, seconds, written)

    def _key(self, entry: Entry, contents: list[str]) -> str | None:
        scene, method = self.scene, entry.method
        inputs = contents, entry.in_air, scene.sources, self.channels, self.code
        if method is None:
            return digest(inputs, entry.audio and file_digest(entry.audio))
        extras: dict[str, object] = {"seed": self.seed, "model": self.speech_fingerprint}
        if "scene" in method.extras:
            extras["scene"] = scene, [file_digest(p) for p in (scene.lips, scene.lip_model) if p]
        asked = [extras.get(name) for name in sorted(method.extras)]
        return method.fingerprint and digest(inputs, method.fingerprint, asked)

    def _reused(self, entry: Entry, key: str | None) -> Outcome | None:
        earlier, path = entry.earlier, entry.audio if entry.method else None
        if not (key and earlier and earlier.key == key and set(self.scores) <= set(earlier.scores)):
            return None
        intact = not path or (path.exists() and file_digest(path) == earlier.written)
        return replace(earlier, reused=True) if intact else None

    def _run(
        self, method: Method, recording: Recording, clean: Floats | None
    ) -> tuple[Floats, float]:
        model = self.speech if "model" in method.extras else None
        if isinstance(model, Training):
            model = model.model(str(self.speech_fingerprint), self.models)
        call = method.bind(recording, self.scene, clean, model=model, seed=self.seed)
        start = time.perf_counter()
        output = call()
        seconds = time.perf_counter() - start
        samples = checks.audio(output, "The output")
        return fitted(samples, len(recording.noisy), recording.rate, "The output"), seconds

    def _score(self, clean: Floats | None, output: Floats, rate: int) -> dict[str, float]:
        """Each score's mean over the sources. A lone output is scored against every one."""
        if clean is None:
            return dict.fromkeys(self.scores, math.nan)
        sources = np.ascontiguousarray(clean.T)
        pairs = list(zip(sources, itertools.cycle(np.ascontiguousarray(output.T))))
        return {
            name: sum(SCORES[name].compute(s, y, rate) for s, y in pairs) / len(pairs)
            for name in self.scores
        }


def _in_order_of(sources: Floats, outputs: Floats) -> Floats:
    """The output that belongs to each source, by the highest total SI-SDR."""
    if outputs.shape[1] == 1:
        return outputs
    if outputs.shape[1] < sources.shape[1]:
        raise ValueError(
            f"The output has {outputs.shape[1]} channels for {sources.shape[1]} sources. "
            "Return one channel, or one for each source."
        )
    from scipy.optimize import linear_sum_assignment

    fit = np.nan_to_num([[si_sdr(s, y) for y in outputs.T] for s in sources.T], nan=-LIMIT_DB)
    return outputs[:, linear_sum_assignment(fit, maximize=True)[1]]
