"""Speech, noises and rooms at 16 kHz, from which the experiments mix their scenes."""

from functools import cache

import numpy as np

from bench.quality.places import DATA, WORK
from sottovoce import evaluation as ev
from sottovoce.evaluation.corpus import Recipe, write_corpus
from sottovoce.io import audio
from sottovoce.io.audio import read_at
from sottovoce.simulation.mixing import stretch_of

RATE = 16000
TALKERS = ("bdl", "slt", "1688", "1998")
NOISE_SECONDS = 32
SENSOR_SNR = 45


def read(path):
    return read_at(DATA / path, RATE).astype(np.float64)


def recordings(folder):
    return {path.stem: read(path) for path in audio.find([DATA / folder])}


@cache
def talker(name):
    """A talker's files in name order, end to end, at unit power."""
    speech = np.concatenate(list(recordings(f"talkers/{name}").values()))
    return speech / speech.std()


def response(room, azimuth):
    return read(f"rooms/{room}/az{azimuth % 360:03}.flac")


def babble(voices, talkers=TALKERS, seed=0):
    random = np.random.default_rng(seed)
    streams = (talker(talkers[voice % len(talkers)]) for voice in range(voices))
    return sum(np.roll(s, random.integers(len(s)))[: NOISE_SECONDS * RATE] for s in streams)


@cache
def loudspeaker(room, azimuth, talkers=TALKERS):
    """Twenty voices from one place."""
    return ev.convolve(babble(20, talkers), response(room, azimuth))


def moving(signal, room, azimuth, seed=0):
    way = [response(room, angle) for angle in range(azimuth - 45, azimuth + 46, 5)]
    return ev.moving_source(signal, way, RATE, seed=seed)


@cache
def crowd():
    """Four talkers who walk through a room."""
    places = zip(TALKERS, (-45, -15, 15, 45), strict=True)
    return sum(
        moving(babble(1, [name], seed), "room_a", azimuth, seed)
        for seed, (name, azimuth) in enumerate(places)
    )


@cache
def field(name):
    return read(f"noise/{name}.flac")


def noisy_scene(condition, sentence, speech, noise, snr, leak, seed, training=""):
    """Speech in noise that enters the body microphone by a random path.

    `leak` is the air channel's SNR less the body channel's.
    """

    def make():
        stretch = stretch_of(noise, len(speech), np.random.default_rng(seed))
        heard = ev.through_body(stretch, RATE, seed=seed)
        return ev.mix(
            speech, heard, snr, air_snr=snr + leak, sensor_snr=SENSOR_SNR, seed=seed
        ), RATE

    columns = {"condition": condition, "sentence": sentence, "training": str(training)}
    return Recipe(f"{condition} {sentence}", make, columns)


def written(name, recipes):
    """The scenes on disk. They come out the same each time, so results on them can be reused."""
    corpus = write_corpus(recipes, WORK / name / "scenes", {}, force=True)
    if corpus.failures:
        raise RuntimeError(corpus.failures)
    return corpus.scenes
