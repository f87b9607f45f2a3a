"""The gain of Liu, Naqvi, Wang, Jackson and Chambers: what the lips predict over what is heard."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Floats
from sottovoce.lips.talker.frames import FREQUENCIES, Frames, context, mel_bank, mel_points
from sottovoce.solvers.gmm import GmmFit, fit_gmm
from sottovoce.solvers.pchip import pchip

TAPER = "hamming"
BANDS, COMPONENTS = 12, 5
REACH = 2  #: Q
STEADY_BELOW = (0.2, 0.3)  #: δ, for width and for height
INTERPOLATIONS = ("pchip", "linear")


def steady(lips: Floats) -> NDArray[np.bool_]:
    """The paper's frame selection: ``std + |v(t+Q) - v(t-Q)| < δ mean``, in width and in height."""
    around = context(lips, REACH)
    motion = around.std(axis=-1) + abs(around[..., -1] - around[..., 0])
    calm = np.where(motion < STEADY_BELOW * around.mean(axis=-1), 1.0, 0.0)
    return np.asarray(context(calm, 1).any(axis=-1).all(axis=-1) & ~np.isnan(lips[:, 0]))


def chosen(frames: Frames, select: bool) -> tuple[Floats, Floats]:
    """The lips and band powers of the steady frames, or of all those in which the face is seen."""
    kept = steady(frames.lips) if select else frames.seen
    return frames.lips[kept], frames.power[kept] @ mel_bank(BANDS).T


@dataclass(frozen=True, eq=False)
class BandMixtures:
    """A GMM on [width, height, power] for each band, with its components side by side in a row."""

    weights: Floats  #: (bands, components)
    means: Floats  #: (bands, components × 3)
    deviations: Floats  #: (bands, components × 3). Variances of powers would overflow float32.

    @classmethod
    def train(cls, takes: list[Frames], select: bool, seed: int | None) -> "BandMixtures":
        lips, powers = map(
            np.concatenate, zip(*(chosen(take, select) for take in takes), strict=True)
        )
        fits = [
            fit_gmm(
                np.column_stack([lips, power]), COMPONENTS, tol=1e-4, variance_floor=1e-4, seed=seed
            )
            for power in powers.T
        ]
        return cls(
            np.array([fit.weights for fit in fits], np.float32),
            np.array([fit.means.ravel() for fit in fits], np.float32).clip(min=0),
            np.array([np.sqrt(fit.variances).ravel() for fit in fits], np.float32),
        )

    def predict(self, lips: Floats) -> Floats:
        """(frames, bands): the power to expect, given the lips alone."""
        shape = BANDS, COMPONENTS, 3
        variances = self.deviations.astype(np.float64).reshape(shape) ** 2
        bands = map(GmmFit, self.weights, self.means.reshape(shape), variances)
        return np.hstack([band.conditional_mean(lips, given=[0, 1]) for band in bands])

    def average(self) -> Floats:
        """(bands,): the power to expect with no lips."""
        return np.asarray((self.weights * self.means[:, 2::3]).sum(axis=1))

    def gains(self, frames: Frames, select: bool, use_lips: bool) -> Floats:
        """``sqrt(Σ_t predicted / Σ_t heard)`` in each band."""
        lips, heard = chosen(frames, select)
        if not heard.any():
            raise ValueError(
                "There is no sound in any frame in which the lips are "
                + ("steady. Pass select_frames=False." if select else "seen.")
            )
        predicted = self.predict(lips).mean(axis=0) if use_lips else self.average()
        level = heard.mean(axis=0)
        return np.asarray(np.sqrt(predicted / np.maximum(level, 1e-10 * level.max())))

    def is_sound(self) -> bool:
        """Whether arrays from a file could have come from `train`."""
        shapes = [array.shape for array in vars(self).values()]
        fit = shapes == [(BANDS, COMPONENTS), (BANDS, 3 * COMPONENTS), (BANDS, 3 * COMPONENTS)]
        return fit and all(array.min() >= 0 for array in vars(self).values())


def interpolate(gains: Floats, interpolation: str, highest_frequency: float) -> Floats:
    """From the bands up to ``highest_frequency`` to every bin. The end values are held."""
    centres = mel_points(BANDS + 2)[1:-1]
    count = max(int((centres <= highest_frequency).sum()), 2)
    if interpolation == "linear":
        return np.asarray(np.interp(FREQUENCIES, centres[:count], gains[:count]))
    return np.asarray(pchip(centres[:count], gains[:count], FREQUENCIES, outside="hold"))
