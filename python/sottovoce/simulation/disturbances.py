"""Sounds that only one microphone hears. Each is mono, at an RMS of 1."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Floats
from sottovoce.simulation import shapes
from sottovoce.simulation.shapes import RATE, Span, log_uniform, unit

Disturbance = Callable[[Generator, int], Floats]


def rumble(random: Generator, length: int) -> Floats:
    """Muscles, blood and vehicles."""
    level = shapes.swells(random, length, (0.3, 3), (0, 5))
    return unit(_noise(random, length, (4, 50), (30, 220)) * level)


def hiss(random: Generator, length: int) -> Floats:
    """The sensor's own electronics, from white to brown."""
    tilt = (shapes.HERTZ + log_uniform(random, 10, 500)) ** -random.uniform(-0.1, 1.2)
    return shapes.coloured_noise(random, length, tilt * shapes.ripple(random, 2))


def hum(random: Generator, length: int) -> Floats:
    """The mains, its rectified double, or a motor or radio nearby."""
    pitch = random.choice([50, 60, 50, 60, 100, 120, log_uniform(random, 30, 250)])
    orders = np.arange(1, 1 + log_uniform(random, 2, 30))
    levels = orders ** -random.uniform(0.3, 2) * np.exp(0.6 * random.standard_normal(len(orders)))
    levels[1::2] *= random.choice([1, 1, 0.1])
    phase = np.arange(length) * pitch * random.normal(1, 0.002) / RATE
    return unit(shapes.periodic(phase, levels * np.exp(2j * np.pi * random.random(len(orders)))))


def rub(random: Generator, length: int) -> Floats:
    """Cloth or a cable, dragged over the sensor."""
    level = shapes.swells(random, length, (1, 10), (3, 16))
    if random.random() < 0.4:
        level *= shapes.swells(random, length, (30, 300), (2, 8))
    return unit(_noise(random, length, (30, 600), (700, 7000)) * level)


def steps(random: Generator, length: int) -> Floats:
    """Heels or heartbeats, carried by the skeleton."""
    period, decay = random.uniform(0.3, 1.1), log_uniform(random, 0.012, 0.12)
    blows = shapes.strikes(random, length, period, decay, random.uniform(0, 0.1))
    return unit(_noise(random, length, (8, 60), (60, 600)) * blows)


def chewing(random: Generator, length: int) -> Floats:
    blows = shapes.strikes(random, length, random.uniform(0.5, 1), random.uniform(0.04, 0.2), 0.15)
    crackle = shapes.swells(random, length, (40, 400), (4, 12))
    return unit(_noise(random, length, (30, 300), (400, 5000)) * blows * crackle)


def knocks(random: Generator, length: int) -> Floats:
    period, decay = log_uniform(random, 0.1, 3), log_uniform(random, 0.001, 0.04)
    blows = shapes.strikes(random, length, period, decay, 0.7)
    return unit(_noise(random, length, (20, 400), (400, 8000)) * blows)


def music(random: Generator, length: int) -> Floats:
    """Struck chords and a drum, as an earpiece or a loudspeaker plays them."""
    played = random.random() * steps(random, length)
    for _ in range(3):
        beat = int(log_uniform(random, 0.15, 0.8) * RATE)
        note, age = np.divmod(np.arange(length) + random.integers(beat), beat)
        pitches = log_uniform(random, 70, 500) * 2 ** (random.integers(0, 12, note[-1] + 1) / 12)
        tone = shapes.periodic(pitches[note] * age / RATE, random.random(8) / np.arange(1, 9))
        played += unit(tone * np.exp(-random.uniform(1, 5) * age / beat))
    return unit(played)


def wind(random: Generator, length: int) -> Floats:
    gusts = shapes.swells(random, length, (0.5, 6), (2, 14))
    return unit(_noise(random, length, (10, 60), (80, 1200)) * gusts)


def _noise(random: Generator, length: int, lowest: Span, highest: Span) -> Floats:
    edges = log_uniform(random, *lowest), log_uniform(random, *highest)
    band = shapes.band_pass(*edges, random.uniform(1, 4))
    return shapes.coloured_noise(random, length, band * shapes.ripple(random, random.uniform(0, 5)))


IN_BODY: dict[str, Disturbance] = {
    f.__name__: f for f in (rumble, hiss, hum, rub, steps, chewing, knocks, music)
}
IN_AIR: dict[str, Disturbance] = {f.__name__: f for f in (wind, hiss, hum, rub, knocks)}
