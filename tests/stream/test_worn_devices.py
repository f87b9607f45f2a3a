"""What happens to a worn device, simulated, so that a lost voice shows with no outside data."""

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.denoising.stream import PRESETS
from sottovoce.evaluation import snr
from sottovoce.simulation.shapes import stereo
from sottovoce.simulation.take import Take
from tests.worn import CHANGES, RATE, SENSORS, changing, crowd, disturbance, gain, kept, wearer

SEEDS = range(4)
TIME = np.arange(6 * RATE) / RATE


def streamed(take, **options):
    return sv.Denoiser(RATE, **options).whole(*take.noisy.T)


def murmur_in_a_crowd(seed):
    return wearer(seed, murmur=True).plus(crowd(seed), 0, -30)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("fault", ["none", "hissy", "clipped", "drifting"])
def test_a_clean_recording_comes_back(fault, preset):
    for seed, sensor in enumerate(SENSORS):
        take = wearer(seed, sensor=sensor)
        take = {
            "none": take,
            "hissy": take.plus(disturbance("hiss", seed), 12),
            "clipped": take.clipped(0, 1),
            "drifting": take.drifting(40, 340),
        }[fault]
        assert abs(kept(take.voice[:, 0], streamed(take, preset=preset))) < 1, sensor


@pytest.mark.parametrize("name", ["rumble", "hum", "rub", "steps", "chewing"])
def test_noise_in_the_body_alone_is_lowered_and_the_voice_stays(name):
    gains = []
    for seed, sensor in enumerate(SENSORS):
        take = wearer(seed, sensor=sensor).plus(crowd(seed), 35, 25)
        take = take.plus(disturbance(name, seed), 5)
        speech = streamed(take)
        assert kept(take.voice[:, 0], speech) > -2, sensor
        gains.append(gain(take, speech))
    assert np.mean(gains) > 3
    assert min(gains) > -1


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("talkers", "body", "air"), [(6, 5, -5), (1, 10, 0), (6, 15, 5)])
def test_a_voice_aloud_is_kept_and_the_room_is_lowered(talkers, body, air, preset):
    gains = []
    for seed, sensor in enumerate(SENSORS):
        take = wearer(seed, sensor=sensor).plus(crowd(seed, talkers=talkers), body, air)
        speech = streamed(take, preset=preset)
        assert kept(take.voice[:, 0], speech) > -2, sensor
        gains.append(gain(take, speech))
    assert np.mean(gains) > 2


@pytest.mark.parametrize("seed", SEEDS)
def test_a_murmur_that_the_air_microphone_hears_stays(seed):
    take = wearer(seed, murmur=True).plus(crowd(seed), 25, 15)
    assert snr(take.voice[:, 0], streamed(take)) > 20


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("change", CHANGES)
def test_no_part_of_a_changing_scene_is_made_worse(change, seed):
    take = changing(change, seed)
    speech = streamed(take)
    for half in TIME < 2.9, TIME > 3.1:
        voice, before = take.voice[half, 0], take.noisy[half, 0]
        assert not voice.any() or snr(voice, speech[half]) > min(snr(voice, before), 20) - 1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rise", [30, 40])
