"""New takes from the parts of stored ones, which is far quicker than simulating them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Floats
from sottovoce.simulation import disturbances, shapes, surroundings
from sottovoce.simulation.acoustics import convolve
from sottovoce.simulation.shapes import RATE, log_uniform, stereo, unit
from sottovoce.simulation.take import Take
from training.scenes import LENGTH

_FRAME = 160


class Remixer:
    def __init__(self, takes: Floats, random: Generator) -> None:
        self.takes, self.random = takes, random

    def for_enhancer(self, faults: float) -> Floats:
        """(4, samples), as the takes are. Most are aloud, at the ratios with most to gain.

        A share of ``faults`` has a sensor that has come off or died.
        """
        random = self.random
        if random.random() < faults:
            return _channels(self._with_one_sensor())
        if random.random() < 0.22:
            return _channels(self._any())
        room = self._any()
        air_snr = random.uniform(-9, 9) if random.random() < 0.72 else random.uniform(9, 38)
        take = self._on_another_sensor(self._one_of(self._aloud))
        take = take.plus(room.noisy - room.voice, air_snr + random.uniform(6, 24), air_snr)
        return _channels(take)

    def _with_one_sensor(self) -> Take:
        random, room = self.random, self._any()
        take = Take.of(self._one_of(self._aloud).voice)
        take = take.plus(room.noisy - room.voice, *random.uniform(5, 35, 2))
        dead = int(random.random() < 0.35)
        take.voice[:, dead] = 0
        take.noisy[:, dead] = disturbances.hiss(random, LENGTH) * (
            not dead or random.random() < 0.5
        )
        return take

    def for_stream(self) -> Floats:
        """A stream decides at each sound's start, so it meets the voices most like noise."""
        random, choice = self.random, self.random.random()
        if choice < 0.02:
            return self.on_a_bench()
        if choice < 0.22:
            return _channels(self._any())
        if choice < 0.56:
            snr = random.uniform(-11, 14 if random.random() < 0.85 else 35)
            return _channels(self._in_a_room(self._murmur(), snr, random.uniform(10, 40)))
        take = self._worn()
        if choice < 0.6:  # A murmur turns to a voice.
            soft = self._murmur().voice * log_uniform(random, 0.1, 0.7)
            soft *= [1, log_uniform(random, 0.02, 0.3)]
            late = np.arange(LENGTH) > random.uniform(2, 5) * RATE
            take = Take.of(np.where(late[:, None], take.voice, soft))
        if choice < 0.78:
            lead = random.uniform(5, 22) if random.random() < 0.7 else random.uniform(-2, 5)
            return _channels(self._in_a_room(take, random.uniform(0, 22), lead))
        take = take.plus(self._room(), *random.uniform([25, 15], 60))
        if choice < 0.96:  # It is easily taken for a murmur beside a talker.
            name = random.choice(["rub", "rub", "rumble", "rumble", "hum", "steps", "chewing"])
            take = take.plus(disturbances.IN_BODY[name](random, LENGTH), random.uniform(-2, 10))
        return _channels(take)

    def on_a_bench(self) -> Floats:
        """Steady noise that both channels hear alike, as in a test. A wearer may join in later."""
        random = self.random
        air = shapes.filtered(random.standard_normal(LENGTH), _tilt(random, -0.3, 0.2))
        body = shapes.filtered(np.roll(air, random.integers(12)), shapes.ripple(random, 1))
        own = log_uniform(random, 0.003, 0.1) * random.standard_normal(LENGTH)
        late = np.arange(LENGTH) > random.uniform(1.5, 8) * RATE
        voice = unit(self._worn().voice) * late[:, None] * log_uniform(random, 0.5, 4) * [1, 0.3]
        return _channels(Take(voice + stereo([unit(body) + own, unit(air)]), voice))

    def with_echo(self) -> Floats:
        """The reference is a loudspeaker's signal, whose echo may be long, distorted and adrift."""
        random = self.random
        played = self._one_of(self._aloud).voice[:, 1]
        speaker = np.tanh(unit(played) * log_uniform(random, 0.03, 1))
        echo = convolve(speaker, surroundings.room(random)[:, 0])
        echo = unit(shapes.filtered(echo, shapes.ripple(random, 5)))
        floor = disturbances.hiss(random, LENGTH) + disturbances.rumble(random, LENGTH)
        noise = stereo([echo + log_uniform(random, 0.003, 0.1) * floor, unit(played)])
        start, level = random.uniform(-3, 8) * RATE, log_uniform(random, 0.3, 4)
        wearer = self._one_of(self._aloud) if random.random() < 0.7 else self._murmur()
        voice = np.outer(level * unit(wearer.voice[:, 0]) * (np.arange(LENGTH) > start), [1, 0])
        lead, drift = log_uniform(random, 1, 1200), random.normal(0, 100) * random.random()
        return _channels(Take(voice + noise, voice).drifting(-int(lead), drift))

    def _worn(self) -> Take:
        """A voice aloud. Its sensor's own sounds count as voice, since removing them is a risk."""
        random, take = self.random, self._one_of(self._aloud)
        choice = random.random()
        if choice < 0.12:
            take = self._occluded(take)
        elif choice < 0.22:  # A firm sensor is as coherent with the air as the room is.
            air = shapes.filtered(take.voice[:, 1], shapes.ripple(random, 8))
            take = Take(*2 * [surroundings.overheard(stereo([air, air]), random)])
        elif choice < 0.6:
            take = self._on_another_sensor(take)
            own = shapes.filtered((take.noisy - take.voice)[:, 0], shapes.band_pass(130, 2e4, 2, 3))
            take = Take.of(take.voice + np.outer(own, [1, 0]))
        return self._with_own_sounds(Take.of(take.voice))

    def _in_a_room(self, take: Take, snr: float, lead: float) -> Take:
        """The air channel's SNR is ``lead`` below the body's, and that channel may have faults."""
        random, take = self.random, take.plus(self._room(), snr, snr - lead)
        if random.random() < 0.1:
            wind = disturbances.wind(random, LENGTH)
            take = take.plus(wind, air_snr=snr - lead + random.uniform(-12, 5))
        air = take.noisy[:, 1]
        if random.random() < 0.06:  # Its gain is knocked, and it overloads.
            start = int(random.uniform(0.5, 3.5) * RATE)
            part, limit = air[start : start + int(random.uniform(0.1, 1.2) * RATE)], 8 * air.std()
            part[:] = np.clip(part * log_uniform(random, 0.02, 50), -limit, limit)
        elif random.random() < 0.04:  # It hears another room.
            air[:] = self._room()[:, 1]
            take.voice[:, 1] = 0
        return take.drifting(int(random.integers(-80, 90))) if random.random() < 0.2 else take

    def _with_own_sounds(self, take: Take) -> Take:
        """A throat rasps as it speaks, and a faint sound between words is not worth a risk."""
        random = self.random
        if random.random() < 0.2:
            heard = _envelope(np.diff(take.voice[:, random.integers(2)], prepend=0))
            made = disturbances.rub if random.random() < 0.4 else disturbances.hiss
            rasp = made(random, LENGTH) * (heard + 0.01) ** random.uniform(0.3, 1)
            take = take.plus(rasp, random.uniform(5, 22))
        if random.random() < 0.15:
            name = random.choice(["knocks", "knocks", "rub", "chewing"])
            take = take.plus(disturbances.IN_BODY[name](random, LENGTH), random.uniform(18, 30))
        return Take.of(take.noisy)

    def _room(self) -> Floats:
        """Noise that both microphones hear. Its path, its source or its level may change."""
        random = self.random

        def noise() -> Floats:
            take = self._one_of(self._overheard)
            return unit(take.noisy - take.voice)

        def by_one_path(source: Floats) -> Floats:
            return surroundings.overheard(stereo([source, source]), random)

        first, choice = noise(), random.random()
        if _has_pitch(first[:, 1]):  # A change in such a noise would teach it to remove a voice.
            return first
        if random.random() < 0.15:
            first = by_one_path(
                first[:, 1] if random.random() < 0.7 else disturbances.hiss(random, LENGTH)
            )
        if random.random() < 0.25:  # It clatters or surges, as a murmur's consonants do.
            period, decay = log_uniform(random, 0.15, 1), log_uniform(random, 0.02, 0.15)
            blows = log_uniform(random, 1, 6) * shapes.strikes(random, LENGTH, period, decay, 0.4)
            first = unit(
                first * ((1 + blows) * shapes.swells(random, LENGTH, (1, 6), (0, 4)))[:, None]
            )
        if choice < 0.72:
            return first
        if choice < 0.9:
            second = by_one_path(first[:, 1]) * [log_uniform(random, 0.4, 3), 1]
        else:
            second = noise() * log_uniform(random, 2, 200)
        late = np.arange(LENGTH) > random.uniform(1.5, 4.5) * RATE
        return np.where(late[:, None], second, first)

    def _on_another_sensor(self, take: Take) -> Take:
        """A real sensor may hear little but the pitch, unevenly, over a loud floor of its own."""
        random, (body, air) = self.random, unit(take.voice).T
        length = len(body)
        air = shapes.filtered(air, shapes.ripple(random, 3) * _tilt(random, -0.4, 0.6))
        if random.random() < 0.6:
            body = shapes.filtered(body, shapes.ripple(random, 5) * _tilt(random, -1.2, 0.3))
        if random.random() < 0.5:
            body = body * shapes.swells(random, length, (2, 10), (0, 4))
        take = Take.of(stereo([body, air])).drifting(int(random.integers(-30, 10)))
        if random.random() < 0.45:
            take = take.plus(disturbances.hiss(random, length), random.uniform(2, 30))
        if random.random() < 0.3:
            jaw = disturbances.rumble(random, length) * (_envelope(body) + random.random() / 3)
            take = take.plus(jaw, random.uniform(-2, 20))
        return take.clipped(0, log_uniform(random, 1, 4)) if random.random() < 0.12 else take

    @cached_property
    def _aloud(self) -> list[int]:
        return self._those(_is_aloud)

    @cached_property
    def _murmurs(self) -> list[int]:
        return self._those(_is_murmur)

    @cached_property
    def _overheard(self) -> list[int]:
        return self._those(_noise_is_overheard)

    def _those(self, holds: Callable[[Take], bool]) -> list[int]:
        return [number for number in range(len(self.takes)) if holds(self._take(number))]

    def _one_of(self, numbers: list[int]) -> Take:
        return self._take(numbers[self.random.integers(len(numbers))])

    def _murmur(self) -> Take:
        """Breath that seldom stops, and the tongue's clicks, which may be far louder."""
        random = self.random
        voice = self._one_of(self._murmurs)
        length = len(voice.voice)
        breath = voice.voice + random.random() * np.roll(voice.voice, random.integers(length), 0)
        breath *= (_envelope(breath[:, 0]) + 0.05)[:, None] ** -random.uniform(0.1, 0.95)
        tone = shapes.ripple(random, 3) * _tilt(random, -0.6, 0.6)
        breath = stereo([shapes.filtered(channel, tone) for channel in breath.T])
        clicks = np.zeros(length)
        for start in random.integers(length - RATE // 10, size=random.integers(4, 40)):
            decay = np.exp(-np.arange(RATE // 10) / RATE / log_uniform(random, 0.001, 0.02))
            clicks[start : start + len(decay)] += log_uniform(random, 0.1, 1) * decay
        tone = shapes.band_pass(log_uniform(random, 20, 300), log_uniform(random, 500, 3000))
        clicks = shapes.filtered(clicks * random.standard_normal(length), tone)
        breath = unit(breath)
        breath[:, 0] += random.uniform(0, 1.1) * unit(clicks)
        return Take.of(breath)

    def _occluded(self, take: Take) -> Take:
        """A sealed ear booms with the voice, thumps with the jaw, and overloads its microphone."""
        random, (body, air) = self.random, take.voice.T
        boom = unit(shapes.filtered(body, shapes.band_pass(20, log_uniform(random, 100, 500))))
        level = _envelope(body)
        moving = np.abs(level - np.roll(level, -3 * _FRAME)) + random.random() * level
        band = shapes.band_pass(log_uniform(random, 15, 60), log_uniform(random, 70, 200), 3)
        jaw = unit(moving * shapes.coloured_noise(random, len(body), band))
        voice = stereo([body.std() * unit(boom + random.random() * jaw), air])
        take = Take.of(voice).clipped(0, log_uniform(random, 0.8, 4))
        return take.drifting(int(random.integers(-400, 400) * random.random()))

    def _any(self) -> Take:
        return self._take(int(self.random.integers(len(self.takes))))

    def _take(self, number: int) -> Take:
        channels = np.array(self.takes[number])
        return Take(channels[:2].T, channels[2:].T)


def _channels(take: Take) -> Floats:
    noisy = take.noisy.T - take.noisy.T.mean(axis=1, keepdims=True)
    scale = np.tile(noisy.std(axis=1), 2)[:, None] + 1e-20
    return (np.concatenate([noisy, take.voice.T]) / scale).astype(np.float32)


def _tilt(random: Generator, least: float, most: float) -> Floats:
    """A gain that goes as a power of the frequency, from 150 Hz to 1.5 kHz."""
    return np.asarray(shapes.HERTZ.clip(150, 1500) ** random.uniform(least, most))


def _is_aloud(take: Take) -> bool:
    """Whether it has a voice with a pitch, which the air microphone hears throughout."""
    body, air = take.voice.T
    return bool(body.any() and np.mean(air == 0) < 0.02 and _has_pitch(body))


def _is_murmur(take: Take) -> bool:
    """Whether it has a voice with no pitch, which is far fainter in the air than the noise is."""
    body, air = take.voice.T
    faint = body.var() > 0.01 and 0 < air.var() < 0.1 * take.noisy[:, 1].var()
    return bool(faint) and not _has_pitch(body)


def _has_pitch(body: Floats) -> bool:
    changes = np.diff(body, prepend=0)[: len(body) // 640 * 640].reshape(-1, 640)
    lags = np.fft.irfft(np.abs(np.fft.rfft(changes, 1024)) ** 2)
    return bool(lags[:, 40:260].max(axis=1).sum() > 0.4 * lags[:, 0].sum())


def _noise_is_overheard(take: Take) -> bool:
    """Whether the noise above 200 Hz is coherent. If not, it cannot be told from a murmur."""
    noise = (take.noisy - take.voice).T[:, : len(take.noisy) // 1024 * 1024]
    body, air = np.fft.rfft(noise.reshape(2, -1, 1024) * np.hanning(1024))[..., 13:]
    shared = np.abs(np.sum(body * air.conj(), 0)) ** 2 / (np.sum(np.abs(air) ** 2, 0) + 1e-20)
    return bool(shared.sum() > 0.15 * np.sum(np.abs(body) ** 2))


def _envelope(samples: Floats) -> Floats:
    """The level over about 60 ms, relative to the whole."""
    power = np.convolve(unit(samples).reshape(-1, _FRAME).var(axis=1), np.hanning(11) / 5, "same")
    return np.interp(np.arange(len(samples)) / _FRAME - 0.5, range(len(power)), np.sqrt(power))
