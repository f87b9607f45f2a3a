"""Refuses a mixture whose microphones cannot tell its sources apart, and says why."""

from collections.abc import Iterable

import numpy as np

from sottovoce.checks import Floats
from sottovoce.solvers.demixing import MAX_CHANNELS

COPY_TOLERANCE = 1e-7  # 1 - correlation. Real microphones' own noise keeps them above it.


def check_count(channels: int, name: str) -> None:
    if channels < 2:
        raise ValueError(
            f"{name} has one channel, but separation needs a microphone for each source. "
            "Give a recording with two or more channels."
        )
    if channels > MAX_CHANNELS:
        raise ValueError(
            f"{name} has {channels} channels, but the limit is {MAX_CHANNELS}. Choose some of "
            "them (--channels on the command line), or transpose an array of (channels, samples)."
        )


def check_signals(mixture: Floats, sources: int, references: Iterable[int]) -> None:
    """``references`` are the microphones at which the sources are to be heard."""
    centred = mixture - mixture.mean(axis=0, dtype=np.float64)
    gram = centred.T @ centred
    norms = np.sqrt(np.diag(gram))
    dead = np.flatnonzero(norms == 0)
    copies = np.triu(np.abs(gram) > (1 - COPY_TOLERANCE) * np.outer(norms, norms), 1)
    faults = [f"channel {c} is silent" for c in dead] + [
        f"channel {c} is identical to channel {copies[:, c].argmax()}, or a scaled copy"
        for c in np.flatnonzero(copies.any(axis=0))
    ]
    if (usable := len(gram) - len(faults)) < sources:
        advice = (
            f"ask for {usable} sources" if usable > 1 else "use the original if it is a downmix"
        )
        raise ValueError(
            f"{sources} sources need as many different microphones, but {' and '.join(faults)}. "
            f"Check the recording, or {advice}."
        )
    if silent := [c for c in references if c in dead]:
        raise ValueError(
            f"The sources would be given as microphone {silent[0]} hears them, but its channel is "
            "silent. Choose another microphone."
        )
