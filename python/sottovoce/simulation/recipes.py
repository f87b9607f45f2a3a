"""Scenes still to be mixed: which files and seeds go into each, and what it is called."""

import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sottovoce import checks
from sottovoce.checks import AnyPath, Floats
from sottovoce.io import audio
from sottovoce.simulation import wearer
from sottovoce.simulation.acoustics import through_body
from sottovoce.simulation.disturbances import IN_AIR, IN_BODY
from sottovoce.simulation.mixing import Mixture, disturbed, in_quiet, mix, mix_sources, stretch_of
from sottovoce.simulation.shapes import RATE

#: By name, the channel that hears a disturbance, and its maker.
DISTURBANCES = {name: (0, make) for name, make in IN_BODY.items()} | {
    "air-" * (name in IN_BODY) + name: (1, make) for name, make in IN_AIR.items()
}
LEAK_ALOUD, LEAK_MURMURED = -10, -30


class Recipe(NamedTuple):
    """A scene still to be mixed."""

    name: str
    make: Callable[[], tuple[Mixture, int]]  #: gives the mixture and its rate
    columns: dict[str, str]  #: its other cells in the scene list, such as "condition"

    def write(self, folder: Path) -> None:
        mixture, rate = self.make()
        signals = mixture._asdict()
        if mixture.clean_air is not None:
            signals["clean_air"] = mixture.clean_air
        # The files get one gain, and only if they would clip or lose their detail to rounding.
        peak = max(np.abs(signal).max(initial=0) for signal in signals.values())
        gain = 1 if peak == 0 or 0.01 <= peak <= 0.99 else 0.9 / peak
        suffix = ".flac" if max(signal.size // len(signal) for signal in mixture) <= 8 else ".wav"
        # One left by an earlier mix would be taken for this scene's.
        (folder / self.name / "clean_air.flac").unlink(missing_ok=True)
        for name, signal in signals.items():
            audio.write(folder / self.name / f"{name}{suffix}", gain * signal, rate, "PCM_24")


@dataclass(frozen=True)
class Mixer:
    """The settings of `mix_corpus` that all its scenes share."""

    simulate_body: bool
    leak: float | None
    sensor_snr: float | None
    sensor: str | None
    murmur: bool
    disturbances: tuple[str, ...]
    seed: int

    def __post_init__(self) -> None:
        if self.sensor is not None:
            checks.one_of(self.sensor, "sensor", wearer.SENSORS)
        elif self.murmur:
            raise ValueError("--murmur needs a --sensor to hear it, such as nam.")
        for name in self.disturbances:
            checks.one_of(name, "A disturbance", DISTURBANCES)

    def recipes(
        self,
        speech: AnyPath | Iterable[AnyPath],
        noises: AnyPath | Iterable[AnyPath],
        snrs: Sequence[float],
        columns: dict[str, str],
    ) -> tuple[list[Recipe], list[Path]]:
        """A recipe for each speech file, noise and SNR, and the files that they read."""
        sentences = _by_name(audio.find(_paths(speech)))
        kinds = {name: audio.find([path]) for name, path in _by_name(_paths(noises)).items()}
        if not kinds and self.disturbances:
            if self.simulate_body or self.leak is not None:
                raise ValueError("--simulate-body and --leak need a --noise.")
            kinds = {"-".join(self.disturbances): []}
        noise_at = lru_cache(maxsize=4)(audio.read_at)

        def make(sentence: str, kind: str, snr: float) -> tuple[Mixture, int]:
            voice, rate = self._voice(sentences[sentence], sentence)
            seed = _seed(self.seed, sentence, kind)
            if kinds[kind]:
                random = np.random.default_rng(seed)
                path = kinds[kind][random.integers(len(kinds[kind]))]
                noise = stretch_of(noise_at(path, rate), len(voice), random)
                if self.simulate_body:
                    noise = through_body(noise, rate, seed=seed)
                elif noise.ndim == 1:
                    raise ValueError(
                        f"{path} has one channel. Use body and air, or --simulate-body."
                    )
                air_snr = self._air_snr(snr)
                mixture = mix(
                    voice, noise, snr, air_snr=air_snr, sensor_snr=self.sensor_snr, seed=seed
                )
            else:
                mixture = in_quiet(voice, sensor_snr=self.sensor_snr, seed=seed)
            return self._disturbed(mixture, rate, sentence, snr), rate

        recipes = [
            Recipe(
                f"{kind}{snr:+g}-{sentence}",
                partial(make, sentence, kind, snr),
                {"condition": f"{kind}{snr:+g}", "sentence": sentence, **columns},
            )
            for kind in kinds
            for snr in dict.fromkeys(snrs)
            for sentence in sentences
        ]
        return recipes, [*sentences.values(), *(path for paths in kinds.values() for path in paths)]

    def _voice(self, path: Path, sentence: str) -> tuple[Floats, int]:
        if self.sensor is None:
            return audio.read(path)
        speech = np.atleast_2d(audio.read_at(path, RATE).T)[0]
        if len(speech) < RATE // 10 or not speech.any():
            raise ValueError(f"{path} is silent or under 0.1 s long. Use another recording.")
        heard = wearer.murmured if self.murmur else wearer.aloud
        random = np.random.default_rng([_seed(self.seed, sentence), 1])
        return heard(speech, wearer.SENSORS[self.sensor], random), RATE

    def _air_snr(self, snr: float) -> float | None:
        if self.leak is not None:
            return snr + self.leak
        # A simulated voice has no recorded level to keep.
        return snr + (LEAK_MURMURED if self.murmur else LEAK_ALOUD) if self.sensor else None

    def _disturbed(self, mixture: Mixture, rate: int, sentence: str, snr: float) -> Mixture:
        length = len(mixture.clean)
        for name in self.disturbances:
            channel, make = DISTURBANCES[name]
            random = np.random.default_rng([_seed(self.seed, sentence, name), 2])
            sound = audio.resample(make(random, length * RATE // rate + 64), RATE, rate)
            mixture = disturbed(mixture, sound[:length], channel, snr)
        return mixture


def convolved(
    talkers: Sequence[AnyPath], responses: Sequence[AnyPath], sensor_snr: float | None, seed: int
) -> tuple[list[Recipe], list[Path]]:
    """The recipes of `convolve_corpus`, and the files that they read."""
    if len(talkers) != len(responses):
        raise ValueError(
            f"There are {len(talkers)} talkers and {len(responses)} impulse responses. "
            "Give one --response for each talker."
        )
    turns = list(zip(*(audio.find([talker]) for talker in talkers), strict=False))

    def make(index: int) -> tuple[Mixture, int]:
        rate = audio.rate_of(turns[index][0])
        sources = [checks.mono(audio.read_at(path, rate), str(path)) for path in turns[index]]
        rooms = [audio.read_at(Path(path), rate) for path in responses]
        return mix_sources(sources, rooms, sensor_snr=sensor_snr, seed=_seed(seed, index)), rate

    columns = {"sources": str(len(talkers))}
    recipes = [Recipe(f"mixture-{n}", partial(make, n), columns) for n in range(len(turns))]
    return recipes, [*(path for turn in turns for path in turn), *map(Path, responses)]


def _paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def _by_name(paths: list[Path]) -> dict[str, Path]:
    """Each path under its stem, with as many of its folders as it takes to tell them all apart."""
    parts = [(*path.resolve().parent.parts[1:], path.stem.strip()) for path in dict.fromkeys(paths)]
    for depth in range(1, max(map(len, parts), default=1) + 1):
        named = dict(zip(("-".join(p[-depth:]) for p in parts), dict.fromkeys(paths), strict=True))
        if len(named) == len(parts):
            return named
    raise ValueError("Two of the files have the same name but for its ending. Move one away.")


def _seed(seed: int, *names: object) -> int:
    return zlib.crc32(ascii((checks.whole(seed, "seed", 0, 2**32 - 1), names)).encode())
