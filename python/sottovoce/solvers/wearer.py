"""The wearer model's two halves, as the tests and the training call them. All is float32."""

import numpy as np

from sottovoce._native import native
from sottovoce.checks import Floats

BANDS, OBSERVED, FEATURES, OUTPUTS = 64, 8, 22, 4
#: Each band's lower edge and then the top, in units of 31.25 Hz, as in bands.hpp.
BAND_EDGES = np.r_[0:32, 32:64:2, 64:128:8, 128:257:16]


class WearerModel:
    """Each call continues from the frames of the last."""

    def __init__(self) -> None:
        self._native = native.WearerModel()

    def features(
        self, observations: Floats, seconds: float, air_is_primary: bool = False
    ) -> Floats:
        """From (frames, OBSERVED, BANDS), ``seconds`` apart, to (frames, FEATURES, BANDS)."""
        out = np.empty((len(observations), FEATURES, BANDS), np.float32)
        self._native.features(_frames(observations, OBSERVED), air_is_primary, seconds, out)
        return out

    def verdicts(self, weights: Floats, features: Floats) -> tuple[Floats, Floats]:
        """(frames, OUTPUTS, BANDS), and each frame's probability of a voice."""
        shares = np.empty((len(features), OUTPUTS, BANDS), np.float32)
        voice = np.empty(len(features), np.float32)
        self._native.verdicts(weights, _frames(features, FEATURES), shares, voice)
        return shares, voice


def _frames(values: Floats, rows: int) -> Floats:
    if values.shape[1:] != (rows, BANDS):
        raise ValueError(f"The shape is {values.shape}, not (frames, {rows}, {BANDS}).")
    return np.ascontiguousarray(values, np.float32)
