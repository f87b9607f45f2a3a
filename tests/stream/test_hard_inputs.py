import numpy as np
import pytest

import sottovoce as sv
from sottovoce.denoising.stream import PRESETS, stream
from sottovoce.evaluation import snr, synthetic, through_body

RATE = 16_000
FAULT = slice(2 * RATE, 3 * RATE)
LATER = slice(6 * RATE, None)


@pytest.mark.parametrize("body_gain", [1e-6, 1, 1e6])
@pytest.mark.parametrize("air_gain", [1e-6, -1, 1e6])
def test_the_channels_gains_do_not_matter(scene, body_gain, air_gain):
    body, air, _ = scene
    scaled = stream(body * body_gain, air * air_gain, RATE) / body_gain
    assert snr(stream(body, air, RATE), scaled) > 60


@pytest.mark.parametrize("gain", [1e-4, 1e6, 1e12])
def test_a_channel_may_jump_to_another_level(scene, gain):
    body, air, clean = scene
    jump = np.where(np.arange(len(body)) < RATE, 1, gain).astype(np.float32)
    assert snr(clean[LATER], stream(body, air * jump, RATE)[LATER]) > 10
    assert snr(clean[LATER], stream(body * jump, air, RATE)[LATER] / gain) > 10


def test_silence_stays_silent():
    assert not stream(np.zeros(RATE), np.zeros(RATE), RATE).any()


def test_an_offset_passes_through_and_harms_nothing(scene):
    body, air, clean = scene
    expected = snr(clean, stream(body, air, RATE))
    assert snr(clean, stream(body + 0.5, air - 3, RATE) - 0.5) > expected - 0.5


def with_strays(value):
    return lambda samples: np.where(np.arange(len(samples)) % 3001 == 5, value, samples)


FAULTS = {
    "silence": lambda samples: 0 * samples,
    "faint": lambda samples: 1e-4 * samples[::-1],
    "stuck": lambda samples: 0 * samples + 1,
    "clipping": lambda samples: (30 * samples).clip(-1, 1),
    "missing": lambda samples: np.nan * samples,
    "stray NaN": with_strays(np.nan),
    "stray infinity": with_strays(np.inf),
    "stray 1e4": with_strays(1e4),
    "stray 1e25": with_strays(1e25),
}


@pytest.mark.parametrize("channels", [[0], [1], [0, 1]], ids=["body", "air", "both"])
@pytest.mark.parametrize("fault", FAULTS)
def test_it_recovers_from_a_fault(scene, fault, channels):
    body, air, clean = damaged = scene.copy()
    expected = snr(clean[LATER], stream(body, air, RATE)[LATER])
    for channel in channels:
        damaged[channel, FAULT] = FAULTS[fault](damaged[channel, FAULT])
    out = stream(body, air, RATE)
    assert np.isfinite(out).all()
    assert snr(clean[LATER], out[LATER]) > expected - 3
    if 0 not in channels:
        assert abs(out).max() < 2 * abs(body).max()


def test_a_dead_air_channel_passes_the_body_channel(scene):
    body, air, _ = scene
    assert snr(body, stream(body, 0 * air, RATE)) >= 100
    dying = np.r_[air[: 4 * RATE], 0 * air[4 * RATE :]]
    assert snr(body[5 * RATE :], stream(body, dying, RATE)[5 * RATE :]) >= 100


@pytest.mark.parametrize("preset", PRESETS)
def test_an_air_channel_that_only_hisses_leaves_the_speech(scene, rng, preset):
    clean = scene[2]
    assert (
        snr(clean, stream(clean, 1e-5 * rng.standard_normal(len(clean)), RATE, None, preset)) > 25
    )


def test_identical_channels_pass_through_with_a_warning(scene):
    with pytest.warns(RuntimeWarning, match="identical"):
        assert snr(scene[0], stream(scene[0], scene[0], RATE)) >= 100


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("gain", [0.5, 1, 2])
def test_two_seconds_after_the_path_changes_it_is_within_two_decibels(rng, preset, gain):
    clean, source = synthetic.murmur(9, seed=2), rng.standard_normal(9 * RATE)
    (old, air), (new, _) = (through_body(source, RATE, seed=seed).T for seed in (3, 4))
    old, new = old / old.std(), gain * new / new.std()
    changed = np.r_[old[: 5 * RATE], new[5 * RATE :]]
    after = slice(7 * RATE, 8 * RATE)
    steady, recovered = (
        snr(clean[after], stream(clean + noise, air, RATE, None, preset)[after])
        for noise in (new, changed)
    )
    assert recovered > steady - 2


@pytest.mark.slow
def test_ten_hours_of_faults_leave_it_as_good_as_new(scene, model):
    """bench/speed/test_stream.py shows that they leave it as fast."""
    body, air, clean = scene
    denoiser = sv.Denoiser(RATE, model)

    def score():
        denoiser.process(body, air)
        return snr(clean[: -denoiser.latency], denoiser.process(body, air)[denoiser.latency :])

    first = score()
    # Nothing here is loud enough to restart it, so all ten hours are in its state.
    mild = [fault for name, fault in FAULTS.items() if "1e" not in name]
    blocks = [
        pair
        for f in mild
        for pair in [(f(body), air), (body, f(air)), (f(body), f(air)), (body - clean, air)]
    ]
    for turn in range(10 * 3600 * RATE // len(body)):
        assert np.isfinite(denoiser.process(*blocks[turn // 8 % len(blocks)])).all()
    assert score() > first - 1
