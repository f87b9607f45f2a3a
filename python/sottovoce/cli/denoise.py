"""sottovoce denoise"""

from typing import Any

import click

from sottovoce.cli import _cleaning
from sottovoce.denoising.settings import METHODS, Settings
from sottovoce.denoising.stream import PRESETS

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
@click.option("--axes", type=int, default=1, help="The channels of an accelerometer's file.")
@click.option("--preset", type=click.Choice(PRESETS), help="Hear what a device would make of it.")
@click.option("--air-delay", type=float, default=0, metavar="MS", help="A known lag, for a stream.")
def command(
    method: str | None,
    axes: int,
    preset: str | None,
    air_delay: float,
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
    usual = "stream" if preset or air_delay else _cleaning.default_method(options["inputs"])
    settings = Settings(
        method=method or usual,
        voice_in_air=heard,
        axes=axes,
        preset=preset or "default",
        air_delay=air_delay / 1000,
    )
    settings.check_references(len(heard))
    _cleaning.clean(settings, more_references=microphones + played, **options)
