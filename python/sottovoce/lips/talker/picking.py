"""Which output is the face, if any is."""

import math
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sottovoce.checks import Floats
from sottovoce.lips.talker.frames import FRAME_RATE, Frames, lips_on_frames
from sottovoce.lips.talker.synchrony import Match, Synchrony, generic_synchrony
from sottovoce.lips.track import LipTrack

SAME_SPEECH = 0.6  #: Outputs whose signatures correlate this well hold the same speech.
SURE_LEAD = 0.12  #: Unrelated speech seldom correlates this much better than it usually does.
CLEAR_LEAD = 0.09


class NoMatchError(ValueError):
    """No separated source keeps time with the face."""


def chance_correlation(seconds: float) -> float:
    """What unrelated speech usually reaches in so many seconds, at its best lag."""
    return 0.02 + 0.37 / math.sqrt(max(seconds, 0.1))


class Choice(NamedTuple):
    output: int
    match: Match
    lead: float  #: of its correlation, over that of any other speech


@dataclass(frozen=True, eq=False)
class Judge:
    own: Synchrony | None  #: the talker's, if they have a model
    lips: LipTrack
    rate: int

    @property
    def _synchrony(self) -> Synchrony:
        return self.own or generic_synchrony()

    def best(self, outputs: Floats) -> Choice:
        """Which of the (samples, outputs) keeps time with the lips best, and how well."""
        takes = [Frames.of(output, self.rate, self.lips) for output in outputs.T]
        signatures = [self._synchrony.signature(take) for take in takes]
        matches = [self._synchrony.match(signature, takes[0].lips) for signature in signatures]
        correlations = np.array([match.correlation for match in matches])
        best = int(correlations.argmax())
        # A faint trace of the talker in a spare output keeps time as well as the talker does.
        same = np.array([np.vdot(each, signatures[best]) > SAME_SPEECH for each in signatures])
        loudness = same * [np.sqrt(take.power).sum() for take in takes]
        output = int(loudness.argmax()) if loudness.any() else best
        return Choice(
            output, matches[best], correlations[best] - correlations[~same].max(initial=0)
        )

    def expected_envelopes(self, length: int, lag: int) -> Floats:
        """What the lips predict for ``length`` samples of sound that come ``lag`` frames late."""
        lips = lips_on_frames(self.lips, length * FRAME_RATE // self.rate + 1)
        envelopes = self._synchrony.expected_envelopes(lips)
        return envelopes.take(np.arange(len(lips)) - lag, axis=0, mode="clip")

    def require(self, choice: Choice, face: str) -> None:
        """Refuses a match that is no better than chance, and warns of one that could be."""
        match = choice.match
        chance = chance_correlation(match.seconds)
        is_weak = match.correlation < chance + SURE_LEAD
        # A talker's own model sets their voice well apart, even when the lips are badly seen.
        is_tied = is_weak and self.own is not None and choice.lead < CLEAR_LEAD
        found = f"the best correlation with the lips is {match.correlation:.2f}"
        advice = (
            "Check that this person speaks in the recording, that any model is theirs, and that "
            "sound and video are within 200 ms of each other."
        ) + (" Give 6 s or more if you can." if match.seconds < 5.9 else "")
        if is_tied or not match.correlation >= chance:
            raise NoMatchError(
                f"No output matches {face}: {found}, which in {match.seconds:.1f} s "
                f"unrelated speech can reach. {advice}"
            )
        if is_weak:
            warnings.warn(
                f"The match with {face} is weak, so this may be the wrong voice: {found}, and "
                f"{chance + SURE_LEAD:.2f} would be sure. {advice}",
                stacklevel=1,
            )
