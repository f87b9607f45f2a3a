"""sottovoce enhance"""

from typing import Any

import click

from sottovoce.cli import _cleaning
from sottovoce.denoising.settings import Settings


@click.command("enhance")
@_cleaning.options
@click.option(
    "--method", type=click.Choice(["auto", "stream"]), help="[default: auto; stream from a pipe]"
)
def command(method: str | None, **options: Any) -> None:
    """Give a wearer who speaks aloud a natural voice, as the air microphone would hear it in quiet.

    INPUTS are two-channel files (body, then air), folders of them, or - for standard input.
    With several, --output, --noise and --plot are folders.
    """
    method = method or _cleaning.default_method(options["inputs"])
    _cleaning.clean(Settings(method=method, enhancing=True), **options)
