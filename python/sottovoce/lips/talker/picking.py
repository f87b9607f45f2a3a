"""Which output is the face, if any is."""

import math
from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Floats
from sottovoce.lips.talker.frames import FRAME_RATE, Frames, lips_on_frames
from sottovoce.lips.talker.synchrony import Match, Synchrony
from sottovoce.lips.track import LipTrack

SAME_SPEECH = 0.6  #: Outputs whose signatures correlate this well hold the same speech.


class NoMatchError(ValueError):
    """No separated source keeps time with the face."""


def needed_correlation(seconds: float) -> float:
    """What unrelated speech seldom reaches by chance in so many seconds."""
    return 0.14 + 0.37 / math.sqrt(max(seconds, 0.1))


@dataclass(frozen=True, eq=False)
class Judge:
    synchrony: Synchrony
    lips: LipTrack
    rate: int

    def best(self, outputs: Floats) -> tuple[int, Match]:
        """Which of the (samples, outputs) keeps time with the lips best, and how well."""
        takes = [Frames.of(output, self.rate, self.lips) for output in outputs.T]
        signatures = [self.synchrony.signature(take) for take in takes]
        matches = [self.synchrony.match(signature, takes[0].lips) for signature in signatures]
        best = int(np.argmax([match.correlation for match in matches]))
        # A faint trace of the talker in a spare output keeps time as well as the talker does.
        loudness = [
            np.sqrt(take.power).sum() * (np.vdot(signature, signatures[best]) > SAME_SPEECH)
            for take, signature in zip(takes, signatures, strict=True)
        ]
        return int(np.argmax(loudness)) if any(loudness) else best, matches[best]

    def expected_envelopes(self, length: int, lag: int) -> Floats:
        """What the lips predict for ``length`` samples of sound that come ``lag`` frames late."""
        lips = lips_on_frames(self.lips, length * FRAME_RATE // self.rate + 1)
        envelopes = self.synchrony.expected_envelopes(lips)
        return envelopes.take(np.arange(len(lips)) - lag, axis=0, mode="clip")

    def require(self, match: Match) -> None:
        needed = needed_correlation(match.seconds)
        if not match.correlation >= needed:
            raise NoMatchError(
                "No output matches the face: the best correlation with the lips is "
                f"{match.correlation:.2f}, and in {match.seconds:.1f} s it must reach "
                f"{needed:.2f}. Check that this person speaks in the recording, that the model is "
                "theirs, and that sound and video are within 200 ms of each other."
                + (" Give 8 s or more if you can." if match.seconds < 6 else "")
            )
