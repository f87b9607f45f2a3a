"""sottovoce demo"""

import time
from itertools import count
from pathlib import Path

import click
import numpy as np

from sottovoce import denoise, plots
from sottovoce.cli._shared import NEW_PATH, force_option
from sottovoce.evaluation.scores import snr
from sottovoce.io import audio, files
from sottovoce.simulation import synthetic


@click.command("demo")
@click.option("-o", "--output", type=NEW_PATH, help="The folder.  [default: a new sottovoce-demo]")
@force_option
def command(output: Path | None, force: bool) -> None:
    """Denoise a synthetic scene. It needs no file and no download."""
    folders = (Path("sottovoce-demo" + f"-{n}" * (n > 1)) for n in count(1))
    folder = output or next(folder for folder in folders if force or not folder.exists())
    names = ["noisy.wav", "cleaned.wav", "original.wav", "spectrograms.png"]
    for name in names:
        files.check_output(folder / name, force=force)

    noisy, original = synthetic.scene()
    gain = 0.8 / np.abs(noisy).max(axis=0)
    noisy, original, rate = noisy * gain, original * gain[0], synthetic.RATE
    body, air = noisy.T
    start = time.perf_counter()
    cleaned = denoise(body, air, rate)
    elapsed = time.perf_counter() - start

    for name, samples in zip(names, (noisy, cleaned, original), strict=False):
        audio.write(folder / name, samples, rate)
    plots.before_and_after(folder / names[3], body, air, cleaned, rate)
    click.echo(
        "This scene is synthetic: a murmur-like voice in a room with two loud talkers.\n"
        f"SNR before: {round(snr(original, body), 1) + 0.0:5.1f} dB\n"
        f"SNR after:  {snr(original, cleaned):5.1f} dB\n"
        f"Denoised {len(body) / rate:.0f} s of audio in {1000 * elapsed:.0f} ms.\n"
        f"Wrote {', '.join(names)} to {folder}."
    )
