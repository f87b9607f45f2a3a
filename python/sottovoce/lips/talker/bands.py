"""The fine bands in which colouring is estimated, and what is assumed of gains across them."""

from functools import cache

import numpy as np

from sottovoce.checks import Floats
from sottovoce.lips.talker.frames import FREQUENCIES, mel_points, triangles

#: Single bins at low frequencies, where most of a voice's power is, and mel spacing above.
_GRID = np.unique(np.round(mel_points(48) / FREQUENCIES[1])) * FREQUENCIES[1]
CENTRES = _GRID[_GRID < 7200]  # Resampling dulls what is above, which would pass for colouring.


class Bands:
    """The lowest ``count`` of the bands."""

    def __init__(self, count: int) -> None:
        centres, weights = CENTRES[:count], triangles(_GRID)[:count]
        #: (bins, bands): ``power @ average`` is each band's mean power.
        self.average: Floats = (weights / weights.sum(axis=1, keepdims=True)).T
        #: (bands, bins): interpolates from the bands to every bin, and holds the last value.
        self.spread: Floats = triangles(centres)
        cosines = np.cos(np.outer(np.arange(count) + 0.5, np.arange(count)) * np.pi / count)
        #: (bands, coefficients): the orthonormal DCT, which leaves log spectra nearly uncorrelated.
        self.cosines: Floats = cosines / np.linalg.norm(cosines, axis=0)

        broad = 100 + 4 * _matern(centres, 1000)
        ripples = [_matern(np.log1p(centres / 700), width) for width in (0.03, 0.1, 0.3)]
        depths = 0.05, 0.15, 0.4, 1, 2.5
        #: Covariances of log gains: any level, a broad shape, and ripples of several kinds.
        self.priors = np.array([broad + d**2 * ripple for ripple in ripples for d in depths])

    def likeliest_prior(self, log_gains: Floats, doubt: Floats) -> Floats:
        """The prior that best explains ``log_gains`` whose errors have the covariance ``doubt``."""
        totals = self.priors + doubt
        surprise = np.linalg.slogdet(totals)[1] + np.linalg.solve(totals, log_gains) @ log_gains
        return np.asarray(self.priors[surprise.argmin()])


@cache
def lowest(count: int = len(CENTRES)) -> Bands:
    return Bands(count)


def _matern(places: Floats, width: float) -> Floats:
    distance = abs(places[:, None] - places) / width
    return np.asarray((1 + distance + distance**2 / 3) * np.exp(-distance))
