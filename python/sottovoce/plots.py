"""The before-and-after picture of a denoised recording."""

from pathlib import Path

import numpy as np

from sottovoce.checks import AnyPath, Floats
from sottovoce.io import files
from sottovoce.stft import frame_sizes, stft

_TOP_HZ = 4000  # A body microphone has little above this.
_RUMBLE_HZ = 100  # Below this, a heartbeat or an offset would set the colour scale.
_RANGE_DB = 60


def check_picture(path: AnyPath) -> None:
    """Fails now, not after the work, if ``path`` cannot be drawn."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"{path} must end in .png, .svg or .pdf.")


def before_and_after(
    path: AnyPath, body: Floats, air: Floats, output: Floats, rate: int, enhanced: bool = False
) -> None:
    """Draws three spectrograms. The output shares a colour scale with the channel it goes with."""
    from matplotlib.figure import Figure

    window, hop = frame_sizes(rate)
    bins = min(_TOP_HZ * (2 if enhanced else 1) * window // rate, window // 2) + 1
    levels = [
        20 * np.log10(np.abs(stft(signal, rate, hop=hop // 2)[:bins]) + 1e-30)
        for signal in (body, air, output)
    ]
    above_rumble = slice(_RUMBLE_HZ * window // rate, None)
    tops = [np.percentile(levels[i][above_rumble], 99.9) for i in (0, 1, int(enhanced))]
    extent = (0, max(len(body), 1) / rate, 0, (bins - 1) * rate / window / 1000)

    figure = Figure(figsize=(9, 5.5), dpi=100, layout="constrained")
    axes = figure.subplots(3, sharex=True)
    titles = "Body microphone", "Air microphone", "Output"
    for axis, title, level, top in zip(axes, titles, levels, tops, strict=True):
        image = axis.imshow(level - top, "magma", origin="lower", aspect="auto", extent=extent)
        image.set_clim(-_RANGE_DB, 0)
        axis.set_title(title, loc="left", fontsize="medium")
        axis.set_ylabel("kHz")
    axes[-1].set_xlabel("Seconds")
    figure.colorbar(image, ax=axes, label="dB", aspect=40, pad=0.01)
    with files.atomic(path) as partial:
        figure.savefig(partial)
