"""The causal enhancer's projection of the body channel. docs/methods.md has the equations."""

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.reference.wearer import WearerModel, observe
from sottovoce.solvers.wearer import BAND_EDGES, BANDS

SECONDS = 0.016
_USUAL, _RECENT = (SECONDS / (SECONDS + span) for span in (4, 0.04))
_TINY = 1e-12
_BAND_OF_BIN = np.repeat(np.arange(BANDS), np.diff(BAND_EDGES))


def project(body: Complexes, air: Complexes, weights: Floats) -> Complexes:
    """The voice in the air channel, as the body channel predicts it. All are (frames, 256 bins)."""
    model, projected = WearerModel(weights), np.zeros(body.shape, complex)
    noise, voices = np.zeros(BANDS), np.zeros((2, BANDS))
    usual, recent = np.zeros((2, 2, body.shape[1]), complex)  # Means of x conj(y) and of |y|².
    for y, a, c in zip(body, air, projected, strict=True):
        body_power, air_power = observe(y[None], a[None], y[None], a[None])[0, :2]
        floor, ratio = _TINY * (body_power + 1), voices[1] / (voices[0] + _TINY)
        c += usual[0] / (usual[1] + _TINY) * y
        precision = 1 / (noise + 0.05 * air_power + floor)
        recent += _RECENT * (precision[_BAND_OF_BIN] * y.conj() * [a - c, y] - recent)
        c += recent[0] / (recent[1] + _RECENT / (0.7 * ratio[_BAND_OF_BIN] + _TINY)) * y

        seen = observe(y[None], a[None], c[None], a[None])[0]
        seen[6] = np.log(np.minimum(ratio * body_power / (air_power + _TINY) + 1e-4, 1e4)) / 4
        (body_share, air_share, *_), _ = model.verdict(model.features(seen, SECONDS, True))

        heard = air_share * air_power
        noise += _RECENT * (air_power - heard - noise)
        weight = body_share**3 * (air_share + 0.1) / (noise + 0.2 * heard + floor)
        voices += _USUAL * (weight * [body_power, heard] - voices)
        usual += _USUAL * (weight[_BAND_OF_BIN] * y.conj() * [a, y] - usual)
    return projected
