"""Echoes, movement, faults and more talkers than microphones, on real speech."""

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import sdr, snr
from sottovoce.io import audio

RATE = 16_000


@pytest.fixture(scope="module")
def pair(rooms):
    """Two talkers in a room, and the score of `separate` on them."""
    mixture, images = rooms.seated(
        "room_a", [rooms.speech(n, 8) for n in ("bdl", "1998")], (-40, 35)
    )
    return mixture, images, sv.separate(mixture, RATE)


@pytest.mark.parametrize(
    ("talkers", "options", "least"),
    [
        (2, {"dereverberate": True}, 18.5),
        (3, {}, 9.0),
        pytest.param(4, {}, 5.0, marks=pytest.mark.slow),
    ],
)
def test_live_recordings(rooms, talkers, options, least):
    mixture, dry = rooms.live(talkers)
    assert sdr(dry, sv.separate(mixture, RATE, sources=talkers, **options)) > least


@pytest.mark.parametrize(("channels", "gain"), [(0, 1), (slice(None), 4)])
def test_dereverberating_one_talker(rooms, channels, gain):
    voice = rooms.speech("slt", 6)
    wet = rooms.seated("room_a", [voice], [30])[0][:, channels]
    dry = sv.dereverberate(wet, RATE)
    assert (dry.shape, dry.dtype) == (wet.shape, wet.dtype)
    before, after = (sdr(voice, signal.reshape(len(voice), -1)[:, 0]) for signal in (wet, dry))
    assert after > before + gain


@pytest.mark.parametrize("sources", [None, 1])
def test_a_lone_talker_comes_out_whole_in_the_first_output(rooms, recwarn, sources):
    mixture, images = rooms.seated("room_a", [rooms.speech("1998", 6)], [-25])
    assert snr(images[:, 0], sv.separate(mixture, RATE, sources=sources)[:, 0]) > 25
    assert ["Only one talker" in str(w.message) for w in recwarn] == [True] * (sources is None)


@pytest.mark.parametrize("fault", ["silent", "hiss", "knock", "thud"])
def test_a_fault_in_one_microphone_spoils_nothing_else(pair, rng, fault):
    mixture, images, outputs = pair
    faulty, decay = mixture.copy(), np.exp(-np.arange(RATE) / 500)
    second = faulty[3 * RATE : 4 * RATE, 1]
    second[:] = {
        "silent": 0,
        "hiss": 0.01 * rng.normal(size=RATE),
        "knock": second + 30 * mixture.std() * decay * rng.normal(size=RATE),
        "thud": second + 30 * mixture.std() * decay * np.sin(0.03 * np.arange(RATE)),
    }[fault]
    rest = (abs(np.arange(len(mixture)) / RATE - 3.5) > 1)[:, None]
    assert (
        sdr(images * rest, sv.separate(faulty, RATE) * rest)
        > sdr(images * rest, outputs * rest) - 1.5
    )


@pytest.mark.parametrize("sources", [2, 3])
@pytest.mark.parametrize("side", ["noise", "echo"])
def test_nearly_mono_is_refused(pair, rng, side, sources):
    mono = pair[0][: 4 * RATE, 0]
    extra = np.roll(mono, 300) * 3 if side == "echo" else mono.std() * rng.normal(size=len(mono))
    with pytest.raises(ValueError, match="nearly mono"):
        sv.separate(np.column_stack([mono + 0.01 * extra, 0.9 * mono]), RATE, sources=sources)


def test_talkers_who_are_panned_only_a_little_are_not_taken_for_mono(rooms):
    voices = np.column_stack([rooms.speech(name, 4) for name in ("bdl", "slt")])
    assert sdr(voices, sv.separate(voices @ [[1, 0.9], [0.9, 1]], RATE)) > 20


@pytest.mark.slow
def test_a_talker_who_drifts_is_followed(rooms):
    """Five degrees are 13 cm in this room."""
    voices = [rooms.speech(name, 30) for name in ("1688", "slt")]
    mixture, images = rooms.walking("room_a", voices, [-40, -35], 35)
    fixed = sdr(images, sv.separate_spectra(mixture, RATE).signals())
    assert sdr(images, sv.separate(mixture, RATE)) > fixed + 3


@pytest.mark.slow
def test_a_talker_who_walks_keeps_their_output(rooms):
    voices = [rooms.speech(name, 24) for name in ("1998", "bdl")]
    mixture, images = rooms.walking("kemar", voices, range(-50, -19, 5), 35)
    outputs = sv.separate(mixture, RATE)
    outputs = outputs[:, np.argmax(images.T @ outputs, axis=1)]
    for wanted, found in zip(np.split(images, 6), np.split(outputs, 6), strict=True):
        assert min(snr(wanted[:, k], found[:, k]) for k in (0, 1)) > 10


@pytest.mark.slow
def test_three_seconds_of_a_talker_in_four_minutes_are_found(rooms):
    brief = np.pad(rooms.speech("slt", 3, 4), (101 * RATE, 136 * RATE))
    mixture, images = rooms.seated(
        "room_a", [np.tile(rooms.speech("bdl", 80), 3), brief], (-30, 40)
    )
    outputs, spoken = sv.separate(mixture, RATE), slice(101 * RATE, 104 * RATE)
    assert snr(images[spoken, 1], outputs[spoken, 1]) > 8
    assert snr(images[:, 0], outputs[:, 0]) > 20


@pytest.mark.parametrize(("seconds", "ppm"), [(0.01, 0), (-2, 0), (0, 20), (1.3, -500)])
def test_microphones_on_clocks_of_their_own(pair, seconds, ppm):
    """It is scored where both microphones were recording."""
    mixture, images, _ = pair
    other = np.pad(audio.resample(mixture[:, 1], 1, 1 + ppm * 1e-6), 3 * RATE)
    other = other[round((3 - seconds) * RATE) :][: len(mixture)]
    found = sv.separate(np.column_stack([mixture[:, 0], other]), RATE)
    both = slice(round((max(-seconds, 0) + 0.2) * RATE), -round((max(seconds, 0) + 0.2) * RATE))
    assert sdr(images[both], found[both]) > sdr(images[both], sv.separate(mixture[both], RATE)) - 2


def test_talkers_who_take_turns_are_not_taken_for_a_drift(rooms):
    first = np.arange(10 * RATE) < 5 * RATE
    voices = [rooms.speech("bdl", 10) * first, rooms.speech("slt", 10) * ~first]
    mixture, images = rooms.seated("kemar", voices, (-10, 15))
    assert sdr(images, sv.separate(mixture, RATE)) > 25


def test_a_file_for_each_microphone(pair, cli):
    mixture, images, outputs = pair
    left, right = mixture.T / (2 * abs(mixture).max())
    audio.write("left.wav", left, RATE)
    audio.write("right.flac", audio.resample(np.pad(right, RATE), RATE, 44_104), 44_100)
    cli("separate", "left.wav", "right.flac", "-o", "talkers.wav")
    talkers, rate = audio.read("talkers.wav")
    assert (talkers.shape, rate) == (images.shape, RATE)
    assert sdr(images, talkers) > sdr(images, outputs) - 2
