"""sottovoce denoise"""

from typing import Any

import click

from sottovoce.cli import _cleaning
from sottovoce.denoising.settings import METHODS, Settings

_CHANNELS: dict[str, Any] = {"type": click.IntRange(0), "multiple": True, "metavar": "N"}


@click.command("denoise")
@_cleaning.options
@click.option("--method", type=click.Choice(METHODS), help="[default: auto; stream from a pipe]")
@click.option(
    "--no-voice-in-air",
    is_flag=True,
    help="The air channel holds none of the wearer: a murmur, or a loudspeaker's signal.",
)
@click.option("--reference-channel", "microphones", help="Another air microphone.", **_CHANNELS)
@click.option("--playback-channel", "played", help="What an earpiece plays.", **_CHANNELS)
def command(
    method: str | None,
    no_voice_in_air: bool,
    microphones: tuple[int, ...],
    played: tuple[int, ...],
    **options: Any,
) -> None:
    """Remove the noise from body-conducted speech.

    INPUTS are two-channel files (body, then air), folders of them, or - for standard input.
    With several, --output, --noise and --plot are folders.
    """
    heard = [not no_voice_in_air] * (1 + len(microphones)) + [False] * len(played)
    settings = Settings(
        method=method or _cleaning.default_method(options["inputs"]), voice_in_air=heard
    )
    settings.check_references(len(heard))
    _cleaning.clean(settings, more_references=microphones + played, **options)
