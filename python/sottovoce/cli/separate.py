"""sottovoce separate"""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import tee
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click
import numpy as np

from sottovoce import LipModel, NoMatchError, parallel, read_lips
from sottovoce.cli._recording import Recording
from sottovoce.cli._shared import EXISTING_FILE, force_option, names_folder
from sottovoce.io import audio, files
from sottovoce.lips import drawing, dubbing, video
from sottovoce.lips.talker.extraction import METHODS, Extractor, learner_for
from sottovoce.lips.track import LipTrack, most_speaking
from sottovoce.lips.tracking import track_faces
from sottovoce.separation.excerpt import piece_size
from sottovoce.separation.learning import Learner
from sottovoce.separation.spool import Spool
from sottovoce.separation.streams import side_by_side


@click.command("separate")
@click.argument("mixture", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("-o", "--output", required=True, metavar="PATH", help="A folder, or one file.")
@click.option("--sources", type=int, help="How many to find.  [default: one a channel]")
@click.option("--dereverberate", is_flag=True, help="Take out the room's late echoes too.")
@click.option("--face", type=click.IntRange(0), help="Keep this talker, counted from the left.")
@click.option("--lips", type=EXISTING_FILE, help="A video or lip table.  [default: MIXTURE's]")
@click.option("--ignore-faces", is_flag=True, help="Treat a video as sound alone.")
@click.option("--model", type=EXISTING_FILE, help="The talker's model, to undo the colouring.")
@click.option("--keep-colouring", is_flag=True, help="Leave the tone alone, even with a model.")
@click.option("--method", type=click.Choice(METHODS), default="auto", show_default=True)
@click.option("--window", type=int, metavar="SAMPLES", help="[default: the best, for auto]")
@click.option("--channels", metavar="0,2,3", help="Use only these, counted from 0.")
@click.option("--microphone", metavar="N|all", help="Hear the sources here.  [default: first]")
@click.option("-j", "--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]")
@force_option
def command(
    mixture: tuple[Path, ...],
    output: str,
    face: int | None,
    lips: Path | None,
    ignore_faces: bool,
    model: Path | None,
    keep_colouring: bool,
    channels: str | None,
    microphone: str | None,
    jobs: int | None,
    force: bool,
    **options: Any,
) -> None:
    """Separate the talkers in MIXTURE: 2 to 8 microphones, in one file or several, or a video.

    A folder gets a file for each source, loudest first: mix-1.wav, mix-2.wav and so on. One audio
    file gets a channel for each.

    From a video, --face keeps one talker, and an output such as clean.mp4 keeps the picture. A
    folder gets a video for each face, and a picture that shows which face is which.
    """
    film = None if ignore_faces else next(filter(video.has_pictures, mixture), None)
    target = _Target(Path(output), names_folder(output), mixture[0], [*mixture, lips, model], force)
    one_talker = bool(lips or model or face is not None or (film and target.is_video))
    if not (lips or film) and (one_talker or keep_colouring):
        raise click.UsageError("To keep one talker, give a video as MIXTURE, or give --lips.")
    if options["method"] == "paper" and not model:
        raise click.UsageError("--method paper needs the talker's --model.")
    if microphone == "all" and (lips or film if target.is_folder else one_talker):
        raise click.UsageError("--microphone all is for sound alone. Add --ignore-faces.")

    recording = Recording(mixture, channels)
    options["threads"] = jobs or parallel.cores()
    options["microphone"] = 0 if microphone in (None, "all") else recording.place_of(microphone)
    learner = learner_for(len(recording.channels), recording.rate, **options)
    if not target.is_folder:
        target.claim([target.path])

    tracks = {}
    if one_talker and (source := lips or film):
        name = "voice" if lips or face is None else f"face-{face}"
        film = lips if lips and video.has_pictures(lips) and not target.is_folder else film
        tracks[target.named(name, film)] = read_lips(source, face=face, progress=True)
    elif film and target.is_folder:
        tracks = _every_face(film, target)
        if options["sources"] is None and options["method"] == "auto":
            options["sources"] = max(most_speaking(list(tracks.values())), learner.channels)
            learner = learner_for(learner.channels, learner.rate, **options)
    if not tracks:
        _separate(recording, learner, target, microphone == "all")
        return
    talker = LipModel.load(model) if model else None
    manner = {"as_paper": options["method"] == "paper", "undo_colouring": not keep_colouring}
    extractors = {
        path: Extractor(
            track, talker, name=f"face {n}" if len(tracks) > 1 else "the face", **manner
        )
        for n, (path, track) in enumerate(tracks.items())
    }
    _extract(recording, learner, extractors, film)


class _Target:
    """Where the results go."""

    def __init__(
        self, path: Path, is_folder: bool, first: Path, inputs: Sequence[Path | None], force: bool
    ) -> None:
        self.path, self.is_folder, self._first, self._force = path, is_folder, first, force
        self.is_video = not is_folder and path.suffix.lower() in video.SUFFIXES
        self._inputs = [path for path in inputs if path]

    def claim(self, paths: list[Path]) -> None:
        files.check_outputs(paths, self._inputs, force=self._force)

    def named(self, name: str, like: Path | None = None) -> Path:
        """A free path for one result, in the format of ``like`` or else of the first input."""
        path = self.path
        if self.is_folder:
            suffix = (like or audio.writable_name(self._first)).suffix
            path /= f"{self._first.stem}-{name}{suffix}"
        self.claim([path])
        return path


def _every_face(film: Path, target: _Target) -> dict[Path, LipTrack]:
    """Each face's lips, under the path for its voice. It draws who is who."""
    sheet = target.named("faces", Path("faces.png"))
    faces = track_faces(film, progress=True)
    tracks = {target.named(f"face-{n}", film): face.track() for n, face in enumerate(faces)}
    if faces:
        with files.atomic(sheet) as partial:
            drawing.who_is_who(faces).savefig(partial)
        click.echo(click.format_filename(sheet))
    else:
        warnings.warn(f"{film} shows no face, so its sources come loudest first.", stacklevel=1)
    return tracks


def _separate(recording: Recording, learner: Learner, target: _Target, everywhere: bool) -> None:
    count = learner.sources if target.is_folder else 1
    paths = [target.named(str(number + 1)) for number in range(count)]
    listeners = range(learner.channels) if everywhere else [learner.microphone]
    shape = recording.length, learner.sources * len(listeners) // count
    separators = learner.listen(recording.pieces, recording.length, listeners)
    copies = tee(recording.pieces("separating"), len(listeners))
    streams = [separator.sources(copy) for separator, copy in zip(separators, copies, strict=True)]
    by_source = np.arange(count * shape[1]).reshape(len(listeners), -1).T.reshape(count, -1)
    with ExitStack() as stack:
        writers = [
            stack.enter_context(audio.writer(path, recording.rate, shape, recording.subtype))
            for path in paths
        ]
        for block in side_by_side(streams, piece_size(recording.rate)):
            for write, columns in zip(writers, by_source, strict=True):
                write(block[:, columns])
    click.echo("\n".join(map(click.format_filename, paths)))


def _extract(
    recording: Recording, learner: Learner, extractors: dict[Path, Extractor], film: Path | None
) -> None:
    """Writes every face's voice. Among several, one that matches nothing is only a warning."""
    rate, refusals = recording.rate, []
    if len(extractors) == 1:
        next(iter(extractors.values())).check(recording.length / rate)
    [separator] = learner.listen(recording.pieces, recording.length, [learner.microphone])
    # Beside the outputs, since the system's temporary folder may be memory.
    folder = next(filter(Path.is_dir, next(iter(extractors)).resolve().parents))
    with TemporaryFile(dir=folder) as file:
        outputs = Spool(separator.sources(recording.pieces("separating")), file)
        for path, extractor in extractors.items():
            try:
                voice = extractor.voice(outputs, separator.framing)
            except NoMatchError as refusal:
                refusals.append(str(refusal))
                continue
            if film and path.suffix.lower() in video.SUFFIXES:
                dubbing.dub(film, path, voice, rate)
            else:
                with audio.writer(path, rate, (len(outputs),), recording.subtype) as write:
                    for block in voice:
                        write(block)
            click.echo(click.format_filename(path))
    if len(refusals) == len(extractors):
        raise NoMatchError("\n".join(refusals))
    for message in refusals:
        warnings.warn(message, stacklevel=1)
