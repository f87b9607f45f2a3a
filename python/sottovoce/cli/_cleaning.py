"""What `denoise` and `enhance` share: files, folders, pipes and progress."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import click

from sottovoce import SpeechModel, parallel, plots
from sottovoce.cli import _shared
from sottovoce.cli._shared import EXISTING_FILE, NEW_PATH
from sottovoce.denoising import recordings
from sottovoce.denoising.recordings import Job
from sottovoce.denoising.settings import Settings
from sottovoce.io import audio, files
from sottovoce.io.files import PIPE
from sottovoce.messages import USER_ERRORS, describe, progress_bar

_INPUT = click.Path(exists=True, allow_dash=True, path_type=Path)
_MAX_BLOCKS_AT_ONCE = 4  # Each holds tens of megabytes.


_OPTIONS = [
    click.argument("inputs", nargs=-1, required=True, type=_INPUT),
    click.option(
        "-o", "--output", type=click.Path(), required=True, help="A file, a folder, or -."
    ),
    click.option("--air", type=EXISTING_FILE, help="The air microphone, if it has its own file."),
    click.option("--model", type=EXISTING_FILE, help="A model from `sottovoce train`."),
    click.option(
        "--max-attenuation", type=float, metavar="DB", help="Lower the noise by no more than this."
    ),
    click.option("--noise", type=NEW_PATH, help="Also write what was removed."),
    click.option("--plot", type=NEW_PATH, help="Draw the first 30 s, before and after."),
    _shared.body_channel_option,
    _shared.air_channel_option,
    click.option(
        "--raw", type=int, metavar="RATE", help="Pipes carry bare 16-bit samples, not WAV."
    ),
    click.option("-j", "--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]"),
    _shared.force_option,
]


def options(command: Callable[..., None]) -> Any:
    """Gives a command the options that `clean` takes by name."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def default_method(inputs: Sequence[Path]) -> str:
    return "stream" if PIPE in inputs else "auto"


def clean(
    settings: Settings,
    inputs: tuple[Path, ...],
    output: str,
    air: Path | None,
    model: Path | None,
    max_attenuation: float | None,
    noise: Path | None,
    plot: Path | None,
    body_channel: int | None,
    air_channel: int | None,
    raw: int | None,
    jobs: int | None,
    force: bool,
    more_references: tuple[int, ...] = (),
) -> None:
    known = SpeechModel.load(model) if model else None
    settings = replace(settings, model=known, max_attenuation=max_attenuation)
    channels = body_channel, air_channel
    job = Job(inputs[0], Path(output), air, noise, plot, *channels, raw, more_references)
    many = len(inputs) > 1 or (inputs[0] != PIPE and inputs[0].is_dir())
    if many and (air or PIPE in (*inputs, job.output, noise)):
        raise ValueError("--air and pipes take one recording at a time.")
    into_folder = many or (PIPE not in (inputs[0], job.output) and _shared.names_folder(output))
    work = _into_folders(inputs, job) if into_folder else [job]
    _check_outputs(work, [path for path in (air, model) if path], force)

    cores = jobs or parallel.cores()
    if many:
        _run_many(work, settings, cores)
    else:
        with progress_bar(_seconds(job.body), "s") as bar:
            threads = min(cores, _MAX_BLOCKS_AT_ONCE)
            recordings.run(work[0], replace(settings, threads=threads), bar.update)


def _into_folders(inputs: Sequence[Path], folders: Job) -> list[Job]:
    """One job a recording. Each keeps its name, and its place under a folder that was given."""
    if folders.output.suffix.lower() in audio.FORMATS and not folders.output.is_dir():
        raise ValueError(f"Several recordings need a folder, not {folders.output}, as --output.")
    results = [path.resolve() for path in (folders.output, folders.noise) if path]
    work = []
    for given in inputs:
        # Results of an earlier run, in a folder inside the input, are not recordings.
        inside = [folder for folder in results if given.resolve() in folder.parents]
        for path in audio.find([given]):
            if any(path.resolve().is_relative_to(folder) for folder in inside):
                continue
            name = path.relative_to(given if given.is_dir() else given.parent)
            noise = folders.noise and folders.noise / audio.writable_name(name)
            plot = folders.plot and folders.plot / f"{name}.png"
            output = folders.output / audio.writable_name(name)
            work.append(replace(folders, body=path, output=output, noise=noise, plot=plot))
    return work


def _check_outputs(work: Sequence[Job], other_inputs: Sequence[Path], force: bool) -> None:
    for job in work:
        for path in {job.output, job.noise or PIPE} - {PIPE}:
            audio.output_format(path)
        if job.plot:
            plots.check_picture(job.plot)
    outputs = [path for job in work for path in (job.output, job.noise, job.plot) if path]
    inputs = [*other_inputs, *(job.body for job in work)]
    files.check_outputs(outputs, inputs, force=force)


def _seconds(path: Path) -> float | None:
    if path != PIPE and path.is_file():
        with suppress(*USER_ERRORS), audio.opened(path) as file:
            return file.expected_frames / file.samplerate or None
    return None


def _run_many(work: Sequence[Job], settings: Settings, cores: int) -> None:
    """Does every recording that it can, on threads: the kernels and codecs release the GIL."""
    stopped = Event()

    def advance(_seconds: float) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt

    def run(job: Job) -> None:
        recordings.run(job, settings, advance)

    failures = 0
    with (
        progress_bar(len(work), "file") as bar,
        ThreadPoolExecutor(cores) as executor,
        closing(parallel.as_finished(executor, run, work, 2 * cores)) as finished,
    ):
        try:
            for job, future in finished:
                try:
                    future.result()
                except USER_ERRORS as error:
                    failures += 1
                    message = describe(error)
                    named = message if str(job.body) in message else f"{job.body}: {message}"
                    bar.write(f"Failed: {named}", file=sys.stderr)
                bar.update()
        finally:
            stopped.set()
    verb = "Enhanced" if settings.enhancing else "Denoised"
    summary = f"{verb} {len(work) - failures} of {len(work)} recordings."
    if failures:
        raise click.ClickException(summary)
    click.echo(summary)
