"""How well a sound keeps time with the lips, by canonical correlation.

Both sides are reduced to their changes within a second, so that neither the room's colouring nor
the mere coincidence of two people's pauses counts for much.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sottovoce.checks import Floats
from sottovoce.lips.talker.frames import FRAME_RATE, Frames, around, context, mel_bank

BANDS = 20
FLOOR = 0.03  #: Powers count down to this share of their band's mean; below lie noise and echo.
SOUND_REACH, LIP_REACH = 2, 4
SOUND_FEATURES = BANDS * (2 * SOUND_REACH + 1)
LIP_FEATURES = 4 * (2 * LIP_REACH + 1)
PAIRS = 8
RIDGE = 0.1
LARGEST_LAG = 25  #: frames
TRAINING_LAGS = (0, -10, 10, -20, 20)
GENERIC_WEIGHTS = Path(__file__).with_name("generic_synchrony.npz")


class Match(NamedTuple):
    correlation: float
    lag: int  #: How many frames the sound comes after the lips.
    seconds: float  #: For how long the lips were seen.


@dataclass(frozen=True, eq=False)
class Synchrony:
    sound: Floats  #: (sound features, pairs): the sound's side of each canonical pair
    lips: Floats  #: (lip features, pairs): the lips' side
    correlations: Floats  #: (1, pairs), in training
    envelopes: Floats  #: (lip features, bands): predicts log band powers from the lips

    @classmethod
    def train(cls, clips: list[Frames], ridge: float = RIDGE) -> "Synchrony":
        sound = np.concatenate([_sound_features(clip.power)[clip.seen] for clip in clips])
        lips = np.concatenate([_lip_features(clip.lips)[clip.seen] for clip in clips])
        sound_white, lips_white = _whitener(sound, ridge), _whitener(lips, ridge)
        # The training video may be out of step too, which the context alone could not make up for.
        crosses = [
            lips_white.T @ (np.roll(lips, lag, 0).T @ sound) / len(lips) for lag in TRAINING_LAGS
        ]
        cross = max(crosses, key=lambda cross: float(((cross @ sound_white) ** 2).sum()))
        left, correlations, right = np.linalg.svd(cross @ sound_white, full_matrices=False)
        arrays = (
            sound_white @ right[:PAIRS].T,
            lips_white @ left[:, :PAIRS],
            correlations[None, :PAIRS],
            (lips_white @ cross).reshape(LIP_FEATURES, BANDS, -1)[..., SOUND_REACH],
        )
        return cls(*(np.array(array, np.float32, order="C") for array in arrays))

    def signature(self, frames: Frames) -> Floats:
        """The sound's canonical variates, so scaled that a sum of products is a correlation."""
        return self._unit(_sound_features(frames.power) @ self.sound * frames.seen[:, None])

    def match(self, signature: Floats, lips: Floats) -> Match:
        """The correlation at the lag where it is highest."""
        variates = self._unit(_lip_features(lips) @ self.lips)
        padded = np.pad(signature, ((LARGEST_LAG, LARGEST_LAG), (0, 0)))
        by_lag = [np.vdot(padded[i : i + len(lips)], variates) for i in range(2 * LARGEST_LAG + 1)]
        seconds = np.isfinite(lips[:, 0]).sum() / FRAME_RATE
        return Match(float(max(by_lag)), int(np.argmax(by_lag)) - LARGEST_LAG, seconds)

    def expected_envelopes(self, lips: Floats) -> Floats:
        """(frames, bands): how the log band powers should rise and fall with these lips."""
        return np.asarray(_lip_features(lips) @ self.envelopes)

    def is_sound(self) -> bool:
        """Whether arrays from a file could have come from `train`."""
        shapes = [(SOUND_FEATURES, PAIRS), (LIP_FEATURES, PAIRS), (1, PAIRS), (LIP_FEATURES, BANDS)]
        return [array.shape for array in vars(self).values()] == shapes

    def _unit(self, variates: Floats) -> Floats:
        weights = self.correlations / (np.linalg.norm(self.correlations) + 1e-12)
        return np.asarray(variates / (np.linalg.norm(variates, axis=0) + 1e-6) * weights)


@cache
def generic_synchrony() -> Synchrony:
    """For a talker who has no model. `training/lip_synchrony.py` makes it."""
    with np.load(GENERIC_WEIGHTS) as arrays:
        return Synchrony(**arrays)


def _changes(values: Floats) -> Floats:
    """(frames, n) values less their mean over the second around. NaN becomes zero."""
    known = ~np.isnan(values[:, :1])
    filled = np.where(known, values, 0)
    trend = around(filled, FRAME_RATE) / np.maximum(around(known, FRAME_RATE), 1)
    return np.asarray((filled - trend) * known, np.float32)


def _sound_features(power: Floats) -> Floats:
    bands = around(power @ mel_bank(BANDS).T, 3)
    average = bands.mean(axis=0) + (1e-9 * bands.mean() or 1)
    logs = np.log(np.maximum(bands / average, 0) + FLOOR)
    return context(_changes(logs), SOUND_REACH).reshape(len(power), -1)


def _lip_features(lips: Floats) -> Floats:
    width, height = lips.T
    speed = np.nan_to_num(np.ptp(context(height, 1)[:, ::2], axis=1))
    shapes = _changes(np.column_stack([2 * width, height, np.sqrt(height), speed]))
    return context(shapes, LIP_REACH).reshape(len(lips), -1)


def _whitener(features: Floats, ridge: float) -> Floats:
    variances, axes = np.linalg.eigh(features.T @ features / len(features))
    return np.asarray(axes / np.sqrt(variances + ridge * variances.mean() + 1e-12))
