"""Noisy scenes, made from random numbers, for when there is no recording at hand."""

import numpy as np

from sottovoce.checks import Floats
from sottovoce.simulation import surroundings, talker, wearer
from sottovoce.simulation.acoustics import convolve, through_body
from sottovoce.simulation.mixing import Mixture, mix
from sottovoce.simulation.take import Take
from sottovoce.stft import frame_sizes, istft, stft

RATE = 16_000
_VOWELS = np.array([[300, 2200], [450, 1900], [700, 1700], [750, 1100], [500, 850], [330, 900]])


def murmur(seconds: float, seed: int = 0) -> Floats:
    """Breath shaped into syllables, as muffled as a microphone on the neck hears it."""
    random = np.random.default_rng(seed)
    breath = random.standard_normal(round(seconds * RATE))
    return _spoken(breath, random, pauses=0.3, muffling_hz=1500)


def scene(seconds: float = 8, snr: float = 0, seed: int = 0) -> Mixture:
    """`murmur`, with two voiced talkers and a rumble that reach both microphones, at `RATE`."""
    random = np.random.default_rng([seed, 1])
    time = np.arange(round(seconds * RATE)) / RATE
    room = _spoken(random.standard_normal(len(time)), random, pauses=0, muffling_hz=300) / 3
    for pitch in (115, 205):
        cycles = np.cumsum(pitch * (1 + 0.12 * np.sin(time * random.uniform(2, 4)))) / RATE
        pulses = np.diff(np.floor(cycles), prepend=0)
        room += _spoken(pulses, random, pauses=0.15, muffling_hz=3500)
    # Each microphone hears the direct sound, and a reverberant tail of its own.
    tails = random.standard_normal((2400, 2)) * 0.012 * np.exp(-np.arange(2400) / 500)[:, None]
    tails[0] = 1
    noise = through_body(convolve(room, tails), RATE, seed=seed)
    return mix(murmur(seconds, seed), noise, snr, air_snr=snr - 30, sensor_snr=45, seed=seed)


def conversation(seconds: float = 6, seed: int = 0) -> Mixture:
    """A voice aloud, and a second talker who is as loud in the air channel, at `RATE`."""
    random, length = np.random.default_rng([seed, 2]), round(seconds * RATE)
    voice = wearer.aloud(talker.speech(random, length), wearer.SENSORS["bone"], random)
    other = convolve(talker.speech(random, length), surroundings.room(random))
    take = Take.of(voice).plus(surroundings.overheard(other, random), 15, 0)
    take = take.plus(random.standard_normal((length, 2)), 50, 50)
    return Mixture.of(take.noisy, *take.voice.T)


def _spoken(
    excitation: Floats, random: np.random.Generator, pauses: float, muffling_hz: float
) -> Floats:
    """``excitation`` through two gliding formants, at four syllables a second and unit RMS."""
    window, _ = frame_sizes(RATE)
    spectra = stft(excitation, RATE)
    hertz = np.fft.rfftfreq(window, 1 / RATE)[:, None]
    syllable = np.linspace(0, 4 * len(excitation) / RATE, spectra.shape[1])
    count = int(syllable[-1]) + 1
    formants = random.choice(_VOWELS, count)
    loudness = random.uniform(0.4, 1, count) * (random.random(count) >= pauses)
    loudness[0] = 1

    shape = np.zeros(spectra.shape)
    for targets in formants.T:
        centre = np.interp(syllable, np.arange(count) + 0.5, targets)
        shape += 1 / (1 + ((hertz - centre) / 90) ** 2)
    shape *= loudness[syllable.astype(int)] * np.abs(np.sin(np.pi * syllable))
    speech = istft(spectra * shape / (1 + (hertz / muffling_hz) ** 4), RATE, len(excitation))
    unit: Floats = speech / speech.std()
    return unit
