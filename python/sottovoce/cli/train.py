"""sottovoce train"""

from pathlib import Path

import click

from sottovoce import SpeechModel, parallel
from sottovoce.checks import Floats
from sottovoce.cli._shared import (
    EXISTING_PATH,
    NEW_PATH,
    air_channel_option,
    body_channel_option,
    force_option,
)
from sottovoce.denoising.recordings import choose_channels
from sottovoce.io import audio, files
from sottovoce.messages import progress_bar

_ITERATIONS = 200


@click.command("train")
@click.argument("recordings", nargs=-1, required=True, type=EXISTING_PATH)
@click.option("-o", "--output", type=NEW_PATH, required=True, help="The model, such as me.svm.")
@body_channel_option
@air_channel_option
@click.option("--rank", default=20, show_default=True, help="The number of templates.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@force_option
def command(
    recordings: tuple[Path, ...],
    output: Path,
    body_channel: int | None,
    air_channel: int | None,
    rank: int,
    seed: int,
    force: bool,
) -> None:
    """Learn a wearer's speech from RECORDINGS, files or folders, made in quiet.

    Half a minute is plenty. Only the body channel is used.
    """
    paths = audio.find(recordings)
    files.check_output(output, paths, force=force)
    clips: list[tuple[Floats, int]] = []
    for path in paths:
        samples, rate = audio.read(path)
        if samples.ndim == 2:
            samples = samples[
                :, choose_channels(str(path), samples.shape[1], body_channel, air_channel)
            ]
        clips.append((samples, rate))
    rate = min(rate for _, rate in clips)  # The band that every clip has.

    with progress_bar(_ITERATIONS, "iteration") as bar:
        model = SpeechModel.train(
            [audio.resample(*clip, rate) for clip in clips],
            rate,
            rank=rank,
            iterations=_ITERATIONS,
            threads=parallel.cores(),
            seed=seed,
            progress=lambda *_: bar.update(),
        )
    model.save(output)
    seconds = sum(len(samples) / rate for samples, rate in clips)
    click.echo(f"Learned {rank} templates from {seconds:.0f} s of speech, and wrote {output}.")
