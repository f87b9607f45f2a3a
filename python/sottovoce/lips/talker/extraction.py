"""`extract`: from a mixture and a view of one face to that person's voice."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Complexes, Floats
from sottovoce.lips.talker import mending
from sottovoce.lips.talker.frames import check_overlap, sizes
from sottovoce.lips.talker.model import LipModel, check_model
from sottovoce.lips.talker.picking import Judge
from sottovoce.lips.talker.rescaling import by_paper, by_voice
from sottovoce.lips.track import LipTrack
from sottovoce.separation import learning
from sottovoce.separation.blind import checked_mixture, separated
from sottovoce.separation.excerpt import PIECE_SECONDS, piece_size
from sottovoce.separation.learning import Learner
from sottovoce.separation.separator import Framing
from sottovoce.separation.streams import Sliceable, gathered, pieces_of, with_context

METHODS = (*learning.METHODS, "paper")
STUDIED_PIECES = 15  #: The talker is found in at most a minute of the recording.


def extract(
    mixture: ArrayLike,
    rate: int,
    lips: LipTrack,
    model: LipModel | None = None,
    method: str = "auto",
    *,
    mend: bool = True,
    undo_colouring: bool = True,
    **separation: Any,
) -> Floats:
    """The (samples,) voice of the person whose ``lips`` these are, from (samples, channels).

    Args:
        model: The talker's own. Without one, nothing is mended and the tone is left alone.
        method: One of `separate`'s, or "paper": ICA on 20 ms frames, no mending, and its gain.
        mend: Let the lips put right any bins that the separation gave to the wrong output.
        undo_colouring: False leaves the voice as the microphone hears it, without `rescale`.
        separation: Further options of `separate`, such as ``sources`` and ``dereverberate``.

    Raises:
        NoMatchError: If no source keeps time with the lips. A weak match gives a warning.
    """
    samples = checked_mixture(mixture)
    learner = learner_for(samples.shape[1], rate, method, **separation)
    extractor = Extractor(lips, model, method == "paper", mend, undo_colouring)
    extractor.check(len(samples) / learner.rate)
    outputs, framing = separated(learner, samples)
    return gathered(extractor.voice(outputs, framing), len(samples))


def learner_for(channels: int, rate: int, method: str, **options: Any) -> Learner:
    """The separation that one of `METHODS` begins with."""
    checks.one_of(method, "method", METHODS)
    if method == "paper":
        method, options["window"] = "ica", options.get("window") or sizes(checks.rate(rate))[0]
    return Learner(channels, rate, method=method, **options)


@dataclass(frozen=True, eq=False)
class Extractor:
    lips: LipTrack
    model: LipModel | None = None
    as_paper: bool = False
    mend: bool = True
    undo_colouring: bool = True
    name: str = "the face"

    def check(self, seconds: float) -> None:
        """Refuses what it can before a mixture of this length is separated."""
        if self.model is not None:
            check_model(self.model)
        elif self.as_paper:
            raise ValueError("The paper's method needs the talker's model.")
        check_overlap(self.lips, seconds, "the mixture")

    def voice(self, outputs: Sliceable, framing: Framing) -> Iterator[Floats]:
        """The talker in (samples, outputs) of any length, block by block. Refusals come at once.

        ``framing`` is that of the separation.
        """
        rate = framing.rate
        blocks = pieces_of(outputs, piece_size(rate))
        if len(outputs) < sizes(rate)[0]:  # Less than a frame holds no voice to choose.
            return (block[:, 0] for block in blocks)
        start = _liveliest_piece(self.lips, len(outputs) / rate) * PIECE_SECONDS
        studied = outputs[start * rate : (start + STUDIED_PIECES * PIECE_SECONDS) * rate]
        lips = LipTrack(self.lips.time - start, self.lips.width, self.lips.height)
        mender, chosen, voice = self._find(studied, framing, lips)

        mended = blocks if mender is None else framing.stream(mender, blocks)
        voices = (block[:, chosen] for block in mended)
        if self.model is None or not self.undo_colouring:
            return voices
        if self.as_paper:
            restoration = by_paper(voice, rate, lips, self.model)
        else:
            restoration = by_voice(voice, rate, self.model)
        step = sizes(rate)[1]
        return with_context(voices, lambda block: restoration.apply(block, rate), step, 16 * step)

    def _find(
        self, outputs: Floats, framing: Framing, lips: LipTrack
    ) -> tuple[Complexes | None, int, Floats]:
        """Any filters that mend the outputs, which output is then the talker, and that output."""
        rate, mender = framing.rate, None
        judge = Judge(self.model.synchrony if self.model else None, lips, rate)
        choice = judge.best(outputs)
        if self.model and self.mend and not self.as_paper and outputs.shape[1] > 1:
            envelopes = judge.expected_envelopes(len(outputs), choice.match.lag)
            frequencies = np.fft.rfftfreq(framing.window, 1 / rate)
            path = mending.talker_by_bin(outputs, rate, choice.output, envelopes, frequencies)
            if (path != choice.output).any():
                mender = np.eye(outputs.shape[1], dtype=complex)[path, None]
                outputs = framing.filtered(mender, outputs)
                choice = judge.best(outputs)
        judge.require(choice, self.name)
        return mender, choice.output, outputs[:, choice.output]


def _liveliest_piece(lips: LipTrack, seconds: float) -> int:
    """The first of the `STUDIED_PIECES` in a row in which the lips move most."""
    count = max(int(-(-seconds // PIECE_SECONDS)), STUDIED_PIECES)
    motion = abs(np.diff(lips.height))
    by_piece = np.histogram(lips.time[1:], count, (0, count * PIECE_SECONDS), weights=motion)[0]
    return int(np.convolve(by_piece, np.ones(STUDIED_PIECES), "valid").argmax())
