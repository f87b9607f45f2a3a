"""Folders of mixed scenes, in the layout that `evaluate` reads."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sottovoce import checks, parallel
from sottovoce._version import __version__
from sottovoce.checks import AnyPath
from sottovoce.evaluation.scenes import LIST_NAME, Scene, read_scenes
from sottovoce.io import audio, files
from sottovoce.io.tables import as_line
from sottovoce.messages import describe, progress_bar
from sottovoce.simulation.acoustics import through_body
from sottovoce.simulation.mixing import Mixture, mix, mix_sources, stretch_of


class Recipe(NamedTuple):
    """A scene still to be mixed."""

    name: str
    make: Callable[[], tuple[Mixture, int]]  #: gives the mixture and its rate
    columns: dict[str, str]  #: its other cells in the scene list, such as "condition"


class Corpus(NamedTuple):
    """The scenes that were written, and by name why each of the others was not."""

    scenes: list[Scene]
    failures: dict[str, str]


def mix_corpus(
    speech: AnyPath | Iterable[AnyPath],
    noises: AnyPath | Iterable[AnyPath],
    snrs: Iterable[float],
    output: AnyPath,
    *,
    simulate_body: bool = False,
    leak: float | None = None,
    sensor_snr: float | None = None,
    training: AnyPath | None = None,
    seed: int = 0,
    force: bool = False,
) -> Corpus:
    """Writes a scene for each speech file, noise and SNR. See `mix`.

    Args:
        speech: Files or folders of clean speech: body alone, or body and air.
        noises: Each is a file, or a folder from which each sentence draws one.
        simulate_body: The noise was recorded in the air, so send it `through_body`.
        leak: The air channel's SNR less the body channel's, in dB: about -30 for a murmur.
        training: A folder of the speaker's other recordings, to name in the scene list.

    A sentence meets the same stretch of a noise at every SNR, whichever other files are given.
    """
    sentences, snrs = _by_name(audio.find(_paths(speech))), list(map(float, snrs))
    kinds = {name: audio.find([path]) for name, path in _by_name(_paths(noises)).items()}
    noise_at = lru_cache(maxsize=4)(audio.read_at)

    def make(sentence: str, kind: str, snr: float) -> tuple[Mixture, int]:
        voice, rate = audio.read(sentences[sentence])
        own_seed = _seed(seed, sentence, kind)
        random = np.random.default_rng(own_seed)
        path = kinds[kind][random.integers(len(kinds[kind]))]
        noise = stretch_of(noise_at(path, rate), len(voice), random)
        if simulate_body:
            noise = through_body(noise, rate, seed=own_seed)
        elif noise.ndim == 1:
            raise ValueError(f"{path} has one channel. Use body and air, or --simulate-body.")
        air_snr = None if leak is None else snr + leak
        return mix(voice, noise, snr, air_snr=air_snr, sensor_snr=sensor_snr, seed=own_seed), rate

    listed = {}
    if training:
        listed["training"] = os.path.relpath(Path(training).resolve(), Path(output).resolve())
    recipes = [
        Recipe(
            f"{kind}{snr:+g}-{sentence}",
            partial(make, sentence, kind, snr),
            {"condition": f"{kind}{snr:+g}", "sentence": sentence, **listed},
        )
        for kind in kinds
        for snr in dict.fromkeys(snrs)
        for sentence in sentences
    ]
    inputs = [*sentences.values(), *(path for paths in kinds.values() for path in paths)]
    settings = {"snrs": snrs, "simulate_body": simulate_body, "leak": leak}
    common = {"sensor_snr": sensor_snr, "seed": seed}
    return write_corpus(recipes, output, settings | common, inputs, force=force)


def convolve_corpus(
    talkers: Sequence[AnyPath],
    responses: Sequence[AnyPath],
    output: AnyPath,
    *,
    sensor_snr: float | None = None,
    seed: int = 0,
    force: bool = False,
) -> Corpus:
    """Writes convolutive mixtures, each talker through its own response. See `mix_sources`.

    A talker is a file or a folder. Scene n holds each one's nth file, until one of them runs out.
    """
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
    inputs = [*(path for turn in turns for path in turn), *map(Path, responses)]
    settings = {"sensor_snr": sensor_snr, "seed": seed}
    return write_corpus(recipes, output, settings, inputs, force=force)


def write_corpus(
    recipes: Sequence[Recipe],
    output: AnyPath,
    settings: dict[str, Any],
    inputs: Sequence[Path] = (),
    *,
    force: bool = False,
) -> Corpus:
    """Mixes and writes the scenes on all cores, then their list and a record of the settings."""
    folder = Path(output)
    if not recipes:
        raise ValueError("There is nothing to mix. Give speech, a noise and an SNR.")
    if not force and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise ValueError(f"{folder} is not an empty folder. Choose another, or use --force.")
    targets = {(folder / recipe.name).resolve() for recipe in recipes}
    for path in inputs:
        if path.resolve().parent in targets:
            raise ValueError(f"{path} is an input, and would be replaced. Choose another output.")

    failures, cores = {}, parallel.cores()
    with ThreadPoolExecutor(cores) as pool:
        finished = parallel.as_finished(pool, partial(_write, folder), recipes, 2 * cores)
        for recipe, future in progress_bar(len(recipes), "scene", finished):
            if error := future.exception():
                failures[recipe.name] = describe(error)
    rows = [{"scene": r.name, **r.columns} for r in recipes if r.name not in failures]
    if not rows:
        raise ValueError(failures[recipes[0].name])

    record = {"sottovoce": __version__, **settings, "inputs": list(map(str, inputs))}
    files.write_text(folder / "mix.json", [json.dumps(record, indent=2), "\n"])
    names = list(dict.fromkeys(name for row in rows for name in row))
    table = [names, *([row.get(name) for name in names] for row in rows)]
    line = partial(as_line, delimiter="\t", lineterminator="\n")
    files.write_text(folder / LIST_NAME, map(line, table))
    return Corpus(read_scenes(folder), dict(sorted(failures.items())))


def _write(folder: Path, recipe: Recipe) -> None:
    mixture, rate = recipe.make()
    # Both files get one gain, and only if they would clip or lose their detail to rounding.
    peak = max(np.abs(signal).max(initial=0) for signal in mixture)
    gain = 1 if peak == 0 or 0.01 <= peak <= 0.99 else 0.9 / peak
    suffix = ".flac" if max(signal.size // len(signal) for signal in mixture) <= 8 else ".wav"
    for name, signal in mixture._asdict().items():
        audio.write(folder / recipe.name / f"{name}{suffix}", gain * signal, rate, "PCM_24")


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
