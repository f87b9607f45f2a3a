"""Finishes the network for the voice in the air channel, both for whole files and as a stream."""

import numpy as np
import torch
from numpy.random import Generator

from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.simulation import disturbances
from sottovoce.simulation.shapes import RATE
from sottovoce.solvers.wearer import BANDS, OBSERVED
from training import examples, losses
from training.fitting import fit
from training.lessons import Lesson
from training.network import Network

TAKES, STEPS, LEARNING_RATE = 3000, 3600, 5e-3


def train(network: Network, denoiser: Floats, takes: Floats, random: Generator) -> None:
    """``denoiser`` is the finished weights for whole files, which clean the body channel first."""
    weights = network.weights()
    slow = examples.gathered(
        lambda t: _whole(_remixed(t, random), denoiser, weights), takes[:TAKES]
    )
    brisk = examples.gathered(lambda t: _causal(_remixed(t, random), weights), takes[-TAKES:])
    with torch.no_grad():  # The gain starts as the voice's share of the air channel.
        network.output.weight[2], network.output.bias[2] = (
            p[1] for p in network.output.parameters()
        )
        network.output.weight[3], network.output.bias[3] = 0, -1.5
    lessons = [
        Lesson(slow, 0.032, True, losses.natural).both_ways(network, random),
        Lesson(brisk, 0.016, True, losses.natural).causal(network, random),
    ]
    fit(network, lessons, STEPS, LEARNING_RATE)


def _remixed(take: Floats, random: Generator) -> Floats:
    """Moves most takes to the ratios with most to gain, and kills a few body sensors."""
    voice, noise = take[2:], take[:2] - take[2:]
    ratios = 20 * np.log10(voice.std(axis=1) / noise.std(axis=1) + 1e-9)
    if -14 < ratios[1] < 40 and random.random() < 0.65:
        wanted = random.uniform(-8, 8)
        noise[0] *= 10 ** ((ratios[0] - wanted - random.uniform(8, 24)) / 20)
        noise[1] *= 10 ** ((ratios[1] - wanted) / 20)
    elif ratios[1] > 0 and random.random() < 0.12:
        voice[0], noise[0] = 0, disturbances.hiss(random, take.shape[1])
    take[:2] = voice + noise
    take[:2] -= take[:2].mean(axis=1, keepdims=True)
    scaled: Floats = take / np.tile(take[:2].std(axis=1), 2)[:, None]
    return scaled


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
