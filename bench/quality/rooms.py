"""Mixtures for the separation experiments: live recordings, and speech in measured rooms."""

import numpy as np

from bench.quality import material
from bench.quality.material import RATE
from sottovoce.evaluation import convolve, mix_sources


def live(talkers):
    """SiSEC's recording, and its dry sources."""
    mixture, dry = (
        material.read(f"sisec/{talkers}-talkers/{n}.flac") for n in ("mixtures", "sources")
    )
    return np.float32(mixture), dry


def speech(talker, seconds, start=0):
    samples = np.roll(material.talker(talker), -start * RATE)[: seconds * RATE]
    return samples / samples.std()


def seated(room, voices, azimuths):
    """A float32 mixture, with noise 40 dB down, and each voice as microphone 0 hears it."""
    responses = [material.response(room, azimuth) for azimuth in azimuths]
    mixture = mix_sources(voices, responses, sensor_snr=40)
    return np.float32(mixture.noisy), mixture.clean


def walking(room, voices, way, azimuth):
    """As `seated`, but the first voice passes once through the azimuths of `way`."""
    place = np.linspace(0, len(way) - 1, len(voices[0]))
    first = sum(
        convolve(voices[0] * np.maximum(1 - abs(place - step), 0), material.response(room, angle))
        for step, angle in enumerate(way)
    )
    second = convolve(voices[1], material.response(room, azimuth))
    mixture = first + second
    mixture += 0.01 * mixture.std() * np.random.default_rng(0).normal(size=mixture.shape)
    return np.float32(mixture), np.column_stack([first[:, 0], second[:, 0]])
