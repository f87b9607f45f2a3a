"""Finishes the network for the voice in the air channel, both for whole files and as a stream."""

import numpy as np
import torch
from numpy.random import Generator

from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.simulation.shapes import RATE
from sottovoce.solvers.wearer import BANDS, OBSERVED
from training import examples, fitting, losses
from training.lessons import Lesson
from training.network import Network
from training.remixing import Remixer

#: Each round's learning rate and share of dead sensors. It has new takes, and meets the projection
#: that the last round's network steers.
ROUNDS = (6e-3, 0.04), (5e-3, 0.08), (3e-3, 0.12)
TAKES, STEPS = 2200, 3000


def train(network: Network, takes: Floats, random: Generator) -> None:
    """``network`` is the one for whole files, which also cleans the body channel for this one."""
    denoiser, remixer = network.weights(), Remixer(takes, random)

    def teach(weights: Floats, rate: float, faults: float) -> None:
        count = fitting.scaled(TAKES)
        slow = examples.drawn(
            lambda: _whole(remixer.for_enhancer(faults), denoiser, weights), count
        )
        brisk = examples.drawn(
            lambda: _causal(remixer.for_enhancer(faults)[:, : 4 * RATE], weights), count
        )
        lessons = [
            Lesson(slow, 0.032, True, losses.natural).both_ways(network, random),
            Lesson(brisk, 0.016, True, losses.natural).causal(network, random),
        ]
        fitting.fit(network, lessons, STEPS, rate)

    with torch.no_grad():  # The gain starts as the voice's share of the air channel.
        network.output.weight[2], network.output.bias[2] = (
            p[1] for p in network.output.parameters()
        )
        network.output.weight[3], network.output.bias[3] = 0, -1.5
    for plan in ROUNDS:
        teach(network.weights(), *plan)


def _whole(take: Floats, denoiser: Floats, weights: Floats) -> Floats:
    enhanced = native.Enhanced(take[0], take[1:2], RATE, 0, b"", denoiser, weights)
    take[0] = enhanced.clean_body()
    spectra, worked = examples.slow_spectra(take), enhanced.places()
    estimate = np.zeros_like(spectra[1])
    estimate.real[worked], estimate.imag[worked] = enhanced.estimate().swapaxes(0, 1)
    example = examples.example(spectra, estimate, primary=1)
    example[worked, OBSERVED - 2] = enhanced.seen()[:, OBSERVED - 2]
    return example


def _causal(take: Floats, weights: Floats) -> Floats:
    spectra = examples.brisk_spectra(take)
    parts = np.stack([spectra[:2].real, spectra[:2].imag]).transpose(2, 1, 0, 3).copy()
    seen = np.empty((len(parts), OBSERVED, BANDS), np.float32)
    native.trace_enhancer(weights, parts, seen)
    estimate = parts[:, 0, 0] + 1j * parts[:, 0, 1]
    return np.concatenate([seen, examples.answers(spectra, spectra[1], estimate, spectra[3])], 1)
