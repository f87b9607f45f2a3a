"""Finishes the network for the stream, on what the stream itself shows it."""

from collections import deque
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.denoising.stream import PRESETS
from sottovoce.reference.wearer import pool
from sottovoce.simulation.shapes import RATE
from sottovoce.solvers.wearer import BANDS, OBSERVED
from training import examples, fitting, losses
from training.examples import BRISK_HOP
from training.lessons import Lesson
from training.network import Network
from training.remixing import Remixer

FIRST_WORD = 50  #: frames
PRESET_SHARES = 0.74, 0.1, 0.16
#: Each round adds takes whose canceller the network has steered, so that it meets its own mistakes.
ROUNDS, TAKES, STEPS, LEARNING_RATE = 8, 1600, 1300, 6e-3
REMEMBERED = 3  #: rounds, whose takes are used and whose weights are averaged
CAUTION = 0.5  #: as in `offline`


def train(network: Network, takes: Floats, random: Generator) -> None:
    remixer, recent = Remixer(takes, random), deque[Tensor](maxlen=REMEMBERED)
    fitted = deque[Floats](maxlen=REMEMBERED)

    def show(weights: Floats) -> Tensor:
        count = fitting.scaled(TAKES)
        return examples.drawn(lambda: example(weights, remixer, random), count)

    for rate, end in pairwise(np.linspace(LEARNING_RATE, 0, ROUNDS + 1)):
        recent.append(show(network.weights()))
        shown = torch.cat([*recent])
        odds = np.full(len(shown), 2.0)
        lesson = Lesson(shown, BRISK_HOP / RATE, quality=_cautious_from_the_start, odds=odds)
        fitting.fit(network, [lesson.causal(network, random) for _ in range(2)], STEPS, rate, end)
        fitted.append(network.weights())
    network.load_state_dict(Network.of(np.mean(fitted, axis=0)).state_dict())
    network.output.bias.data[2] += CAUTION


def _cautious_from_the_start(output: losses.Output) -> Tensor:
    """A stream must answer before it has heard much, and the first word must be kept too."""
    return losses.cautious(output) + losses.lost_voice(output, slice(FIRST_WORD)).mean() / 3


def example(weights: Floats, remixer: Remixer, random: Generator) -> Floats:
    choice = random.random()
    take, voiceless = remixer.with_echo() if choice < 0.08 else remixer.for_stream(), choice < 0.14
    if voiceless:
        take[1] -= take[3]
        take[3] = 0
    preset = int(random.choice(len(PRESETS), p=PRESET_SHARES))
    stream = native.Stream.denoiser(weights, RATE, preset, 1, voiceless, 1, RATE, 0)
    body, air = take[:2]
    seen = np.zeros((len(body) // BRISK_HOP, OBSERVED, BANDS), np.float32)
    predicted = np.empty_like(body)
    if random.random() < 0.1:  # A warm start.
        stream.trace(body, air, seen, predicted)
        stream.restore(stream.save(False), False)
    stream.trace(body, air, seen, predicted)

    hop = stream.latency() // 2
    estimate = body - _earlier(predicted, hop * 3 // 4)
    # A verdict serves until the next, so it answers for a frame half-way through those hops.
    spectra = examples.brisk_spectra(_earlier(np.vstack([take, estimate]), hop // 2))
    answers = examples.answers(spectra[:4], spectra[0], spectra[4], spectra[2])
    # The stream has units of its own, and the losses weigh the answers by what is seen.
    answers[:, 2:] *= seen[:, 0].sum() / pool(abs(spectra[0]) ** 2, 1).sum()
    return np.concatenate([seen, answers], axis=1)


def _earlier(signals: Floats, count: int) -> Floats:
    moved = np.zeros_like(signals)
    moved[..., :-count] = signals[..., count:]
    return moved
