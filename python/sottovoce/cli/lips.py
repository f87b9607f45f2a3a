"""sottovoce lips"""

from pathlib import Path

import click

from sottovoce import plots, read_lips
from sottovoce.cli._shared import EXISTING_FILE, NEW_PATH, force_option
from sottovoce.io import files
from sottovoce.lips import drawing
from sottovoce.lips.reading import is_table
from sottovoce.lips.takes import read_sound
from sottovoce.lips.tracking import track_face


@click.command("lips")
@click.argument("source", type=EXISTING_FILE)
@click.option("-o", "--output", type=NEW_PATH, help="The track, such as face.csv.")
@click.option("--face", type=click.IntRange(0), help="Which face, if there are several.")
@click.option("--draw", type=NEW_PATH, help="A picture of the track, such as face.png.")
@click.option("--at", type=float, metavar="SECONDS", help="Where to draw.  [default: most open]")
@click.option("--sound", type=EXISTING_FILE, help="Draw against this.  [default: the video's]")
@force_option
def command(
    source: Path,
    output: Path | None,
    face: int | None,
    draw: Path | None,
    at: float | None,
    sound: Path | None,
    force: bool,
) -> None:
    """Track the lips in SOURCE: a video, OpenFace's output or another table.

    The track is a table of time, lip width and lip height. The drawing shows it against the
    sound and, for a video, over a frame.
    """
    if not output and not draw:
        raise click.UsageError("Give -o for the track, --draw for a picture of it, or both.")
    if output and not is_table(output):
        raise click.UsageError(f"The track is a table, so {output} should end in .csv.")
    if draw:
        plots.check_picture(draw)
    outputs = [path for path in (output, draw) if path]
    files.check_outputs(outputs, [path for path in (source, sound) if path], force=force)

    tracked = None if is_table(source) else track_face(source, face, progress=True)
    track = tracked.track() if tracked else read_lips(source, face=face)
    if output:
        track.save(output)
    if draw:
        heard = read_sound(sound or source) if sound or tracked else None
        figure = drawing.draw(track, heard, (source, tracked) if tracked else None, at)
        with files.atomic(draw) as partial:
            figure.savefig(partial)
    click.echo(
        f"Found the lips in {len(track)} frames, from {track.time[0]:.2f} to {track.time[-1]:.2f} "
        f"s, and wrote {' and '.join(map(click.format_filename, outputs))}."
    )
