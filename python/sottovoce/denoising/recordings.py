"""Denoising or enhancing from file to file, in memory that does not grow with their length."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from itertools import tee
from pathlib import Path

import numpy as np

from sottovoce import checks, plots
from sottovoce.checks import Floats
from sottovoce.denoising import accelerometer
from sottovoce.denoising.pipeline import sensor_chunks
from sottovoce.denoising.settings import Settings
from sottovoce.io import audio, pipes
from sottovoce.io.decoding import Reader
from sottovoce.io.encoding import Append
from sottovoce.io.files import PIPE
from sottovoce.tape import Tape

PLOT_SECONDS = 30


@dataclass(frozen=True)
class Job:
    """The files of one recording. `PIPE` is standard input or output."""

    body: Path
    output: Path
    air: Path | None = None
    noise: Path | None = None
    plot: Path | None = None
    body_channel: int | None = None
    air_channel: int | None = None
    raw_rate: int | None = None
    more_references: tuple[int, ...] = ()  #: channels beside the air microphone's, in its file


def run(job: Job, settings: Settings, advance: Callable[[float], object]) -> None:
    """Writes the job's outputs. ``advance`` is told the seconds done, and may raise to stop."""
    with ExitStack() as stack:
        file = stack.enter_context(_opened(job.body, job, channels=1 if job.air else 2))
        lead = file  # The output has its rate and format.
        if job.air is None:
            if settings.axes > 1:
                raise ValueError("With --axes, give the air microphone's own file with --air.")
            body, air = _both_channels(file, job, needs_air=settings.method != "nmf")
        else:
            air_file = stack.enter_context(_opened(job.air, job, channels=1))
            lead = air_file if settings.enhancing else file
            first = job.body_channel or 0
            axes = tuple(range(first + 1, first + settings.axes))
            body = _channels(file, first if axes else job.body_channel, "--body-channel", axes)
            air = _channels(air_file, job.air_channel, "--air-channel", job.more_references)
            body_rate = accelerometer.checked_rate(file.samplerate)
            body = audio.resample_chunks(body, body_rate, lead.samplerate)
            rates = checks.rate(air_file.samplerate), accelerometer.working_rate(lead.samplerate)
            air = audio.resample_chunks(air, *rates)
        rate = lead.samplerate
        if job.air is None or job.plot:
            checks.rate(rate)
        write_speech = stack.enter_context(_writer(job.output, job, lead))
        write_noise = stack.enter_context(_writer(job.noise, job, lead)) if job.noise else None

        plotted = PLOT_SECONDS * rate if job.plot else 0
        shown: dict[str, list[Floats]] = {"Body": [], "Air": [], "Output": []}
        body, air = _keeping(body, shown["Body"], plotted), _keeping(air, shown["Air"], plotted)
        done = 0
        for original, speech in sensor_chunks(body, air, rate, settings, file.name):
            write_speech(speech)
            if write_noise:
                write_noise(original - speech)
            if done < plotted:
                shown["Output"].append(speech)
            done += len(speech)
            advance(len(speech) / rate)
    if job.plot:
        noisy, heard, speech = (Tape(parts).read(0, min(done, plotted)) for parts in shown.values())
        plots.before_and_after(job.plot, noisy, heard, speech, rate, settings.enhancing)


def _keeping(chunks: Iterator[Floats], kept: list[Floats], samples: int) -> Iterator[Floats]:
    for chunk in chunks:
        if samples > 0:
            kept.append(chunk if chunk.ndim == 1 else chunk[:, 0])
            samples -= len(chunk)
        yield chunk


def _opened(path: Path, job: Job, channels: int) -> AbstractContextManager[Reader]:
    return pipes.opened(job.raw_rate, channels) if path == PIPE else audio.opened(path)


def _writer(path: Path, job: Job, like: Reader) -> AbstractContextManager[Append]:
    if path == PIPE:
        return pipes.writer(like.samplerate, like.subtype, raw=job.raw_rate is not None)
    return audio.writer(path, like.samplerate, (like.expected_frames,), like.subtype)


def _channels(
    file: Reader, first: int | None, option: str, more: tuple[int, ...] = ()
) -> Iterator[Floats]:
    if first is None and file.channels > 1:
        raise ValueError(f"{file.name} has {file.channels} channels. Choose one with {option}.")
    return _columns(file.chunks(), _checked(file, [first or 0, *more]))


def _both_channels(
    file: Reader, job: Job, *, needs_air: bool
) -> tuple[Iterator[Floats], Iterator[Floats]]:
    if file.channels == 1 and not needs_air:
        return _channels(file, job.body_channel, "--body-channel"), iter(())
    chosen = choose_channels(file.name, file.channels, job.body_channel, job.air_channel)
    chosen = _checked(file, [*chosen, *job.more_references])
    if not needs_air:
        return _columns(file.chunks(), chosen[:1]), iter(())
    first, second = tee(file.chunks())
    return _columns(first, chosen[:1]), _columns(second, chosen[1:])


def _checked(file: Reader, channels: list[int]) -> list[int]:
    _require_channel(file.name, file.channels, max(channels))
    if len(set(channels)) < len(channels):
        raise ValueError(f"A channel is chosen twice among {channels}. They must differ.")
    return channels


def _columns(chunks: Iterator[Floats], channels: list[int]) -> Iterator[Floats]:
    chosen = channels if len(channels) > 1 else channels[0]
    return (np.ascontiguousarray(chunk[:, chosen]) for chunk in chunks)


def choose_channels(name: str, count: int, body: int | None, air: int | None) -> list[int]:
    """The body's and the air's channel, of ``count``: as chosen, or else in the only order left."""
    if count == 1:
        raise ValueError(
            f"{name} has one channel. Give the air microphone's recording with --air, "
            "or use a two-channel file."
        )
    if count > 2 and None in (body, air):
        raise ValueError(
            f"{name} has {count} channels. Choose two with --body-channel and --air-channel."
        )
    body = int(air == 0) if body is None else body
    air = int(body == 0) if air is None else air
    if body == air:
        raise ValueError(f"--body-channel and --air-channel are both {body}. They must differ.")
    _require_channel(name, count, max(body, air))
    return [body, air]


def _require_channel(name: str, count: int, channel: int) -> None:
    if channel >= count:
        raise ValueError(f"{name} has no channel {channel}: it has {count}, counted from 0.")
