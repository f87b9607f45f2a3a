"""Fits the weights by which `extract` matches a voice to lips when the talker has no model.

    python python/training/lip_synchrony.py ../shared/data/lips

Each sub-folder holds one talker's clips, with a lip table beside each. Nothing here is random.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sottovoce import read_lips
from sottovoce.io import audio
from sottovoce.lips.talker import synchrony
from sottovoce.lips.talker.frames import Frames, mel_points
from sottovoce.lips.talker.synchrony import BANDS, LIP_REACH, SOUND_REACH, Synchrony

#: More, and fewer, than one talker's own model has: what is peculiar to a face must not count.
RIDGE, PAIRS = 0.5, 4
PRIOR_SHARE = 0.2


def fit(clips: Iterable[Path]) -> Synchrony:
    """The strongest canonical pairs, and one that is not fitted: an open, moving mouth is loud."""
    takes = [Frames.of(*audio.read(clip), read_lips(clip.with_suffix(".csv"))) for clip in clips]
    fitted = Synchrony.train(takes, RIDGE)
    centres = mel_points(BANDS + 2)[1:-1]
    loudness = np.zeros((BANDS, 2 * SOUND_REACH + 1))
    loudness[(centres > 400) & (centres < 3500), SOUND_REACH] = 1
    opening = np.zeros((4, 2 * LIP_REACH + 1))
    opening[2:, LIP_REACH] = 1  # The root of the height, and its speed.
    weights = fitted.correlations[0, :PAIRS] / np.linalg.norm(fitted.correlations[0, :PAIRS])
    return Synchrony(
        np.column_stack([fitted.sound[:, :PAIRS], loudness.ravel()]).astype(np.float32),
        np.column_stack([fitted.lips[:, :PAIRS], opening.ravel()]).astype(np.float32),
        np.array([[*weights * (1 - PRIOR_SHARE) ** 0.5, PRIOR_SHARE**0.5]], np.float32),
        fitted.envelopes,
    )


if __name__ == "__main__":
    np.savez(synchrony.GENERIC_WEIGHTS, **vars(fit(sorted(Path(sys.argv[1]).glob("*/*.flac")))))
