"""sottovoce separate"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
import numpy as np

from sottovoce import LipModel, checks, parallel, read_lips
from sottovoce.checks import Floats
from sottovoce.cli._shared import EXISTING_FILE, NEW_PATH, force_option
from sottovoce.io import audio, files
from sottovoce.lips.talker.extraction import METHODS, Extractor, learner_for
from sottovoce.messages import progress_bar
from sottovoce.separation import microphones
from sottovoce.separation.excerpt import excerpt, piece_size
from sottovoce.separation.learning import Learner


@click.command("separate")
@click.argument("mixture", type=EXISTING_FILE)
@click.option("-o", "--output", type=NEW_PATH, required=True, help="A folder, or one audio file.")
@click.option("--sources", type=int, help="How many to find.  [default: one a channel]")
@click.option("--lips", type=EXISTING_FILE, help="A video or lip table: keep that talker alone.")
@click.option("--model", type=EXISTING_FILE, help="That talker's model, from `train-lips`.")
@click.option("--face", type=click.IntRange(0), help="Which face, if --lips shows several.")
@click.option(
    "--keep-colouring", is_flag=True, help="Leave the talker as the room made them sound."
)
@click.option("--method", type=click.Choice(METHODS), default="auto", show_default=True)
@click.option("--window", type=int, metavar="SAMPLES", help="[default: the best, for auto]")
@click.option("--channels", metavar="0,2,3", help="Use only these, counted from 0.")
@click.option("--microphone", type=int, help="Hear the sources at this channel.  [default: first]")
@click.option("-j", "--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]")
@force_option
def command(
    mixture: Path,
    output: Path,
    lips: Path | None,
    model: Path | None,
    face: int | None,
    keep_colouring: bool,
    channels: str | None,
    microphone: int | None,
    jobs: int | None,
    force: bool,
    **options: Any,
) -> None:
    """Separate the talkers in a recording made with 2 to 8 microphones.

    A folder gets a file for each source, loudest first: mix-1.wav, mix-2.wav and so on. One audio
    file gets a channel for each. With --lips and --model the only source is that talker's voice.
    """
    about_a_talker = lips or model or face is not None or keep_colouring
    if (about_a_talker or options["method"] == "paper") and not (lips and model):
        raise click.UsageError("To keep one talker, give both --lips and --model.")
    recording = _Recording(mixture, channels)
    options |= {"microphone": recording.place_of(microphone), "threads": jobs or parallel.cores()}
    learner = learner_for(len(recording.channels), recording.rate, **options)
    names = ["voice"] if lips else [str(number + 1) for number in range(learner.sources)]
    paths = _output_paths(output, recording, names)
    files.check_outputs(paths, [path for path in (mixture, lips, model) if path], force=force)
    if lips and model:
        talker, track = LipModel.load(model), read_lips(lips, face=face, progress=True)
        as_paper = options["method"] == "paper"
        extractor = Extractor(track, talker, as_paper, undo_colouring=not keep_colouring)
        _extract(recording, learner, extractor, paths[0])
    else:
        _separate(recording, learner, paths)
    click.echo("\n".join(map(click.format_filename, paths)))


class _Recording:
    """The chosen channels of a file, which is read more than once and never held whole."""

    def __init__(self, path: Path, channels: str | None) -> None:
        with audio.opened(path) as file:
            self.rate, self.subtype = checks.rate(file.samplerate), file.subtype
            self.length, count = file.frames, file.channels
        self.path = path
        self.channels = list(range(count))
        if channels is not None:
            words = channels.replace(",", " ").split()
            if len(set(words) & set(map(str, self.channels))) != max(len(words), 2):
                raise ValueError(
                    f"--channels must list two or more different numbers from 0 to {count - 1}."
                )
            self.channels = list(map(int, words))
        microphones.check_count(len(self.channels), str(path))

    def place_of(self, microphone: int | None) -> int:
        if microphone is not None and microphone not in self.channels:
            raise ValueError(f"--microphone must be one of the channels in use, {self.channels}.")
        return 0 if microphone is None else self.channels.index(microphone)

    def pieces(self, activity: str) -> Iterator[Floats]:
        with audio.opened(self.path) as file, progress_bar(self.length / self.rate, "s") as bar:
            bar.set_description(activity, refresh=False)
            for chunk in file.chunks(piece_size(self.rate)):
                yield chunk[:, self.channels]
                bar.update(len(chunk) / self.rate)


def _output_paths(output: Path, recording: _Recording, names: list[str]) -> list[Path]:
    if output.suffix.lower() in audio.FORMATS and not output.is_dir():
        return [output]
    suffix = recording.path.suffix if recording.path.suffix.lower() in audio.FORMATS else ".wav"
    return [output / f"{recording.path.stem}-{name}{suffix}" for name in names]


def _separate(recording: _Recording, learner: Learner, paths: list[Path]) -> None:
    shape = recording.length, len(recording.channels)
    separator = learner.learn(excerpt(recording.pieces("listening"), shape, recording.rate))
    written = recording.length, learner.sources // len(paths)
    with ExitStack() as stack:
        writers = [
            stack.enter_context(audio.writer(path, recording.rate, written, recording.subtype))
            for path in paths
        ]
        for block in separator.sources(recording.pieces("separating")):
            for write, columns in zip(writers, np.hsplit(block, len(paths)), strict=True):
                write(columns)


def _extract(recording: _Recording, learner: Learner, extractor: Extractor, path: Path) -> None:
    blocks = extractor.blocks(
        learner, recording.pieces, (recording.length, len(recording.channels))
    )
    with audio.writer(path, recording.rate, (recording.length,), recording.subtype) as write:
        for block in blocks:
            write(block)
