"""Whisper's word error rate on the air channel, when the noise is other people talking."""

import numpy as np

import sottovoce as sv
from bench.peers import denoisers
from bench.quality import material, pages
from bench.quality.experiments.whisper import passage, transcribe
from bench.quality.material import RATE, TALKERS
from bench.quality.places import WORK
from sottovoce.evaluation import convolve, through_body
from sottovoce.simulation import wearer
from sottovoce.simulation.mixing import stretch_of
from sottovoce.simulation.take import Take

METHODS = {
    "The air channel": lambda body, air, rate: air,
    "RNNoise": lambda body, air, rate: denoisers.rnnoise(air, body, rate),
    "`enhance`": sv.enhance,
    "`Enhancer`": lambda body, air, rate: sv.Enhancer(rate).whole(body, air),
}
CONDITIONS = {"Babble at -5 dB": -5, "One talker at 0 dB": 0}


def take(number, speech, air_snr):
    random = np.random.default_rng([99, number])
    others = tuple(name for name in TALKERS if name != TALKERS[number])
    noise = material.loudspeaker("room_a", 40, others)
    if air_snr == 0:
        noise = convolve(material.talker(others[number % 3]), material.response("room_a", 30))
    noise = through_body(stretch_of(noise, len(speech), random), RATE, seed=number)
    sensor = list(wearer.SENSORS.values())[number]
    return Take.of(wearer.aloud(speech, sensor, random)).plus(noise, air_snr + 15, air_snr)


def run():
    from jiwer import wer

    (WORK / "whisper").mkdir(parents=True, exist_ok=True)
    originals = [passage(talker) for talker in TALKERS]
    truth, rows = transcribe(originals), {name: [] for name in METHODS}
    for air_snr in CONDITIONS.values():
        takes = [take(number, speech, air_snr) for number, speech in enumerate(originals)]
        for name, method in METHODS.items():
            outputs = [method(*one.noisy.T, RATE) for one in takes]
            rows[name].append(100 * wer(truth, transcribe(outputs)))
    table = [[name, *rates] for name, rates in rows.items()]
    return {"whisper-enhance": pages.table(["Errors (%)", *CONDITIONS], table)}
