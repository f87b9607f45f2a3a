"""What happens to a worn device, simulated, so that a lost voice shows with no outside data."""

import warnings

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import convolve, snr
from sottovoce.io import audio
from sottovoce.simulation import surroundings, talker
from sottovoce.simulation.shapes import stereo
from sottovoce.simulation.take import Take
from tests import worn
from tests.worn import CHANGES, RATE, SENSORS, changing, crowd, disturbance, gain, kept, wearer

SEEDS = range(4)
TIME = np.arange(6 * RATE) / RATE


def denoised(take, **options):
    return sv.denoise(*take.noisy.T, RATE, **options)


def murmur_in_a_crowd(seed, seconds=6):
    return wearer(seed, seconds, murmur=True).plus(crowd(seed, seconds), 0, -30)


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("fault", ["none", "hissy", "clipped", "drifting"])
def test_a_clean_recording_comes_back(sensor, fault):
    for seed in SEEDS:
        take = wearer(seed, sensor=sensor)
        take = {
            "none": take,
            "hissy": take.plus(disturbance("hiss", seed), 12),
            "clipped": take.clipped(0, 1),
            "drifting": take.drifting(40, 340) if fault == "drifting" else take,
        }[fault]
        assert abs(kept(take.voice[:, 0], denoised(take))) < 1, seed


@pytest.mark.parametrize(
    ("name", "least"),
    [
        *[("rumble", 6), ("hum", 6), ("rub", 4), ("steps", 4)],
        *[("chewing", 4), ("knocks", 4), ("hiss", 3), ("music", 1)],
    ],
)
def test_noise_in_the_body_alone_is_lowered_and_the_voice_stays(name, least):
    gains = []
    for seed, sensor in enumerate(SENSORS):
        take = wearer(seed, sensor=sensor).plus(crowd(seed), 35, 25)
        take = take.plus(disturbance(name, seed), 5)
        speech = denoised(take)
        assert kept(take.voice[:, 0], speech) > -2, sensor
        gains.append(gain(take, speech))
    assert np.mean(gains) > least
    assert min(gains) > -1


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize(("talkers", "body", "air"), [(6, 5, -5), (1, 10, 0), (6, 15, 5)])
def test_a_voice_aloud_is_kept_and_the_room_is_lowered(sensor, talkers, body, air):
    takes = [wearer(s, sensor=sensor).plus(crowd(s, talkers=talkers), body, air) for s in SEEDS]
    outputs = list(map(denoised, takes))
    assert min(kept(take.voice[:, 0], out) for take, out in zip(takes, outputs, strict=True)) > -2
    assert np.mean(list(map(gain, takes, outputs))) > 3


def test_a_murmur_is_freed_of_a_crowd():
    assert min(gain(take, denoised(take)) for take in map(murmur_in_a_crowd, SEEDS)) > 7


@pytest.mark.parametrize("seed", SEEDS)
def test_a_murmur_that_the_air_microphone_hears_stays(seed):
    take = wearer(seed, murmur=True).plus(crowd(seed), 25, 15)
    assert snr(take.voice[:, 0], denoised(take)) > 20


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("change", CHANGES)
def test_no_part_of_a_changing_scene_is_made_worse(change, seed):
    take = changing(change, seed)
    speech = denoised(take)
    for half in TIME < 2.9, TIME > 3.1:
        before, after = ((x - take.voice[:, 0])[half].std() for x in (take.noisy[:, 0], speech))
        assert after < 1.12 * max(before, 0.1 * take.voice[half, 0].std())


@pytest.mark.parametrize("rise", [30, 40])
def test_noise_that_rises_after_a_quiet_start_is_cancelled_at_once(rise):
    level = np.where(TIME < 3, 10 ** (-rise / 20), 1)[:, None]
    take = wearer(0, murmur=True).plus(crowd(0) * level, 0, -30)
    assert gain(take, denoised(take), (TIME > 3) & (TIME < 5)) > 8


@pytest.mark.parametrize("seed", SEEDS)
def test_wind_is_not_added_and_the_other_noise_still_goes(seed):
    wind = disturbance("wind", seed)
    take = murmur_in_a_crowd(seed).plus(wind, air_snr=-36)
    speech = denoised(take)
    assert gain(take, speech) > 3
    assert abs(np.corrcoef(wind, speech)[0, 1]) < 0.05


def test_one_word_is_denoised():
    takes = [wearer(s, 0.8, sensor).plus(crowd(s, 0.8), 5, -5) for s, sensor in enumerate(SENSORS)]
    gains = [gain(take, denoised(take)) for take in takes]
    assert np.mean(gains) > 2
    assert min(gains) > -1


def test_a_clip_too_short_to_learn_from_is_said_to_pass_through():
    body, air = murmur_in_a_crowd(0).noisy[:3000].T
    with pytest.warns(sv.PassedThroughWarning, match=r"0\.00 to 0\.19 s\..*quarter of a second"):
        assert np.array_equal(sv.denoise(body, air, RATE), body)


@pytest.mark.parametrize("lost", [-4000, -16, -5, 7, 16, 300, 16000])
@pytest.mark.parametrize("at", [2.3, 5.1])
def test_samples_lost_from_one_channel_are_made_up_for(lost, at):
    take = murmur_in_a_crowd(1, 8)
    (body, air), voice, cut = take.noisy.T, take.voice[:, 0], round(at * RATE)
    if lost < 0:
        air = np.delete(air, np.s_[cut : cut - lost])
    else:
        body, voice = (np.delete(x, np.s_[cut : cut + lost]) for x in (body, voice))
    # Nothing can be cancelled where the air channel has no samples, or in the echo of those.
    whole = np.abs(np.arange(len(body)) - cut - max(-lost, 0) / 2) > 2000 + max(-lost, 0)
    expected = snr(take.voice[:, 0], denoised(take))
    assert snr(voice[whole], sv.denoise(body, air, RATE)[whole]) > expected - 3


