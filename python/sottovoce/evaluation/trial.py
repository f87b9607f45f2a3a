"""One scene through every method: the unit of work that an executor gets."""

import itertools
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.evaluation.fingerprint import digest, file_digest
from sottovoce.evaluation.messages import describe
from sottovoce.evaluation.methods import Method
from sottovoce.evaluation.recording import Recording, fitted, read_at
from sottovoce.evaluation.results import Outcome
from sottovoce.evaluation.scenes import Scene
from sottovoce.evaluation.scores import SCORES, si_sdr
from sottovoce.evaluation.training import Training
from sottovoce.io import audio


@dataclass(frozen=True)
class Entry:
    """A method's part in a trial. With no function it scores `audio`, or else the input itself."""

    method: Method | None
    audio: Path | None
    earlier: Outcome | None


@dataclass(frozen=True)
class Trial:
    scene: Scene
    entries: dict[str, Entry]
    scores: tuple[str, ...]
    channels: tuple[int, ...] | None
    seed: int
    code: str  #: a digest of the code that reads and scores
    speech: Training | SpeechModel | None
    speech_fingerprint: str | None
    models: Path | None


def run_trial(trial: Trial) -> dict[str, Outcome]:
    """Each method's outcome: the earlier one if it still stands. A failure spoils no other."""
    runner = _Runner(trial)
    outcomes = {}
    for name, entry in trial.entries.items():
        try:
            outcomes[name] = runner.outcome(entry)
        except Exception as error:  # A user's method may raise anything.
            outcomes[name] = Outcome(error=describe(error))
    return outcomes


class _Runner:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self._recording: Recording | None = None
        self._inputs: str | None = None

    def outcome(self, entry: Entry) -> Outcome:
        key, earlier = self._key(entry), entry.earlier
        if key and earlier and earlier.key == key and self._is_complete(earlier, entry):
            return replace(earlier, reused=True)
        recording = self._recording = self._recording or Recording.read(
            self.trial.scene, self.trial.channels
        )
        rate, length = recording.rate, len(recording.noisy)
        seconds, written = math.nan, None
        if entry.method:
            output, seconds = self._run(entry.method, recording)
        elif entry.audio:
            output = fitted(read_at(entry.audio, rate), length, rate, str(entry.audio))
        else:
            output = recording.noisy[:, :1]
        output = _in_order_of(recording.clean, output)
        if entry.method and entry.audio:
            audio.write(entry.audio, output, rate, recording.subtype)
            written = file_digest(entry.audio)
        return Outcome(key, self._score(recording, output), length / rate, seconds, written)

    def _key(self, entry: Entry) -> str | None:
        trial, scene, method = self.trial, self.trial.scene, entry.method
        if self._inputs is None:
            files = [file_digest(path) for path in (scene.noisy, scene.clean, scene.air) if path]
            self._inputs = digest(files, scene.sources, trial.channels, trial.code)
        if method is None:
            return digest(self._inputs, entry.audio and file_digest(entry.audio))
        if method.fingerprint is None:
            return None
        extras: list[object] = [trial.seed] if "seed" in method.extras else []
        if "model" in method.extras:
            extras += [trial.speech_fingerprint]
        if "scene" in method.extras:
            extras += [
                scene,
                *(file_digest(path) for path in (scene.lips, scene.lip_model) if path),
            ]
        return digest(self._inputs, method.fingerprint, extras)

    def _is_complete(self, earlier: Outcome, entry: Entry) -> bool:
        if not set(self.trial.scores) <= set(earlier.scores):
            return False
        if entry.method and entry.audio:
            return entry.audio.exists() and file_digest(entry.audio) == earlier.written
        return True

    def _run(self, method: Method, recording: Recording) -> tuple[Floats, float]:
        trial = self.trial
        model = trial.speech if "model" in method.extras else None
        if isinstance(model, Training):
            model = model.model(str(trial.speech_fingerprint), trial.models)
        call = method.bind(recording, trial.scene, model=model, seed=trial.seed)
        start = time.perf_counter()
        output = call()
        seconds = time.perf_counter() - start
        samples = checks.audio(output, "The output")
        return fitted(samples, len(recording.noisy), recording.rate, "The output"), seconds

    def _score(self, recording: Recording, output: Floats) -> dict[str, float]:
        """Each score's mean over the sources. A lone output is scored against every one."""
        sources = np.ascontiguousarray(recording.clean.T)
        pairs = list(zip(sources, itertools.cycle(np.ascontiguousarray(output.T))))
        return {
            name: sum(SCORES[name].compute(s, y, recording.rate) for s, y in pairs) / len(pairs)
            for name in self.trial.scores
        }


def _in_order_of(sources: Floats, outputs: Floats) -> Floats:
    """The output that belongs to each source, by the highest total SI-SDR."""
    if outputs.shape[1] == 1:
        return outputs
    if not sources.shape[1] <= outputs.shape[1] <= 8:
        raise ValueError(
            f"The output has {outputs.shape[1]} channels for {sources.shape[1]} sources. "
            "Return one channel, or one for each source, up to 8."
        )
    fit = np.nan_to_num([[si_sdr(s, y) for y in outputs.T] for s in sources.T])
    orders = np.array(list(itertools.permutations(range(outputs.shape[1]), len(fit))))
    return outputs[:, orders[fit[np.arange(len(fit)), orders].sum(axis=1).argmax()]]