def test_noise_that_rises_after_a_quiet_start_is_cancelled_within_two_seconds(rise, seed):
    voice, noise = wearer(seed, murmur=True), crowd(seed)
    quiet = voice.plus(crowd(seed + 1), rise, rise - 30)
    loud, later = voice.plus(noise, 0, -30), TIME > 2
    stream = sv.Denoiser(RATE)
    speech = stream.whole(*np.r_[quiet.noisy, quiet.noisy, loud.noisy].T)[-len(TIME) :]
    assert gain(loud, speech, later) > max(gain(loud, streamed(loud), later) - 3, 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_wind_is_not_added_and_the_other_noise_still_goes(seed):
    wind = disturbance("wind", seed)
    take = murmur_in_a_crowd(seed).plus(wind, air_snr=-36)
    speech = streamed(take)
    assert gain(take, speech) > 3
    assert abs(np.corrcoef(wind, speech)[0, 1]) < 0.05


def test_one_word_is_denoised():
    takes = [wearer(s, 0.8, sensor).plus(crowd(s, 0.8), 5, -5) for s, sensor in enumerate(SENSORS)]
    gains = [gain(take, streamed(take)) for take in takes]
    assert np.mean(gains) > 1
    assert min(gains) > -1


@pytest.mark.parametrize("milliseconds", [-5, 1, 3, 5])
def test_a_lag_of_the_air_channel_costs_under_3_db(milliseconds):
    costs = []
    for take in map(murmur_in_a_crowd, SEEDS):
        aligned, lagging = streamed(take), streamed(take.drifting(milliseconds * RATE // 1000))
        costs.append(gain(take, aligned) - gain(take, lagging))
        assert gain(take, lagging, TIME > 2) > gain(take, aligned, TIME > 2) - 3
    assert np.mean(costs) < 3


@pytest.mark.parametrize("lost", [-16, 16])
def test_it_realigns_within_two_seconds_when_samples_are_lost(lost):
    take, later = murmur_in_a_crowd(1), TIME > 4
    noisy = np.where((TIME < 2)[:, None], take.noisy, take.drifting(lost).noisy)
    expected = gain(take, streamed(take), later)
    assert gain(take, streamed(Take(noisy, take.voice)), later) > expected - 3


@pytest.mark.parametrize("murmur", [False, True])
def test_an_unrelated_air_channel_takes_no_voice(murmur):
    for seed in SEEDS:
        take = wearer(seed, murmur=murmur).plus(crowd(seed), 10, -10)
        speech = sv.Denoiser(RATE).whole(take.noisy[:, 0], crowd(seed + 10)[:, 1])
        assert kept(take.voice[:, 0], speech) > -2
        assert gain(take, speech) > -1


def test_a_dead_air_channel_is_named():
    body, air = murmur_in_a_crowd(0).noisy.T
    with pytest.warns(sv.PassedThroughWarning, match="air channel is silent"):
        sv.Denoiser(RATE).process(body, air * (TIME < 2))


def test_a_line_up_tone_passes_and_the_rest_is_denoised():
    take = murmur_in_a_crowd(0)
    tone = 30 * np.sin(2 * np.pi * 997 * TIME[:20_800])
    with pytest.warns(sv.PassedThroughWarning, match="line-up tone"):
        sv.Denoiser(RATE).process(tone, tone / 2)
    speech = sv.Denoiser(RATE).whole(*np.r_[stereo([tone, tone / 2]), take.noisy].T)
    assert snr(tone[:-256], speech[: len(tone) - 256]) > 60
    assert gain(take, speech[len(tone) :]) > gain(take, streamed(take)) - 2


@pytest.mark.parametrize("murmur", [False, True])
def test_the_meters_follow_the_wearer_and_not_the_room(murmur):
    for seed in SEEDS:
        voice = wearer(seed, murmur=murmur).voice * (np.abs(TIME - 3) > 1)[:, None]
        take = Take.of(voice).plus(crowd(seed), 10, -15 if murmur else -5)
        stream, readings = sv.Denoiser(RATE), []
        for block in np.split(take.noisy, len(TIME) // 256):
            stream.process(*block.T)
            readings.append((stream.voice, stream.attenuation))
        speaking, lowered = np.transpose(readings)
        loud, pause = take.voice[:, 0].reshape(-1, 256).var(1) > 1, np.abs(TIME[::256] - 3.3) < 0.6
        assert 0 <= speaking.min() <= speaking.max() <= 1
        assert speaking[loud].mean() > 0.8
        assert speaking[pause].mean() < 0.3
        assert lowered[loud].mean() < 3 < 8 < lowered[pause].mean()
