"""Folders of mixed scenes, in the layout that `evaluate` reads."""

import json
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sottovoce import parallel
from sottovoce._version import __version__
from sottovoce.checks import AnyPath
from sottovoce.evaluation.scenes import LIST_NAME, Scene, read_scenes
from sottovoce.io import files
from sottovoce.io.tables import as_line
from sottovoce.messages import describe, progress_bar
from sottovoce.simulation.recipes import Mixer, convolved
from sottovoce.simulation.recipes import Recipe as Recipe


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
    sensor: str | None = None,
    murmur: bool = False,
    disturbances: str | Iterable[str] = (),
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
        sensor: The speech was recorded in the air, so simulate a device with this kind of sensor,
            at 16 kHz. With `murmur`, its wearer murmurs the words.
        disturbances: Sounds such as "steps" or "wind", each added at the SNR to its own channel.
        training: A folder of the speaker's other recordings, to name in the scene list.

    A sentence meets the same stretch of a noise at every SNR, whichever other files are given.
    """
    names = tuple(dict.fromkeys([disturbances] if isinstance(disturbances, str) else disturbances))
    mixer = Mixer(simulate_body, leak, sensor_snr, sensor, murmur, names, seed)
    snrs, listed = list(map(float, snrs)), {}
    if training:
        listed["training"] = os.path.relpath(Path(training).resolve(), Path(output).resolve())
    recipes, inputs = mixer.recipes(speech, noises, snrs, listed)
    return write_corpus(recipes, output, {"snrs": snrs, **vars(mixer)}, inputs, force=force)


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
    recipes, inputs = convolved(talkers, responses, sensor_snr, seed)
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
        finished = parallel.as_finished(pool, lambda r: r.write(folder), recipes, 2 * cores)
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
