"""`extract`: from a mixture and a view of one face to that person's voice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.lips.talker import mending
from sottovoce.lips.talker.frames import check_overlap, sizes
from sottovoce.lips.talker.model import LipModel, check_model
from sottovoce.lips.talker.picking import Judge
from sottovoce.lips.talker.rescaling import by_paper, by_voice
from sottovoce.lips.track import LipTrack
from sottovoce.separation import learning, microphones
from sottovoce.separation.excerpt import PIECE_SECONDS, excerpt, piece_size, pieces_of
from sottovoce.separation.learning import Learner
from sottovoce.separation.separator import Separator, with_context

METHODS = (*learning.METHODS, "paper")
STUDIED_PIECES = 15  #: The talker is found in at most a minute of the recording.


def extract(
    mixture: ArrayLike,
    rate: int,
    lips: LipTrack,
    model: LipModel,
    method: str = "auto",
    *,
    mend: bool = True,
    undo_colouring: bool = True,
    **separation: Any,
) -> Floats:
    """The (samples,) voice of the person whose ``lips`` these are, from (samples, channels).

    Args:
        method: One of `separate`'s, or "paper": ICA on 20 ms frames, no mending, and its gain.
        mend: Let the lips put right any bins that the separation gave to the wrong output.
        undo_colouring: False leaves the voice as the microphone hears it, without `rescale`.
        separation: Further options of `separate`, such as ``sources`` and ``threads``.

    Raises:
        NoMatchError: If no source keeps time with the lips.
    """
    samples = checks.audio(mixture, "mixture")
    microphones.check_count(samples.shape[1] if samples.ndim == 2 else 1, "mixture")
    learner = learner_for(samples.shape[1], rate, method, **separation)
    extractor = Extractor(lips, model, method == "paper", mend, undo_colouring)
    size = piece_size(learner.rate)
    blocks = extractor.blocks(learner, lambda _: pieces_of(samples, size), samples.shape)
    return np.concatenate(list(blocks))


def learner_for(channels: int, rate: int, method: str, **options: Any) -> Learner:
    """The separation that one of `METHODS` begins with."""
    checks.one_of(method, "method", METHODS)
    if method == "paper":
        method, options["window"] = "ica", options.get("window") or sizes(checks.rate(rate))[0]
    return Learner(channels, rate, method=method, **options)


@dataclass(frozen=True, eq=False)
class Extractor:
    lips: LipTrack
    model: LipModel
    as_paper: bool = False
    mend: bool = True
    undo_colouring: bool = True

    def blocks(
        self, learner: Learner, pieces: Callable[[str], Iterator[Floats]], shape: tuple[int, ...]
    ) -> Iterator[Floats]:
        """The voice, block by block, from a mixture of any length. Refusals come at once.

        Each call of ``pieces``, with a word for what it is for, reads the mixture from its start.
        """
        rate = learner.rate
        check_model(self.model)
        check_overlap(self.lips, shape[0] / rate, "the mixture")
        separator = learner.learn(excerpt(pieces("listening"), shape, rate))
        if shape[0] < sizes(rate)[0]:  # Less than a frame holds no voice to choose.
            return (block[:, 0] for block in separator.sources(pieces("extracting")))
        first = _liveliest_piece(self.lips, shape[0] / rate)
        studied = np.concatenate(list(islice(pieces("watching"), first, first + STUDIED_PIECES)))
        lips = LipTrack(self.lips.time - first * PIECE_SECONDS, self.lips.width, self.lips.height)
        separator, chosen, voice = self._find(separator, studied, lips)

        voices = (block[:, chosen] for block in separator.sources(pieces("extracting")))
        if not self.undo_colouring:
            return voices
        if self.as_paper:
            restoration = by_paper(voice, rate, lips, self.model)
        else:
            restoration = by_voice(voice, rate, self.model)
        step = sizes(rate)[1]
        return with_context(voices, lambda block: restoration.apply(block, rate), step, 16 * step)

    def _find(
        self, separator: Separator, mixture: Floats, lips: LipTrack
    ) -> tuple[Separator, int, Floats]:
        """The mended separator, which of its outputs is the talker, and that output."""
        rate = separator.framing.rate
        judge = Judge(self.model.synchrony, lips, rate)
        outputs = np.concatenate(list(separator.sources([mixture])))
        chosen, match = judge.best(outputs)
        if self.mend and not self.as_paper and outputs.shape[1] > 1:
            envelopes = judge.expected_envelopes(len(outputs), match.lag)
            frequencies = np.fft.rfftfreq(separator.framing.window, 1 / rate)
            path = mending.talker_by_bin(outputs, rate, chosen, envelopes, frequencies)
            if (path != chosen).any():
                filters = separator.filters[np.arange(len(path)), path, None]
                separator = replace(separator, filters=filters, hiss=None)
                outputs = np.concatenate(list(separator.sources([mixture])))
                chosen, match = judge.best(outputs)
        judge.require(match)
        return separator, chosen, outputs[:, chosen]


def _liveliest_piece(lips: LipTrack, seconds: float) -> int:
    """The first of the `STUDIED_PIECES` in a row in which the lips move most."""
    count = max(int(-(-seconds // PIECE_SECONDS)), STUDIED_PIECES)
    motion = abs(np.diff(lips.height))
    by_piece = np.histogram(lips.time[1:], count, (0, count * PIECE_SECONDS), weights=motion)[0]
    return int(np.convolve(by_piece, np.ones(STUDIED_PIECES), "valid").argmax())
