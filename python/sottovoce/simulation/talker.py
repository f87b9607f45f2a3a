"""A voice in the air, made from random numbers: glottal pulses and breath through four formants."""

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Floats
from sottovoce.simulation import shapes
from sottovoce.simulation.shapes import RATE, log_uniform, periodic, unit, wander
from sottovoce.stft import istft, stft

_WINDOW = 512
_HERTZ = np.fft.rfftfreq(_WINDOW, 1 / RATE)[:, None]
_FORMANTS = np.array([[280, 800], [800, 2300], [2400, 3000], [3300, 3900]])


def speech(random: Generator, length: int) -> Floats:
    """Syllables and pauses, with a pitch that glides."""
    return _voice(random, length, seconds=(0.12, 0.35), held=False)


def song(random: Generator, length: int) -> Floats:
    """Notes of up to three seconds, with or without vibrato."""
    return _voice(random, length, seconds=(0.4, 3), held=True)


def chant(random: Generator, length: int) -> Floats:
    """One note and much the same vowel, over and over, as in counting or a sound check."""
    shortest = log_uniform(random, 0.2, 1.2)
    voice = _voice(
        random, length, (shortest, 2 * shortest), held=True, variety=random.random() ** 3
    )
    pressed = shapes.band_pass(log_uniform(random, 100, 1500), 8000, 1, random.uniform(1, 2))
    return unit(shapes.filtered(voice, pressed))


def _voice(
    random: Generator, length: int, seconds: tuple[float, float], held: bool, variety: float = 1
) -> Floats:
    """``variety`` scales how far the pitch, the vowel and the loudness stray from the first's."""

    def varied(values: Floats) -> Floats:
        return np.asarray(values + (1 - variety) * (values[0] - values))

    time = np.arange(length) / RATE
    count = int(time[-1] / seconds[0]) + 2
    edges = np.r_[0, np.cumsum(random.uniform(*seconds, count))]
    place = np.interp(time, edges, np.arange(count + 1))  # The syllable, and how far into it.
    syllable, within = place.astype(int), place % 1

    if held:
        vibrato = random.uniform(0, 0.03) * np.sin(2 * np.pi * random.uniform(4.5, 7) * time)
        melody = random.integers(-4, 8, count)[syllable] / 17.3 + vibrato
    else:
        melody = 0.12 * wander(random, length, 4 * time[-1])
    jitter = 0.005 * wander(random, length, 40 * time[-1])
    droop = (1 - variety) * 0.04 * (np.sin(2 * np.pi * np.minimum(place, 3) / 3) - within**2)
    pitch = log_uniform(random, 90, 260) * np.exp(variety * melody + droop + jitter)
    orders = np.arange(1, RATE / 2 / pitch.max())
    pulses = unit(periodic(np.cumsum(pitch) / RATE, orders ** -random.uniform(0.8, 1.4)))
    breath = random.standard_normal(length)

    sounded = random.random(count) > 0.2 * variety
    sounded[0] = True
    loudness = (varied(random.uniform(0.3, 1, count)) * sounded)[syllable]
    arch = np.sin(np.pi * within) ** (0.3 if held else 0.8)
    spectra = stft((pulses + 0.01 * breath) * loudness * arch, RATE, window=_WINDOW)
    frames = np.interp(np.arange(spectra.shape[1]) * _WINDOW / 2, np.arange(length), place)
    for low, high in _FORMANTS:
        centre = np.interp(frames, np.arange(count) + 0.5, varied(random.uniform(low, high, count)))
        spectra /= 1 - (_HERTZ / centre) ** 2 + 1j * _HERTZ * (60 + centre / 25) / centre**2
    vowels = unit(istft(spectra, RATE, length, window=_WINDOW))
    hissed = (random.random(count) < 0.4)[syllable] & (within < 0.25) & (not held)
    return unit(vowels + 0.1 * np.diff(breath, prepend=0) * loudness * hissed)
