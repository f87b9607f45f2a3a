"""sottovoce train-lips"""

from pathlib import Path

import click

from sottovoce import LipModel, read_lips
from sottovoce.cli._shared import EXISTING_PATH, NEW_PATH, force_option
from sottovoce.io import audio, files
from sottovoce.lips.takes import find_takes, read_sound
from sottovoce.lips.talker.frames import MODEL_RATE, check_overlap
from sottovoce.messages import progress_bar

_ENOUGH_SECONDS = 20


@click.command("train-lips")
@click.argument("recordings", nargs=-1, required=True, type=EXISTING_PATH)
@click.option("-o", "--output", type=NEW_PATH, required=True, help="The model, such as face.svm.")
@click.option("--face", type=click.IntRange(0), help="Which face, if there are several.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@force_option
def command(
    recordings: tuple[Path, ...], output: Path, face: int | None, seed: int, force: bool
) -> None:
    """Learn one talker's voice and lips from about a minute of RECORDINGS, made in quiet.

    They are videos, or sound files that each have a lip table of the same name (take1.wav and
    take1.csv), or folders of these.
    """
    takes = find_takes(recordings)
    files.check_output(output, [path for take in takes for path in take], force=force)
    clips, tracks = [], []
    with progress_bar(len(takes), "file") as bar:
        for take in takes:
            sound = read_sound(take.sound)
            if sound is None:
                raise ValueError(
                    f"{take.sound} has no sound. Put a sound file of the same name beside it."
                )
            clips.append(audio.resample(*sound, MODEL_RATE))
            tracks.append(read_lips(take.lips, face=face, progress=True))
            check_overlap(tracks[-1], len(clips[-1]) / MODEL_RATE, str(take.sound))
            bar.update()
    LipModel.train(clips, tracks, MODEL_RATE, seed=seed).save(output)
    seconds = sum(map(len, clips)) / MODEL_RATE
    click.echo(f"Learned the talker from {seconds:.0f} s of recordings, and wrote {output}.")
    if seconds < _ENOUGH_SECONDS:
        click.echo("That is little: give about a minute to find the talker reliably.", err=True)
