"""`sottovoce evaluate`"""

import pkgutil
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from sottovoce.cli._shared import EXISTING_FILE, EXISTING_PATH, NEW_PATH
from sottovoce.evaluation import SCORES, evaluate, pair_folders, read_scenes
from sottovoce.evaluation.built_in import BUILT_IN
from sottovoce.evaluation.methods import MethodLike, name_of
from sottovoce.evaluation.reports.tables import printable
from sottovoce.evaluation.results import UNPROCESSED
from sottovoce.evaluation.run import DEFAULT_SCORES

MOST_FAILURES_SHOWN = 20


@click.command("evaluate")
@click.argument("scenes", type=EXISTING_PATH)
@click.option(
    "-o", "--output", type=NEW_PATH, help="A folder for the cleaned audio and the reports."
)
@click.option(
    "--clean", type=EXISTING_PATH, help="The clean files, if SCENES is a folder of noisy ones."
)
@click.option("--air", type=EXISTING_PATH, help="The air channels, if they are separate files.")
@click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    default=["auto"],
    show_default=True,
    metavar="[NAME=]METHOD",
    help=f"One of {', '.join(BUILT_IN)}, a folder of outputs, or module:function. Repeatable.",
)
@click.option(
    "-s",
    "--score",
    "scores",
    multiple=True,
    type=click.Choice(list(SCORES)),
    default=DEFAULT_SCORES,
    show_default=True,
    help="Repeat for more.",
)
@click.option(
    "--baseline",
    default=UNPROCESSED,
    show_default=True,
    help="The method that paired differences are taken against.",
)
@click.option(
    "--against-air",
    multiple=True,
    metavar="NAME",
    help="Score this method against the clean air channel, as enhance is. Repeatable.",
)
@click.option("--model", type=EXISTING_FILE, help="One speech model for all scenes.")
@click.option(
    "--leave-one-out", is_flag=True, help="Train each scene's model on the other sentences."
)
@click.option("--no-training", is_flag=True, help="Use no speech model.")
@click.option(
    "--channels",
    type=click.IntRange(0),
    nargs=2,
    metavar="BODY AIR",
    help="The channels to use, counted from 0.",
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("-j", "--jobs", type=int, help="Scenes to run at once.  [default: all cores]")
@click.option(
    "--resume/--no-resume",
    default=True,
    show_default=True,
    help="Reuse results whose inputs, code and settings are unchanged.",
)
@click.option("-f", "--force", is_flag=True, help="Write to a folder that holds other files.")
def command(
    scenes: Path,
    output: Path | None,
    clean: Path | None,
    air: Path | None,
    methods: tuple[str, ...],
    leave_one_out: bool,
    no_training: bool,
    **options: Any,
) -> None:
    """Run methods on a corpus, score them, and write tables and a page to listen to.

    SCENES is a scene list, such as `mix` writes, or a folder of noisy files.
    With no clean files there are no scores.

    \b
    sottovoce evaluate scenes.tsv -m auto -m ntf -o report/
    sottovoce evaluate noisy/ --clean clean/ -m auto -m theirs=outputs/ -s stoi
    sottovoce evaluate recordings/ -m auto -m enhance -o listen/
    """
    if leave_one_out + no_training + bool(options["model"]) > 1:
        raise click.UsageError("Choose one of --model, --leave-one-out and --no-training.")
    paired = clean or (scenes.is_dir() and not (scenes / "scenes.tsv").exists())
    if air and not paired:
        raise click.UsageError("--air goes with a folder of noisy files, and not a scene list.")
    if paired and not (clean or output):
        raise click.UsageError("Give the clean files with --clean, or -o for a page to listen to.")
    named = dict(map(_method, methods))
    if len(named) < len(set(methods)):
        raise click.UsageError("Two methods have the same name. Name each, as in -m mine=outputs/")
    listed = pair_folders(scenes, clean, air) if paired else read_scenes(scenes)
    training = "leave-one-out" if leave_one_out else "none" if no_training else "listed"
    results = evaluate(listed, named, output, training=training, **options)

    click.echo(results)
    if results.reused:
        click.echo(f"Reused {results.reused:,} results of an earlier run.")
    if output:
        click.echo(f"Open {output / 'report.html'} to look and listen.")
    for scene, method, reason in results.failures[:MOST_FAILURES_SHOWN]:
        click.echo(printable(f"{scene}, {method}: {reason}"), err=True)
    if results.failures:
        raise click.ClickException(f"Failures: {len(results.failures):,}.")


def _method(text: str) -> tuple[str, MethodLike]:
    name, _, target = (
        ("", "", text) if Path(text).is_dir() or "=" not in text else text.partition("=")
    )
    method: MethodLike = target
    if re.fullmatch(r"[\w.]+:[\w.]+", target) and not Path(target).is_dir():
        sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
        with suppress(AttributeError):
            method = pkgutil.resolve_name(target)
        if not callable(method):
            raise click.UsageError(f"{target} is not a function.")
    return name or name_of(method), method
