import contextlib
import math
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from sottovoce import extras
from sottovoce.checks import MAX_CHANNELS, Floats
from sottovoce.cli._shared import EXISTING_FILE
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.denoising.stream import PRESETS, Denoiser, Enhancer, Stream
from sottovoce.io import devices

_REFRESH_SECONDS = 0.1
_METER_RANGE_DB = 60
_METER_WIDTH = 8
_CHANNEL = click.IntRange(0, MAX_CHANNELS - 1)


class Monitor:
    """The audio callback, and what it has seen."""

    def __init__(self, denoiser: Stream, body: int, air: int) -> None:
        self.denoiser = denoiser
        self.channels = body, air
        self.samples = 0
        self.dropouts = 0
        self.peaks = [0.0, 0.0, 0.0]

    def __call__(self, heard: Floats, played: Floats, count: int, _: Any, status: Any) -> None:
        body, air = (heard[:, channel] for channel in self.channels)
        speech = self.denoiser.process(body, air)
        played[:] = speech.clip(-1, 1)[:, None]
        self.samples += count
        self.dropouts += bool(status) and not status.priming_output
        self.peaks = [
            max(peak, float(np.abs(block).max(initial=0)))
            for peak, block in zip(self.peaks, (body, air, speech), strict=True)
        ]

    def meters(self) -> str:
        """The peaks since it was last asked, in dB below full scale."""
        peaks, self.peaks = self.peaks, [0.0, 0.0, 0.0]
        bars = map(_meter, ("body", "air", "out"), peaks)
        return f"{'  '.join(bars)}  dropouts {self.dropouts}"


def _meter(name: str, peak: float) -> str:
    decibels = 20 * math.log10(min(max(peak, 1e-5), 1))
    bar = "#" * round(_METER_WIDTH * (1 + decibels / _METER_RANGE_DB))
    return f"{name} [{bar:{_METER_WIDTH}}] {'CLIP' if peak > 0.999 else round(decibels):>4}"


@click.command("live")
@click.option("--list", "listing", is_flag=True, help="List the audio devices and stop.")
@click.option("-i", "--input", "source", help="The input device: a number, or part of a name.")
@click.option("-o", "--output", "sink", help="The output device: a number, or part of a name.")
@click.option("--body-channel", type=_CHANNEL, default=0, show_default=True)
@click.option("--air-channel", type=_CHANNEL, default=1, show_default=True)
@click.option("--rate", type=int, help="In Hz.  [default: the input device's]")
@click.option("-m", "--model", type=EXISTING_FILE, hidden=True)
@click.option("--enhance", is_flag=True, help="Give a natural voice, as `sottovoce enhance` does.")
@click.option("--preset", type=click.Choice(PRESETS), default="default", show_default=True)
@click.option("--max-attenuation", type=float, help="Lower the noise by at most this many dB.")
@click.option("--buffer", type=click.FloatRange(1, 1000), help="The devices' buffers, in ms.")
@click.option("--seconds", type=click.FloatRange(0), default=math.inf, help="Stop after this long.")
def command(
    listing: bool,
    source: str | None,
    sink: str | None,
    body_channel: int,
    air_channel: int,
    rate: int | None,
    model: Path | None,
    enhance: bool,
    preset: str,
    max_attenuation: float | None,
    buffer: float | None,
    seconds: float,
) -> None:
    """Denoise from a two-channel input device to an output device, until Ctrl-C.

    Listen on headphones: a loudspeaker would feed back into the microphones.
    """
    with extras.needs("live"):
        import sounddevice

    if listing:
        click.echo(str(sounddevice.query_devices()) or "There are no audio devices.")
        return
    if body_channel == air_channel:
        raise ValueError("--body-channel and --air-channel must be different channels.")
    speech_model = None if model is None else SpeechModel.load(model)
    advice = "`sottovoce live --list` shows the choices for --input and --output."
    apis = list(sounddevice.query_hostapis())
    apis.insert(0, apis.pop(sounddevice.default.hostapi))
    try:
        microphones, speakers = devices.choose(sounddevice.query_devices(), apis, source, sink)
    except ValueError as error:
        raise ValueError(f"{error} {advice}") from None
    channels = max(body_channel, air_channel) + 1
    if microphones["max_input_channels"] < channels:
        raise ValueError(f"{microphones['name']} has no input channel {channels - 1}. {advice}")

    rate = round(microphones["default_samplerate"]) if rate is None else rate
    kind = Enhancer if enhance else partial(Denoiser, model=speech_model)
    denoiser = kind(rate, preset=preset, max_attenuation=max_attenuation)
    monitor = Monitor(denoiser, body_channel, air_channel)
    ended = threading.Event()
    try:
        with sounddevice.Stream(
            samplerate=rate,
            blocksize=denoiser.latency // 2,  # One hop, so that every callback does equal work.
            device=(microphones["index"], speakers["index"]),
            channels=(channels, min(2, speakers["max_output_channels"])),
            dtype="float32",
            latency="low" if buffer is None else buffer / 1000,
            callback=monitor,
            finished_callback=ended.set,
        ) as stream:
            click.echo(
                f"{microphones['name']} to {speakers['name']} at {rate} Hz. Latency: "
                f"{1000 * denoiser.latency / rate:.0f} ms here and "
                f"{1000 * sum(stream.latency):.0f} ms in the devices. Ctrl-C stops.",
                err=True,
            )
            failed = _watch(monitor, ended, seconds)
    except sounddevice.PortAudioError as error:
        raise ValueError(f"{error.args[0]}. Try another --rate or device. {advice}") from None
    hint = " A larger --buffer may prevent them." if monitor.dropouts else ""
    summary = f"Denoised {monitor.samples / rate:.1f} s. Dropouts: {monitor.dropouts}.{hint}"
    click.echo(f"\n{summary}", err=True)
    if failed:
        raise OSError("The audio device stopped. Check that it is still connected.")


def _watch(monitor: Monitor, ended: threading.Event, seconds: float) -> bool:
    """Shows the meters until it is time to stop. Returns whether the stream ended by itself."""
    deadline = time.monotonic() + seconds
    with contextlib.suppress(KeyboardInterrupt):
        while time.monotonic() < deadline and not ended.wait(_REFRESH_SECONDS):
            click.echo(f"\r{monitor.meters()}", nl=False, err=True)
    return ended.is_set()
