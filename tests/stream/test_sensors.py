"""More references, an earpiece's signal, accelerometers, and a known delay."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sottovoce as sv
from sottovoce.evaluation import convolve, snr
from sottovoce.io import audio
from sottovoce.simulation import surroundings, talker
from sottovoce.simulation.shapes import stereo
from tests import worn
from tests.worn import RATE, crowd, gain, kept, wearer

SEEDS = range(4)
DIRECTIONS = [(1, 0, 0), (0, 0, 1), (0.6, -0.8, 0), (0.8, -0.6)]


def test_a_second_air_microphone_cancels_a_second_source():
    gains = []
    for seed in SEEDS:
        generator, noise = worn.random(seed, 7), 0
        for source in crowd(seed)[:, 1], crowd(seed + 10)[:, 1]:
            paths = generator.normal(size=(40, 3)) * np.exp(-np.arange(40) / 6)[:, None]
            noise = noise + convolve(source, paths)
        take = wearer(seed, murmur=True).plus(noise[:, :2], 0, -30)
        both = stereo([take.noisy[:, 1], noise[:, 2]])
        outputs = [sv.Denoiser(RATE).whole(take.noisy[:, 0], air) for air in (both, both[:, 0])]
        gains.append([gain(take, out) for out in outputs])
    assert np.subtract(*np.mean(gains, axis=0)) > 2


def test_references_that_are_dead_or_the_same_do_no_harm():
    take = wearer(0, murmur=True).plus(crowd(0), 0, -30)
    body, air = take.noisy.T
    four = sv.Denoiser(RATE).whole(body, np.c_[air, 0 * air, 1e3 * air, body])
    assert gain(take, four) > gain(take, sv.Denoiser(RATE).whole(body, air)) - 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_users_word_removes_a_loudspeakers_voice_and_keeps_the_wearers(seed):
    played = talker.speech(worn.random(seed, 5), 6 * RATE)
    echo = convolve(played, surroundings.room(worn.random(seed, 6))[:, 0])
    alone = sv.Denoiser(RATE, voice_in_air=False).whole(echo, played)
    assert alone[3 * RATE :].std() < 0.2 * echo[3 * RATE :].std()
    take = wearer(seed).plus(echo, 0)
    assert gain(take, sv.Denoiser(RATE, voice_in_air=False).whole(take.noisy[:, 0], played)) > 6


def test_a_real_loudspeakers_echo_goes_on_the_users_word(shared):
    pair, rate = audio.read(shared / "data/sensors/echo/far-end.flac")
    left = sv.Denoiser(rate, voice_in_air=False).whole(*pair.T)
    assert 20 * np.log10(pair[3 * rate :, 0].std() / left[3 * rate :].std()) > 14


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_earpiece_playback_goes_when_its_signal_is_a_reference(order):
    played = talker.speech(worn.random(0, 5), 6 * RATE) * (np.arange(6 * RATE) > RATE)
    take = wearer(0, sensor="in-ear").plus(crowd(0), 25, 15).plus(np.roll(played, 30), 0)
    stream = sv.Denoiser(RATE, voice_in_air=np.array([True, False])[order])
    speech = stream.whole(take.noisy[:, 0], stereo([take.noisy[:, 1], played])[:, order])
    assert gain(take, speech, slice(3 * RATE, None)) > 10


@pytest.mark.parametrize("delay", [-0.3, 0.02, 0.3])
def test_a_known_delay_is_made_up_for(delay):
    take = wearer(1, murmur=True).plus(crowd(1), 0, -30)
    stream = sv.Denoiser(RATE, air_delay=delay)
    assert stream.latency == round((0.016 + max(delay, 0)) * RATE)
    speech, inside = (
        stream.whole(*take.drifting(round(delay * RATE)).noisy.T),
        slice(2 * RATE, -RATE),
    )
    assert (
        gain(take, speech, inside) > gain(take, sv.Denoiser(RATE).whole(*take.noisy.T), inside) - 1
    )


@pytest.mark.parametrize(("rate", "body_rate"), [(16_000, 1000), (16_000, 3200), (44_100, 1600)])
def test_a_slow_body_sensor_is_interpolated_at_the_stated_latency(rng, rate, body_rate):
    def tones(at):
        time = np.arange(at) / at
        return 100 + sum(np.sin(2 * np.pi * f * body_rate * time) for f in (0.03, 0.21, 0.33))

    stream = sv.Denoiser(rate, body_rate=body_rate, max_attenuation=0)
    out = stream.whole(tones(body_rate), rng.normal(size=rate))
    assert stream.latency / rate < 0.016 + 6 / body_rate
    assert snr(tones(rate)[500:-500] - 100, out[500:-500] - 100) > 40


def accelerometer(seed, direction, body_rate=1600):
    """Axes with gravity and their own hiss, the air channel, and the take along the voice."""
    take = wearer(seed, sensor="vibration").plus(crowd(seed), 8, -3)
    along = audio.resample(take.noisy[:, 0], RATE, body_rate)
    hiss = 0.05 * worn.random(seed, 8).normal(size=(len(along), len(direction)))
    voice = audio.resample(take.voice[:, 0], RATE, body_rate)
    return (
        np.outer(along, direction) + hiss + [40, -9, 3][: len(direction)],
        take.noisy[:, 1],
        voice,
    )


@pytest.mark.parametrize(("seed", "direction"), list(enumerate(DIRECTIONS)))
def test_the_voice_is_found_along_any_direction_of_an_accelerometer(seed, direction):
    axes, air, voice = accelerometer(seed, direction)
    speech = sv.Denoiser(RATE, axes=len(direction), body_rate=1600).whole(axes, air)
    speech, voice = audio.resample(speech, RATE, 1600)[3200:], voice[3200:]
    speech *= np.sign(speech @ voice)
    assert abs(kept(voice, speech)) < 2
    assert snr(voice, speech) > 9


def test_any_blocks_and_a_pickle_give_the_same_samples_with_every_sensor(rng):
    axes, air, _ = accelerometer(0, DIRECTIONS[2], 3150)
    air = stereo([air, air[::-1]])[:20_000]
    options = {"axes": 3, "body_rate": 3150, "air_delay": 0.01, "voice_in_air": [True, False]}
    stream = sv.Denoiser(RATE, **options)
    whole = sv.Denoiser(RATE, **options).process(axes[: stream.body_frames(len(air))], air)
    pieces = []
    for block in np.split(air, np.sort(np.r_[rng.integers(len(air), size=40), 0, 900:930])):
        body, axes = np.split(axes, [stream.body_frames(len(block))])
        pieces.append(stream.process(body, block))
        stream = pickle.loads(pickle.dumps(stream))
    assert_array_equal(np.concatenate(pieces), whole)


def test_a_state_belongs_to_its_sensors():
    state = sv.Denoiser(RATE, references=2).save_state()
    sv.Denoiser(RATE, references=2).restore_state(state)
    with pytest.raises(ValueError, match="set of sensors"):
        sv.Denoiser(RATE).restore_state(state)


@pytest.mark.parametrize(
    ("options", "shapes", "message"),
    [
        ({"axes": 4}, (9, 9), "axes is 4"),
        ({"axes": 3}, (9, 9), "axes is 3"),
        ({"body_rate": 999}, (9, 9), "1,000 and 16,000"),
        ({"body_rate": 1600}, (160, 160), "asks for 16"),
        ({"air_delay": 80}, (9, 9), "seconds"),
        ({"voice_in_air": "no"}, (9, 9), "True or False"),
        ({"voice_in_air": [True], "references": 2}, (9, 9), "each"),
        ({"references": 2}, (9, 9), "references is 2"),
        ({}, (9, (9, 5)), "references is 5"),
    ],
)
def test_bad_sensors_are_named(options, shapes, message):
    with pytest.raises(ValueError, match=message):
        sv.Denoiser(RATE, **options).process(*map(np.ones, shapes))


@pytest.mark.parametrize("method", ["auto", "stream"])
def test_a_whole_recording_of_an_accelerometer(cli, method):
    axes, air, voice = accelerometer(2, DIRECTIONS[2])
    speech = sv.denoise(axes, air, 1600, method=method, air_rate=RATE, axes=3)
    assert snr(voice, speech * np.sign(speech @ voice)) > 9
    audio.write("axes.wav", axes / 100, 1600, "FLOAT")
    audio.write("air.wav", air / 100, RATE, "FLOAT")
    cli("denoise", "axes.wav", "--air", "air.wav", "--axes", 3, "--method", method, "-o", "out.wav")
    written, rate = audio.read("out.wav")
    assert rate == 1600
    assert snr(speech, 100 * written) > 20


def test_a_preset_and_a_delay_are_previewed_on_a_file(cli):
    noisy = wearer(0, murmur=True).plus(crowd(0), 0, -30).drifting(320).noisy / 1000
    audio.write("noisy.wav", noisy, RATE, "FLOAT")
    cli("denoise", "noisy.wav", "--preset", "small", "--air-delay", 20, "-o", "out.wav")
    expected = sv.Denoiser(RATE, preset="small", air_delay=0.02).whole(*noisy.T)
    assert snr(expected, audio.read("out.wav")[0]) > 60
    with pytest.raises(ValueError, match="for the method stream"):
        sv.denoise(*noisy.T, RATE, preset="small")
