"""A voice as the two microphones of a worn device hear it: (samples, 2), body and then air.

The body channel is not a filtered copy of the air channel. The sensor lies nearer the larynx than
the lips, so it hears less of each vowel's formants, and the path between the two changes with
every sound. That is modelled on the cepstrum of each frame.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Complexes, Floats
from sottovoce.simulation import shapes
from sottovoce.simulation.acoustics import convolve
from sottovoce.simulation.shapes import RATE, Span, log_uniform, stereo, unit
from sottovoce.stft import istft, stft

_WINDOW = 512
_VOICED_BINS = 32  # Up to 1 kHz.


@dataclass(frozen=True)
class Sensor:
    """The ranges from which one sensor of a kind is drawn."""

    lowest: Span  #: Hz
    highest: Span  #: Hz
    order: Span  #: of the fall above that
    flattening: Span  #: the share of the formants' movement that it misses

    def gain(self, random: Generator) -> Floats:
        edges = log_uniform(random, *self.lowest), log_uniform(random, *self.highest)
        band = shapes.band_pass(*edges, random.uniform(*self.order), random.uniform(1, 2.5))
        return band * shapes.ripple(random, random.uniform(1, 7))


SENSORS = {
    "throat": Sensor((30, 200), (400, 3000), (1, 4), (0.4, 1)),
    "bone": Sensor((40, 800), (600, 4500), (1, 4), (0, 0.6)),
    "in-ear": Sensor((20, 150), (180, 1200), (1, 3.5), (0.1, 0.7)),
    "vibration": Sensor((80, 300), (350, 1300), (2, 5), (0.3, 0.9)),
    "nam": Sensor((20, 200), (400, 2500), (1, 3), (0, 0.5)),
}


def aloud(speech: Floats, sensor: Sensor, random: Generator) -> Floats:
    """``speech``, recorded in the air, as its speaker's own device would have heard it."""
    spectra, cepstra, level = _analysed(speech, taps=24)
    unsteadiness = random.uniform(0, 1) ** 0.7 * (random.random() > 0.08)
    flattening = random.uniform(*sensor.flattening) * min(3 * unsteadiness, 1)
    taps, frames = cepstra.shape
    by_sound = random.standard_normal((taps, taps)) @ cepstra * 0.22
    by_time = np.array([shapes.wander(random, frames, frames / 12) for _ in range(taps)]) * 0.1
    change = unsteadiness * (by_sound + by_time) / np.sqrt(1 + np.arange(taps) / 4)[:, None]
    body = spectra * _minimum_phase(change - flattening * cepstra)

    # A closed mouth quietens the air more than the body, and a fricative hardly shakes it.
    evenness = random.uniform(0, 0.45) * unsteadiness
    body *= level * (level + 0.1) ** -evenness / (_level(body[:_VOICED_BINS]) + 1e-9)
    heard = unit(shapes.filtered(_signal(body, len(speech)), sensor.gain(random)))
    if random.random() < 0.4:
        # A loose sensor rattles, which adds harmonics and a rumble that follows the syllables.
        rattle = shapes.filtered(np.abs(heard), shapes.band_pass(20, 3000))
        heard += log_uniform(random, 0.02, 0.5) * rattle
    return unit(stereo([heard, _to_air_microphone(speech, random)]))


def murmured(speech: Floats, sensor: Sensor, random: Generator) -> Floats:
    """The words of ``speech`` on breath alone."""
    length = len(speech)
    spectra, cepstra, _ = _analysed(speech, taps=int(random.integers(24, 44)))
    breath = stft(random.standard_normal(length).astype("f4"), RATE, window=_WINDOW)
    breath *= np.abs(_minimum_phase(random.uniform(0.7, 1.6) * cepstra))
    loudness = _level(spectra) ** random.uniform(0.4, 1)
    loudness *= np.exp(random.uniform(0, 0.7) * shapes.wander(random, len(loudness), length / 2500))
    whisper = _signal(breath * (loudness / _level(breath)), length)
    body = unit(shapes.filtered(whisper, sensor.gain(random)))
    if random.random() < 0.7:
        # The tongue and jaw are heard through the flesh, as thumps and as clicks.
        moving = np.interp(np.arange(length) * 2 / _WINDOW, range(len(loudness)), loudness)
        for top, strength in (log_uniform(random, 60, 250), 1.0), (3000, 0.3):
            blows = shapes.strikes(random, length, 0.25, log_uniform(random, 4, 16) / top, 0.6)
            noise = shapes.coloured_noise(random, length, shapes.band_pass(top / 5, top))
            body += strength * random.random() ** 2 * unit(noise * blows * moving)
    leak = np.diff(body, prepend=0) if random.random() < 0.4 else whisper
    return unit(stereo([body, _to_air_microphone(leak, random)]))


def _to_air_microphone(voice: Floats, random: Generator) -> Floats:
    """Up to 1.5 ms of air, the head's shadow, and a little of the room."""
    length = int(random.integers(400, 3000))
    response = random.standard_normal(length) * np.exp(-5 * np.arange(length) / length)
    response *= log_uniform(random, 0.005, 0.3) / np.linalg.norm(response)
    response[random.integers(24)] = 1
    tone = shapes.ripple(random, 2) * shapes.band_pass(40, log_uniform(random, 2500, 30000), 1)
    return convolve(voice, shapes.filtered(response, tone))


def _analysed(speech: Floats, taps: int) -> tuple[Complexes, Floats, Floats]:
    """The spectra; how each frame's cepstrum departs from the usual one; and its voiced level."""
    spectra = stft(unit(speech).astype("f4"), RATE, window=_WINDOW)
    magnitudes = np.abs(spectra)
    logs = np.log(magnitudes + 1e-3 * magnitudes.mean(axis=0) + 1e-6)
    cepstra = np.fft.irfft(logs, axis=0)[1:taps]
    level = _level(spectra[:_VOICED_BINS])
    level /= np.sqrt(np.mean(level**2)) + 1e-9
    return spectra, cepstra - np.average(cepstra, 1, level + 1e-9, keepdims=True), level


def _minimum_phase(cepstra: Floats) -> Complexes:
    """The response of each frame, from its cepstrum less the first term."""
    logs = np.fft.rfft(2 * np.pad(cepstra, [(1, 0), (0, 0)]), _WINDOW, axis=0).astype("c8")
    response: Complexes = np.exp(logs.real) * (np.cos(logs.imag) + 1j * np.sin(logs.imag))
    return response


def _level(spectra: Complexes) -> Floats:
    level: Floats = np.sqrt(np.mean(np.abs(spectra) ** 2, axis=0))
    return level


def _signal(spectra: Complexes, length: int) -> Floats:
    return istft(spectra, RATE, length, window=_WINDOW)