@pytest.mark.parametrize(
    ("lag", "ppm"), [(0, 500), (0, -340), (32000, 0), (-32000, 0), (9000, -500)]
)
def test_offsets_and_drift_cost_under_1_db(lag, ppm):
    take = murmur_in_a_crowd(2, 10).plus(crowd(3, 10), 15, -15)
    heard = slice(max(-lag, 0) + RATE // 2, -max(lag, 0) - RATE // 2)
    both = Take(take.noisy[heard], take.voice[heard])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sv.PassedThroughWarning)
        moved = denoised(take.drifting(lag, ppm))
    assert gain(take, moved, heard) > gain(both, denoised(both)) - 1


def test_the_edge_that_a_late_air_channel_missed_is_no_burst_of_noise():
    steady = surroundings.overheard(stereo(2 * [disturbance("hiss", 0)]), worn.random(0, 9))
    take = wearer(0, murmur=True).plus(steady, 0, -30)
    assert gain(take, denoised(take.drifting(-6000)), slice(6000)) > 3


@pytest.mark.parametrize("mistake", ["file", "offset", "rate"])
def test_unrelated_channels_pass_through_with_a_warning(mistake):
    body, air = murmur_in_a_crowd(0, 10).noisy.T
    air = {
        "file": murmur_in_a_crowd(1, 10).noisy[:, 1],
        "offset": np.roll(air, 4 * RATE),
        "rate": audio.resample(air, 44100, 48000),
    }[mistake]
    with pytest.warns(sv.PassedThroughWarning, match=r"0\.00 to 10\.00 s\..*no sound in common"):
        assert np.array_equal(sv.denoise(body, air, RATE), body)


def test_a_dead_stretch_of_the_air_channel_is_named():
    body, air = murmur_in_a_crowd(0).noisy.T
    with pytest.warns(
        sv.PassedThroughWarning, match=r"from (1\.9|2\.0). to (3\.9|4\.0). s.*silent"
    ):
        sv.denoise(body, air * (np.abs(TIME - 3) > 1), RATE)


@pytest.mark.parametrize("seconds", [1.3, 20])
def test_a_line_up_tone_passes_and_the_rest_is_denoised(seconds):
    take = murmur_in_a_crowd(0)
    tone = 30 * np.sin(2 * np.pi * 1000 * np.arange(round(seconds * RATE)) / RATE)
    with pytest.warns(sv.PassedThroughWarning, match="line-up tone"):
        speech = sv.denoise(*np.r_[stereo([tone, tone]), take.noisy].T, RATE)
    assert snr(tone, speech[: len(tone)]) > 60
    assert gain(take, speech[len(tone) :]) > gain(take, denoised(take)) - 2


def test_a_reference_that_is_the_noise_itself_is_no_copy(rng):
    voice, noise = wearer(0, murmur=True).voice[:, 0] * (TIME > 2), rng.normal(size=len(TIME))
    assert snr(voice, sv.denoise(voice + 0.5 * noise, noise, RATE)) > 20


def test_the_users_word_removes_a_loudspeakers_voice():
    played = talker.speech(worn.random(0, 5), 6 * RATE)
    echo = convolve(played, surroundings.room(worn.random(0, 6))[:, 0])
    assert sv.denoise(echo, played, RATE, voice_in_air=False).std() < 0.05 * echo.std()


def test_earpiece_playback_goes_when_its_signal_is_a_second_reference():
    played = talker.speech(worn.random(0, 5), 6 * RATE)
    take = wearer(0, sensor="in-ear").plus(crowd(0), 25, 15).plus(np.roll(played, 30), 0)
    references = stereo([take.noisy[:, 1], played])
    assert (
        gain(take, sv.denoise(take.noisy[:, 0], references, RATE, voice_in_air=[True, False])) > 10
    )


def test_a_second_air_microphone_cancels_a_second_source():
    gains = []
    for seed in SEEDS:
        generator, take = worn.random(seed, 7), wearer(seed, 8, murmur=True)
        noise = 0
        for source in crowd(seed, 8)[:, 1], crowd(seed + 10, 8)[:, 1]:
            paths = generator.normal(size=(40, 3)) * np.exp(-np.arange(40) / 6)[:, None]
            noise = noise + convolve(source, paths)
        take = take.plus(noise[:, :2], 0, -30)
        both = stereo([take.noisy[:, 1], noise[:, 2]])
        gains.append(
            [gain(take, sv.denoise(take.noisy[:, 0], air, RATE)) for air in (both, both[:, 0])]
        )
    assert np.subtract(*np.mean(gains, axis=0)) > 4


@pytest.mark.parametrize("murmur", [False, True])
def test_voice_activity_follows_the_wearer_and_not_the_room(murmur):
    for seed in SEEDS:
        voice = wearer(seed, murmur=murmur).voice * (np.abs(TIME - 3) > 1)[:, None]
        take = Take.of(voice).plus(crowd(seed), 10, -15 if murmur else -5)
        speaking = sv.voice_activity(*take.noisy.T, RATE)
        loud = np.convolve(take.voice[:, 0] ** 2, np.ones(512) / 512, "same") > 0.5
        assert speaking.shape == TIME.shape
        assert 0 <= speaking.min() <= speaking.max() <= 1
        assert speaking[loud].mean() > 0.8
        assert speaking[np.abs(TIME - 3) < 0.8].mean() < 0.25
