"""Teaches a new network to find the wearer with no linear filters, at both of its paces."""

from numpy.random import Generator

from sottovoce.checks import Floats
from training.examples import brisk_spectra, gathered, slow_spectra, unfiltered
from training.fitting import fit
from training.lessons import Lesson
from training.network import Network

STEPS, LEARNING_RATE = 5000, 6e-3


def train(network: Network, takes: Floats, random: Generator) -> None:
    slow = Lesson(gathered(lambda take: unfiltered(slow_spectra(take)), takes), 0.032)
    brisk = Lesson(gathered(lambda take: unfiltered(brisk_spectra(take)), takes), 0.016)
    lessons = [brisk.causal(network, random), slow.both_ways(network, random)]
    fit(network, lessons, STEPS, LEARNING_RATE)
