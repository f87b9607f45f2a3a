"""Simulated takes that need no outside data. Their seeds are not the training's."""

from functools import cache

import numpy as np

from sottovoce.evaluation import convolve, snr
from sottovoce.simulation import disturbances, surroundings, talker
from sottovoce.simulation import wearer as body
from sottovoce.simulation.shapes import RATE
from sottovoce.simulation.take import Take

SENSORS = ["throat", "bone", "in-ear", "vibration"]
CHANGES = ["starts", "stops", "then aloud", "song", "chant"]


def random(seed, purpose):
    return np.random.default_rng([77, seed, purpose])


@cache
def wearer(seed, seconds=6, sensor="throat", murmur=False, voice=talker.speech):
    generator = random(seed, 0)
    heard = body.murmured if murmur else body.aloud
    kind = body.SENSORS["nam" if murmur else sensor]
    take = Take.of(heard(voice(generator, round(seconds * RATE)), kind, generator))
    return take.plus(generator.standard_normal(take.voice.shape), 55, 55)


@cache
def crowd(seed, seconds=6, talkers=6):
    """Talkers in one place of a room, as the two microphones hear them."""
    generator = random(seed, 1)
    voices = sum(talker.speech(generator, round(seconds * RATE)) for _ in range(talkers))
    return surroundings.overheard(convolve(voices, surroundings.room(generator)), generator)


def changing(change, seed):
    """Six seconds in which the noise or the voice changes after three, or the wearer sings."""
    late, noise, take = (np.arange(6 * RATE) >= 3 * RATE)[:, None], crowd(seed), wearer(seed)
    if change in ("starts", "stops"):
        noise = noise * np.where(late == (change == "starts"), 1, 0.02)
    elif change == "then aloud":
        take = Take.of(np.where(late, take.voice, wearer(seed, murmur=True).voice * [0.3, 0.03]))
    else:
        take = wearer(seed, sensor=SENSORS[seed], voice=getattr(talker, change))
    return take.plus(noise, 8, -3)


def disturbance(name, seed, seconds=6):
    made = (disturbances.IN_BODY | disturbances.IN_AIR)[name]
    return made(random(seed, 2), round(seconds * RATE))


def kept(voice, output):
    """The voice's gain, in dB."""
    return 20 * np.log10(max(output @ voice / (voice @ voice), 1e-6))


def gain(take, output, part=slice(None), channel=0):
    """The rise in SNR, in dB."""
    voice, noisy = take.voice[part, channel], take.noisy[part, channel]
    return snr(voice, output[part]) - snr(voice, noisy)
