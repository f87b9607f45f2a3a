"""sottovoce info"""

from pathlib import Path

import click

from sottovoce import INSTRUCTION_SET, __version__, _native, parallel
from sottovoce.cli._shared import EXISTING_FILE
from sottovoce.io.model_file import ModelFile


@click.command("info")
@click.argument("models", nargs=-1, type=EXISTING_FILE)
def command(models: tuple[Path, ...]) -> None:
    """Show the version, the instruction set in use, and what MODELS contain."""
    click.echo(f"sottovoce {__version__}")
    click.echo(f"Instruction set: {INSTRUCTION_SET} (available: {', '.join(_native.AVAILABLE)})")
    click.echo(f"Cores: {parallel.cores()}")
    for path in models:
        model = ModelFile.load(path)
        click.echo(f"\n{path}: a {model.kind} model")
        click.echo(f"  {model.rate} Hz, window of {model.window} samples, hop of {model.hop}")
        for name, array in model.arrays.items():
            click.echo(f"  {name}: {array.shape[0]} x {array.shape[1]}")
