"""Options, messages and progress bars that the commands share."""

import os
from pathlib import Path
from typing import Any

import click

#: Failures that are reported as a sentence, with no traceback.
USER_ERRORS = (ValueError, OSError, ModuleNotFoundError, MemoryError)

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


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    return f"Out of memory. {error}" if isinstance(error, MemoryError) else str(error)


def progress_bar(total: float | None, unit: str) -> Any:
    """A tqdm bar, shown on a terminal once a job has taken half a second."""
    from tqdm import tqdm

    return tqdm(
        total=total, unit=unit, delay=0.5, leave=False, disable=None, unit_scale=unit == "s"
    )
