"""Options that the commands share."""

import os
from pathlib import Path

import click

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_PATH = click.Path(exists=True, path_type=Path)
NEW_PATH = click.Path(path_type=Path)

force_option = click.option("-f", "--force", is_flag=True, help="Replace existing outputs.")
body_channel_option = click.option(
    "--body-channel", type=click.IntRange(0), help="Counted from 0.  [default: 0]"
)
air_channel_option = click.option(
    "--air-channel", type=click.IntRange(0), help="[default: the other of two]"
)


def names_folder(output: str) -> bool:
    """It takes the text as typed, because a `Path` drops the slash of `cleaned.v2/`."""
    return output.endswith(("/", os.sep)) or Path(output).is_dir() or not Path(output).suffix
