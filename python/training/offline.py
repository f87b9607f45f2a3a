"""Finishes the network for whole files, on what the canceller and IS-NTF make of each take."""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.simulation import disturbances, shapes
from sottovoce.simulation.shapes import RATE, log_uniform
from sottovoce.solvers.wearer import OBSERVED
from training import examples, losses
from training.fitting import fit
from training.lessons import Lesson
from training.network import Network

#: The steps of each round. Each meets a solver that is steered as the last has learned to.
ROUNDS, LEARNING_RATE = (1800, 2900), 3.5e-3
#: The takes and steps of the last rounds, which dwell on what is most easily confused.
LAST_ROUNDS = (2200, 1200), (1400, 700)
#: Added to the log odds of keeping a cell, since real voices hold sounds that no simulation does.
CAUTION = 2.0


def train(network: Network, takes: Floats, random: Generator) -> None:
    def teach(vary: Callable[[Floats], Floats], chosen: Floats, steps: int, rate: float) -> None:
        weights = network.weights()
        made = examples.gathered(lambda take: _example(vary(take), weights), chosen)
        lesson = Lesson(made, 0.032, quality=losses.cautious)
        fit(network, 2 * [lesson.both_ways(network, random)], steps, rate)

    for steps in ROUNDS:
        teach(lambda take: _with_own_sounds(take, random), takes, steps, LEARNING_RATE)
    for count, steps in LAST_ROUNDS:
        murmurs = _cancellable_murmurs(network, takes[:count])
        before = copy.deepcopy(network.state_dict())
        vary = partial(_more_confusing, murmurs=murmurs, random=random)
        teach(vary, takes[:count], steps, LEARNING_RATE / 2)
        # Each set of weights has rare mistakes of its own, and their mean has fewer.
        after = network.state_dict()
        network.load_state_dict({name: (before[name] + after[name]) / 2 for name in after})
    network.output.bias.data[2] += CAUTION


def _is_inaudible(take: Floats) -> bool:
    return bool(take[3].std() < 0.2 * take[1].std())


def _cancellable_murmurs(network: Network, takes: Floats) -> list[Floats]:
    """Those whose noise comes from the room, as the solver's success on them shows."""
    weights = network.weights()

    def gain(take: Floats) -> float:
        speech = native.Denoised(take[0], take[1:2], RATE, 1, b"", weights).speech()
        return float(np.std(take[0] - take[2]) / np.std(speech - take[2]))

    return [take for take in takes if take[2].any() and _is_inaudible(take) and gain(take) > 2]


def _more_confusing(take: Floats, murmurs: list[Floats], random: Generator) -> Floats:
    """Both sides of the hardest line: a murmur in noise, and a voice aloud on a bad sensor."""

    def sound(names: list[str], least: float, most: float) -> Floats:
        made = disturbances.IN_BODY[random.choice(names)](random, take.shape[1])
        return made * take[2].std() * log_uniform(random, least, most)

    if np.std(take[0] - take[2]) < 0.2 and random.random() < 0.25:  # A sensor with a dead band.
        low = log_uniform(random, 250, 2000)
        gain = np.where(
            (low > shapes.HERTZ) | (low * random.uniform(1.3, 3) < shapes.HERTZ), 1, 1e-3
        )
        take[[0, 2]] = [shapes.filtered(channel, gain) for channel in take[[0, 2]]]
    elif murmurs and random.random() < (0.4 if _is_inaudible(take) else 0.06):
        take = np.array(murmurs[random.integers(len(murmurs))])
        noise = (take[0] - take[2]) * log_uniform(random, 1, 3)
        take[2] += sound(["knocks"], 0.1, 2)
        take[0] = take[2] + noise
    elif np.std(take[1] - take[3]) < 0.3 and random.random() < 0.45:
        take[0] += sound(["rub", "rub", "hiss", "knocks", "chewing"], 0.3, 1.2)
    elif np.std(take[0] - take[2]) < 0.3 and random.random() < 0.3:
        limit = log_uniform(random, 0.2, 1.5)
        take[[0, 2]] = take[[0, 2]].clip(-limit, limit)
    elif not _is_inaudible(take):
        return _with_own_sounds(take, random)
    take[[0, 2]] /= take[0].std()
    return take


def _with_own_sounds(take: Floats, random: Generator) -> Floats:
    """Adds sounds that are to be kept, because removing them would put a voice at risk.

    A murmur's consonants click and rasp, and with no voice in the air nothing tells them from
    knocks and rub. Some sensors hiss so much that their weakest speech is like the hiss.
    """
    level = take[2].std()
    if _is_inaudible(take) and random.random() < 0.6:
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
