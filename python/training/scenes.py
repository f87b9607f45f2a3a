"""What the networks are taught on: a wearer, a room and a device, each drawn at random.

When the product fails on some kind of recording, add that kind here.
"""

from typing import ClassVar

import numpy as np
from numpy.random import Generator

from sottovoce.checks import Floats
from sottovoce.simulation import disturbances, shapes, surroundings, synthetic, talker, wearer
from sottovoce.simulation.acoustics import convolve, moving_source
from sottovoce.simulation.shapes import RATE, log_uniform, stereo, unit
from sottovoce.simulation.take import Take
from training.corpus import Corpus, excerpt

LENGTH = 6 * RATE
_TIME = np.arange(LENGTH) / RATE


class Scene:
    VOICES: ClassVar = {"reader": 70, "pair": 18, "synthetic": 6, "song": 6}

    def __init__(self, corpus: Corpus, random: Generator) -> None:
        self.corpus, self.random = corpus, random

    def draw(self, shares: dict[str, float]) -> tuple[Take, str]:
        """A take, and how its wearer speaks: "aloud", "murmur", "both" or "silent"."""
        manner = self._pick(shares)
        take = Take.of(self._with_floor(self._voice(manner)))
        if manner == "silent":
            take = Take.of(0 * take.voice)
        snr, air_snr = self._ratios(manner)
        take = take.plus(self._surroundings(manner), snr, air_snr)
        if self._chance(0.25):
            quieter = self.random.uniform(0, 25)
            take = take.plus(self._surroundings(manner), snr + quieter, air_snr + quieter)
        if self._chance(0.45 if snr > 15 else 0.2):
            take = self._in_body(take, playback=manner == "aloud" and air_snr > 10)
        if self._chance(0.2):
            name = self._pick({"wind": 5, "hiss": 1, "hum": 1, "rub": 1, "knocks": 1})
            noise = disturbances.IN_AIR[name](self.random, LENGTH)
            take = take.plus(noise, air_snr=min(air_snr, 10) + self.random.uniform(-15, 10))
        return self._with_faults(take, min(snr, 0), min(air_snr, 0)), manner

    def _voice(self, manner: str) -> Floats:
        if manner == "both":
            soft = self._murmur() * [log_uniform(self.random, 0.05, 0.7), 1]
            soft[:, 1] *= soft[:, 0].std() * log_uniform(self.random, 0.01, 0.3)
            switch = self._switch()[:, None]
            return switch * self._aloud() + (1 - switch) * soft
        voice = self._murmur() if manner == "murmur" else self._aloud()
        if self._chance(0.4):
            start = self.random.uniform(-2, 5)
            stop = max(start, 0) + self.random.uniform(0.5, 4)
            voice = voice * np.clip(np.maximum(start - _TIME, _TIME - stop) * 25, 0, 1)[:, None]
        return voice

    def _aloud(self) -> Floats:
        random = self.random
        source = self._pick(self.VOICES)
        if source == "pair":
            pair = excerpt(self.corpus.pairs, LENGTH, random, pace=0.3)
            tones = [shapes.ripple(random, 4) * shapes.band_pass(50, 2e4) for _ in pair.T]
            return unit(stereo(list(map(shapes.filtered, pair.T, tones))))
        made = {"synthetic": talker.speech, "song": talker.song, "chant": talker.chant}.get(source)
        return self._worn(made(random, LENGTH) if made else self._reader(pace=0.2))

    def _worn(self, speech: Floats) -> Floats:
        random = self.random
        return wearer.aloud(speech, wearer.SENSORS[random.choice(list(wearer.SENSORS))], random)

    def _murmur(self) -> Floats:
        random = self.random
        source = self._pick({"reader": 90, "synthetic": 5, "demo": 5})
        if source == "demo":
            murmur = synthetic.murmur(LENGTH / RATE, int(random.integers(1000, 1 << 31)))
            return unit(stereo([murmur, np.diff(murmur, prepend=0)]))
        speech = self._reader(pace=0.2) if source == "reader" else talker.speech(random, LENGTH)
        sensor = self._pick({"nam": 7, "throat": 1, "bone": 1, "in-ear": 1})
        return wearer.murmured(speech, wearer.SENSORS[sensor], random)

    def _with_floor(self, voice: Floats) -> Floats:
        """No real voice is recorded in silence. A faint floor is not worth a risk to remove."""
        floors = [disturbances.hiss(self.random, LENGTH) for _ in range(2)]
        floors[0] += 2 * self.random.random() ** 2 * disturbances.rumble(self.random, LENGTH)
        levels = 10 ** (self.random.uniform([18, 32], [55, 65]) / -20)
        return unit(voice) + unit(stereo(floors)) * levels

    def _ratios(self, manner: str) -> tuple[float, float]:
        """The SNR of the body channel, and that of the air channel, which is nearly always less."""
        uniform = self.random.uniform
        if manner in ("murmur", "silent"):
            snr = uniform(-12, 12) if self._chance(0.7) else uniform(12, 40)
            return snr, snr - uniform(8, 42)
        snr = uniform(-3, 22) if self._chance(0.62) else uniform(22, 55)
        return snr, snr - (uniform(6, 24) if self._chance(0.82) else uniform(-3, 6))

    def _surroundings(self, manner: str) -> Floats:
        random = self.random
        shares = {
            "ambience": 30,
            "babble": 20,
            "talker": 22,
            "walkers": 8,
            "machine": 14,
            "music": 6,
        }
        # One talker and no wearer cannot be told from a wearer, so it is never taught as noise.
        kind = self._pick(shares | ({"talker": 0, "walkers": 0} if manner == "silent" else {}))
        if kind == "ambience":
            sound = excerpt(self.corpus.ambiences, LENGTH, random, pace=0.4)
            sound = sound[:, random.permutation(2)]
            sound[:, 0] += random.random() ** 2 * (sound[:, 1] - sound[:, 0])
        elif kind == "walkers":
            sound = np.sum([self._walker() for _ in range(random.integers(1, 4))], axis=0)
        else:
            sound = convolve(self._source(kind), self._room())
        if self._chance(0.5):
            tone = shapes.ripple(random, 5) * shapes.HERTZ ** random.uniform(-0.4, 0.4)
            sound = stereo([shapes.filtered(channel, tone) for channel in sound.T])
        return surroundings.overheard(sound * self._course()[:, None], random)

    def _source(self, kind: str) -> Floats:
        random = self.random
        if kind == "babble":
            return np.sum([self._reader() for _ in range(int(log_uniform(random, 3, 24)))], axis=0)
        if kind == "talker":
            return talker.speech(random, LENGTH) if self._chance(0.1) else self._reader()
        if kind == "music":
            return disturbances.music(random, LENGTH)
        name = self._pick({"hiss": 5, "hum": 2, "rub": 2, "knocks": 1, "chewing": 1})
        return disturbances.IN_BODY[name](random, LENGTH)

    def _walker(self) -> Floats:
        places = self.corpus.rooms[0]
        first = self.random.integers(len(places) - 6)
        route = [response[:3000] for response in places[first : first + 6 : 2]]
        return moving_source(self._reader(), route, RATE // 3, seed=int(first))

    def _room(self) -> Floats:
        if self._chance(0.55):
            return surroundings.room(self.random)
        measured = self.corpus.rooms[self._chance(0.25)]
        return measured[self.random.integers(len(measured))][:, self.random.permutation(2)]

    def _course(self) -> Floats:
        """A noise's level over time: steady, starting or stopping, or swelling."""
        kind = self._pick({"steady": 65, "switch": 25, "swells": 10})
        if kind == "swells":
            return shapes.swells(self.random, LENGTH, (0.5, 4), (4, 25))
        low = 10 ** (self.random.uniform(8, 45) / -20) if kind == "switch" else 1
        return low + (1 - low) * self._switch()

    def _in_body(self, take: Take, playback: bool) -> Take:
        shares = {"rumble": 4, "hiss": 3, "hum": 4, "rub": 5, "steps": 4, "chewing": 1.5}
        shares |= {"knocks": 1.5, "music": 1, "playback": 1.5 * playback}
        for _ in range(1 + self._chance(0.2)):
            name = self._pick(shares)
            made = disturbances.IN_BODY.get(name)
            noise = made(self.random, LENGTH) if made else self._reader()
            course = self._course() if self._chance(0.5) else 1
            take = take.plus(
                noise * course, self.random.uniform(-15 if name == "rumble" else -4, 18)
            )
        return take

    def _with_faults(self, take: Take, snr: float, air_snr: float) -> Take:
        random = self.random
        hiss = random.standard_normal((2, LENGTH)).T
        take = take.plus(hiss, snr + random.uniform(35, 80), air_snr + random.uniform(35, 80))
        for channel, share in enumerate([0.12, 0.04]):
            if self._chance(share):
                limit = take.noisy[:, channel].std() * log_uniform(random, 0.7, 4)
                take = take.clipped(channel, limit)
        if self._chance(0.25):
            ppm = random.uniform(-500, 500) * self._chance(0.5)
            take = take.drifting(int(random.integers(-60, 90)), ppm)
        if self._chance(0.06):  # The air microphone is dead, for part of the time or all of it.
            works = self._switch() * self._chance(0.6)
            residue = take.noisy[:, 1].std() * log_uniform(random, 1e-6, 3e-2) * hiss[:, 1]
            both = stereo([np.ones(LENGTH), works])
            take = Take(take.noisy * both + stereo([0 * residue, residue]), take.voice * both)
        return take

    def _reader(self, pace: float = 0) -> Floats:
        return excerpt(self.corpus.speech, LENGTH, self.random, pace)

    def _switch(self) -> Floats:
        """From 0 to 1 or from 1 to 0, at some moment."""
        slope = self.random.choice([-1, 1]) * log_uniform(self.random, 5, 500)
        return np.asarray(np.clip((_TIME - self.random.uniform(0.7, 5.3)) * slope, 0, 1))

    def _chance(self, probability: float) -> bool:
        return bool(self.random.random() < probability)

    def _pick(self, shares: dict[str, float]) -> str:
        weights = np.array(list(shares.values()))
        return str(self.random.choice(list(shares), p=weights / weights.sum()))


class HardScene(Scene):
    """Wearers easily taken for noise: monotonous, steadily heard, or on a hissing sensor."""

    VOICES: ClassVar = {"reader": 40, "pair": 8, "song": 7, "chant": 45}

    def _worn(self, speech: Floats) -> Floats:
        pair = super()._worn(speech)
        if self._chance(0.6):  # A sensor that is fixed firmly is nearly as coherent as the room.
            pair[:, 0] *= self.random.uniform(0, 0.4)
            pair[:, 0] += unit(shapes.filtered(speech, wearer.SENSORS["bone"].gain(self.random)))
        return unit(pair)

    def _with_floor(self, voice: Floats) -> Floats:
        voice = super()._with_floor(voice)
        if self._chance(0.2):
            voice[:, 0] += log_uniform(self.random, 0.1, 0.4) * disturbances.hiss(
                self.random, LENGTH
            )
        return voice
