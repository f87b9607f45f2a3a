"""Finishes the network for the stream, on what the stream itself shows it."""

from collections.abc import Callable
from itertools import cycle

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import softplus
from torch.nn.utils import parameters_to_vector, vector_to_parameters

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
LOST_VOICE = 3
PRESET_SHARES = 0.76, 0.08, 0.16


def train(network: Network, takes: Floats, random: Generator) -> None:
    """Each round is steered by the network of the last, on harder takes."""

    def learn(shown: Tensor, quality: Callable[..., Tensor], steps: int, rate: float) -> None:
        lesson = Lesson(shown, BRISK_HOP / RATE, quality=quality)
        fitting.fit(network, [lesson.causal(network, random)], steps, rate)

    order, remixer = cycle(random.permutation(len(takes))), Remixer(takes, random)
    learn(gather(network, lambda: np.array(takes[next(order)]), 5000, random), cautious, 3500, 4e-3)
    first = parameters_to_vector(network.parameters()).detach()
    remixed = gather(network, remixer.draw, 3000, random)
    learn(remixed, cautious, 3000, 3e-3)
    rubbed = gather(network, remixer.draw_rubbed, 400, random)
    learn(torch.cat([remixed[:1200], rubbed]), cautious_from_the_start, 380, 1e-3)
    # Part of the way back, the network still knows what the first round taught it.
    last = parameters_to_vector(network.parameters()).detach()
    vector_to_parameters(last.lerp(first, 0.25), network.parameters())


def cautious(output: losses.Output) -> Tensor:
    """A stream must answer before it has heard much, so a wrong guess is made dearer."""
    return losses.fidelity(output) + _lost_voice(output, slice(None))


def cautious_from_the_start(output: losses.Output) -> Tensor:
    """The first word of a recording must be kept too."""
    return cautious(output) + _lost_voice(output, slice(FIRST_WORD))


def _lost_voice(output: losses.Output, frames: slice) -> Tensor:
    """The loss beyond what one Wiener gain for all the frames would cause."""
    kept, voice, noise = (
        (x[frames] @ losses.WIDTHS).mean(0) for x in (output.kept(), output.voice, output.noise)
    )
    floor = 1e-2 * (voice + noise) + 1e-12
    lost = 20 * ((voice + floor) / (kept.clamp(min=0) + floor)).log10()
    allowed = 0.3 + 10 * (1 + noise / (voice + floor)).log10()
    return LOST_VOICE * softplus(lost - allowed, beta=8).mean()


def gather(network: Network, draw: Callable[[], Floats], count: int, random: Generator) -> Tensor:
    """Examples from a stream that ``network`` steers."""
    weights = network.weights()
    made = (torch.from_numpy(example(weights, draw(), random)).bfloat16() for _ in range(count))
    first = next(made)
    gathered = first.repeat(count, 1, 1, 1)
    for row, values in zip(gathered[1:], made, strict=True):
        row[:] = values
    return gathered


def example(weights: Floats, take: Floats, random: Generator) -> Floats:
    voiceless = random.random() < 0.12
    if voiceless:
        # With the user's word, even a lone talker in both channels is noise.
        silenced = slice(0 if random.random() < 0.2 else 1, 2)
        take[:2][silenced] -= take[2:][silenced]
        take[2:][silenced] = 0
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
