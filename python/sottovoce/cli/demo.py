"""sottovoce demo"""

import time
from itertools import count
from pathlib import Path

import click
import numpy as np

from sottovoce import denoise, enhance, plots
from sottovoce.cli._shared import NEW_PATH, force_option
from sottovoce.evaluation.scores import snr
from sottovoce.io import audio, files
from sottovoce.simulation import synthetic
from sottovoce.simulation.mixing import Mixture

MURMUR = "noisy.wav", "cleaned.wav", "original.wav", "spectrograms.png"
ALOUD = "aloud-noisy.wav", "aloud-enhanced.wav", "aloud-original.wav", "aloud-spectrograms.png"


@click.command("demo")
@click.option("-o", "--output", type=NEW_PATH, help="The folder.  [default: a new sottovoce-demo]")
@force_option
def command(output: Path | None, force: bool) -> None:
    """Clean two synthetic scenes. It needs no file and no download."""
    folders = (Path("sottovoce-demo" + f"-{n}" * (n > 1)) for n in count(1))
    folder = output or next(folder for folder in folders if force or not folder.exists())
    for name in MURMUR + ALOUD:
        files.check_output(folder / name, force=force)

    click.echo("This scene is synthetic: a murmur-like voice in a room with two loud talkers.")
    _show(synthetic.scene(), folder, aloud=False)
    click.echo("\nSo is this one: a voice aloud beside a second talker, in the air microphone.")
    _show(synthetic.conversation(), folder, aloud=True)


def _show(scene: Mixture, folder: Path, *, aloud: bool) -> None:
    names, clean_up = (ALOUD, enhance) if aloud else (MURMUR, denoise)
    channel, rate = int(aloud), synthetic.RATE
    gain = 0.8 / np.abs(scene.noisy).max(axis=0)
    noisy, original = scene.noisy * gain, (scene.clean, scene.clean_air)[channel] * gain[channel]
    body, air = noisy.T
    start = time.perf_counter()
    cleaned = clean_up(body, air, rate)
    elapsed = time.perf_counter() - start

    for name, samples in zip(names, (noisy, cleaned, original), strict=False):
        audio.write(folder / name, samples, rate)
    plots.before_and_after(folder / names[3], body, air, cleaned, rate, enhanced=aloud)
    verb = "Enhanced" if aloud else "Denoised"
    click.echo(
        f"SNR before: {round(snr(original, noisy[:, channel]), 1) + 0.0:5.1f} dB\n"
        f"SNR after:  {snr(original, cleaned):5.1f} dB\n"
        f"{verb} {len(body) / rate:.0f} s of audio in {1000 * elapsed:.0f} ms.\n"
        f"Wrote {', '.join(names)} to {folder}."
    )
