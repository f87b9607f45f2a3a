"""Finishes the network for whole files, on what the canceller and IS-NTF make of each take."""

from numpy.random import Generator
from torch import Tensor

from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.simulation import disturbances
from sottovoce.simulation.shapes import RATE, log_uniform
from sottovoce.solvers.wearer import OBSERVED
from training import examples, losses
from training.fitting import fit
from training.lessons import Lesson
from training.network import Network

#: The steps of each round. The second meets a solver that is steered as the first has learned to.
ROUNDS, LEARNING_RATE = (1800, 3600), 3.5e-3


def train(network: Network, takes: Floats, random: Generator) -> None:
    for steps in ROUNDS:
        lesson = Lesson(gather(network, takes, random), 0.032, quality=losses.cautious)
        fit(network, 2 * [lesson.both_ways(network, random)], steps, LEARNING_RATE)


def gather(network: Network, takes: Floats, random: Generator) -> Tensor:
    weights = network.weights()
    return examples.gathered(lambda take: _example(_with_own_sounds(take, random), weights), takes)


def _with_own_sounds(take: Floats, random: Generator) -> Floats:
    """Adds sounds that are to be kept, because removing them would put a voice at risk.

    A murmur's consonants click and rasp, and with no voice in the air nothing tells them from
    knocks and rub. Some sensors hiss so much that their weakest speech is like the hiss.
    """
    level = take[2].std()
    inaudible = take[3].std() < 0.2 * take[1].std()
    if inaudible and random.random() < 0.6:
        name = random.choice(["knocks", "knocks", "chewing", "rub"])
        sound = disturbances.IN_BODY[name](random, take.shape[1]) * log_uniform(random, 0.3, 2)
    elif random.random() < 0.08:
        sound = disturbances.hiss(random, take.shape[1]) * log_uniform(random, 0.15, 0.45)
    else:
        return take
    take[[0, 2]] += level * sound
    take[[0, 2]] /= take[0].std()
    return take


def _example(take: Floats, weights: Floats) -> Floats:
    """Frames that the denoiser passes through are shown as they are with no filters."""
    take[:2] -= take[:2].mean(axis=1, keepdims=True)
    spectra = examples.slow_spectra(take)
    denoised = native.Denoised(take[0], take[1:2], RATE, 0, b"", weights)
    worked = denoised.places()
    estimate = spectra[0].copy()
    estimate.real[worked], estimate.imag[worked] = denoised.estimate().swapaxes(0, 1)
    example = examples.example(spectra, estimate)
    example[worked, OBSERVED - 2] = denoised.seen()[:, OBSERVED - 2]
    return example
