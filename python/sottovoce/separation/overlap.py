"""How well outputs are separated, judged without the true sources."""

import numpy as np

from sottovoce.checks import Floats
from sottovoce.stft import frame_sizes, stft

FLOOR = 1e-3
FRAME_WEIGHT = 0.5  # Of the overlap of whole frames, beside that of cells.


class Overlap:
    """The log of the outputs' geometric mean power over their total, in cells and in frames.

    Talkers seldom share a cell, so it falls as less of one is left in another's output. Only the
    frames show whether the bands are in the same order.
    """

    def __init__(self, microphone: Floats, rate: int) -> None:
        self.microphone, self.rate = microphone[:, None], rate
        self.level = float(np.abs(microphone).max(initial=0)) or 1
        self.band_powers = self._fine_powers(self.microphone)[0].mean(axis=1) + 1e-20

    def of(self, outputs: Floats) -> float:
        if outputs.shape[1] == 1:  # One source is set against all that was left out.
            outputs = np.hstack([outputs, self.microphone - outputs])
        powers = self._fine_powers(outputs)
        powers += FLOOR * self.band_powers[:, None]
        by_band = np.log(powers / powers.sum(axis=0)).mean(axis=(0, 2))
        frames = powers.sum(axis=1)
        return float(
            np.average(by_band, weights=np.sqrt(self.band_powers))
            + FRAME_WEIGHT * np.log(frames / frames.sum(axis=0)).mean()
        )

    def _fine_powers(self, signals: Floats) -> Floats:
        """Powers in cells of about 16 ms and three bins, whichever window made the signals."""
        window = frame_sizes(self.rate)[0] // 4
        powers = np.abs(stft(signals / self.level, self.rate, window=window)) ** 2
        cells: Floats = powers[:, :-2] + powers[:, 1:-1] + powers[:, 2:]
        return cells
