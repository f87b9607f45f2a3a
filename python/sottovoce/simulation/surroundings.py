"""How the sounds of a room reach the two microphones of a worn device."""

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Floats
from sottovoce.simulation import shapes
from sottovoce.simulation.acoustics import convolve
from sottovoce.simulation.shapes import RATE, log_uniform, stereo, unit


def room(random: Generator) -> Floats:
    """The (taps, 2) response from a source to two places a few centimetres apart."""
    length = int(log_uniform(random, 0.05, 0.6) * RATE)
    first, second = random.standard_normal((2, length)) * np.exp(-6 * np.arange(length) / length)
    # A diffuse field is the same in both places below a frequency that their distance sets.
    alike = shapes.band_pass(1e-3, log_uniform(random, 200, 8000), 1)
    tails = stereo([first, second + shapes.filtered(first - second, alike)])
    response: Floats = unit(tails) * log_uniform(random, 0.03, 1.5) / np.sqrt(length)
    response[random.integers(6, size=2), [0, 1]] += 1
    return response


def overheard(sound: Floats, random: Generator) -> Floats:
    """A (samples, 2) sound outside the two microphones, as they hear it.

    It reaches the body sensor late and muffled, through flesh or the seal of an ear tip.
    """
    length = int(random.integers(30, 200))
    echoes = random.standard_normal(length) * np.exp(-6 * np.arange(length) / length)
    echoes *= random.uniform(0, 1.4) / np.linalg.norm(echoes)
    echoes[0] = 1
    edges = log_uniform(random, 20, 350), log_uniform(random, 350, 5000)
    gain = shapes.band_pass(*edges, random.uniform(1, 3)) * shapes.ripple(random, 3)
    path = shapes.filtered(np.pad(echoes, (int(random.integers(24)), 512)), gain)
    return unit(stereo([convolve(sound[:, 0], path), sound[:, 1]]))
