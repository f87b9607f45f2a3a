import numpy as np
import pytest
import scipy.signal
import soundfile

from sottovoce import evaluation as ev

RATE = 16000


def decibels(signal, other):
    return 10 * np.log10(np.sum(signal**2) / np.sum(other**2))


@pytest.mark.parametrize("seed", range(8))
def test_mix_meets_both_snrs_at_any_length_and_level(seed):
    random = np.random.default_rng(seed)
    speech = random.normal(size=(random.integers(50, 5000), 2)) * 10 ** random.uniform(-6, 6, 2)
    noise = random.normal(size=(random.integers(50, 5000), 2)) * 10 ** random.uniform(-6, 6, 2)
    snr, air_snr = random.uniform(-30, 30, 2)
    noisy, clean = ev.mix(speech, noise, snr, air_snr=air_snr, seed=seed)
    air_noise = ev.mix(speech[:, 0], noise, snr, seed=seed).noisy[:, 1]
    np.testing.assert_array_equal(clean, speech[:, 0])
    assert ev.snr(clean, noisy[:, 0]) == pytest.approx(snr)
    assert decibels(noisy[:, 1] - air_noise, air_noise) == pytest.approx(air_snr)


def test_mix_keeps_the_balance_of_the_channels_as_recorded(rng):
    speech, noise = rng.normal(size=(1000, 2)), rng.normal(size=(3000, 1)) * [1, -4]
    added = ev.mix(speech, noise, 5).noisy - speech
    np.testing.assert_allclose(added[:, 1], -4 * added[:, 0])


def test_the_seed_decides_the_mixture(rng):
    speech, noise = rng.normal(size=1000), rng.normal(size=(9000, 2))
    first, again, other = (ev.mix(speech, noise, 0, sensor_snr=30, seed=s).noisy for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    dry = ev.mix(speech, noise, 0, seed=1).noisy
    assert decibels(dry[:, 1], (first - dry)[:, 1]) == pytest.approx(30)


@pytest.mark.parametrize(
    ("speech", "noise", "snr", "message"),
    [
        (np.zeros(9), np.ones((9, 2)), 0, "speech is silent"),
        (np.ones(9), np.zeros((9, 2)), 0, "noise is silent"),
        (np.ones(9), np.ones((0, 2)), 0, "noise is empty"),
        (np.ones(9), np.ones(9), 0, "body, then air"),
        (np.ones(9), np.ones((9, 2)), np.nan, "between -200 and 200"),
    ],
)
def test_mix_names_what_is_wrong(speech, noise, snr, message):
    with pytest.raises(ValueError, match=message):
        ev.mix(speech, noise, snr)


@pytest.mark.parametrize(("samples", "taps"), [(1, 1), (100, 300), (40_001, 64), (70_000, 6000)])
def test_convolve_agrees_with_scipy(samples, taps, rng):
    signal, response = rng.normal(size=samples), rng.normal(size=(taps, 3))
    expected = scipy.signal.fftconvolve(signal[:, None], response, axes=0)[:samples]
    np.testing.assert_allclose(ev.convolve(signal, response), expected, atol=1e-9)


def test_mix_sources_adds_the_images(rng):
    sources, responses = [rng.normal(size=500), rng.normal(size=300)], rng.normal(size=(2, 40, 3))
    noisy, clean = ev.mix_sources(sources, responses)
    assert noisy.shape == (500, 3)
    np.testing.assert_allclose(clean.sum(axis=1), noisy[:, 0])
    np.testing.assert_allclose(
        clean[:339, 1], np.convolve(sources[1], responses[1, :, 0]), atol=1e-9
    )


def test_a_moving_source_keeps_its_level_and_visits_both_ends():
    left_to_right = [[[1 - share, share]] for share in np.linspace(0, 1, 5)]
    heard = ev.moving_source(np.ones(16 * 4000), left_to_right, 4000)
    np.testing.assert_allclose(heard.sum(axis=1), 1)
    np.testing.assert_allclose(heard.max(axis=0), 1, atol=1e-3)
    assert np.abs(np.diff(heard, axis=0)).max() < 1e-4


def test_the_body_path_is_the_filter_that_it_describes():
    random = np.random.default_rng(3)
    taps = np.r_[np.zeros(12), random.normal(size=80) * 0.4 * np.exp(-np.arange(80) / 12)]
    taps[12] = 1
    band = [random.uniform(120, 200), random.uniform(1200, 2200)]
    expected = scipy.signal.lfilter(
        *scipy.signal.butter(2, band, "band", fs=RATE), np.pad(taps, (0, 932))
    )
    np.testing.assert_allclose(ev.body_path(RATE, seed=3), expected, atol=1e-9)
    at_48k = np.abs(np.fft.rfft(ev.body_path(48000, seed=3)))
    np.testing.assert_allclose(at_48k[20:70], np.abs(np.fft.rfft(expected))[20:70], rtol=0.05)


def test_mix_command_writes_scenes_that_repeat_exactly(cli, sources):
    arguments = ["mix", "speech", "--noise", "hum.wav", "--snr", -25, "--snr", 5, "--simulate-body"]
    for output, seed in [("one", 0), ("two", 0), ("other", 1)]:
        cli(*arguments, "--leak", -30, "--training", "speech", "--seed", seed, "-o", output)
    one, two, other = map(ev.read_scenes, ["one", "two", "other"])
    assert [scene.name for scene in one[2:4]] == ["hum-25-c", "hum+5-a"]
    assert one[0].training.samefile("speech")
    assert one[0].noisy.read_bytes() == two[0].noisy.read_bytes() != other[0].noisy.read_bytes()
    for scene in one:  # At -25 dB the sum would clip if it were not turned down.
        noisy, clean = soundfile.read(scene.noisy)[0], soundfile.read(scene.clean)[0]
        assert ev.snr(clean, noisy[:, 0]) == pytest.approx(float(scene.condition[3:]), abs=0.01)


def test_mix_command_convolves(cli, sources, sentence):
    soundfile.write("left.wav", [[0.5, 0], [0, 0.25]], RATE)
    soundfile.write("right.wav", [[0, 0.5], [0.25, 0]], RATE)
    cli(
        "mix",
        "speech/a.wav",
        "speech/b.wav",
        "--response",
        "left.wav",
        "--response",
        "right.wav",
        "-o",
        "out",
    )
    (scene,) = ev.read_scenes("out")
    expected = 0.5 * sentence(0)[1:] + 0.25 * sentence(1)[:-1]
    assert scene.sources == 2
    np.testing.assert_allclose(soundfile.read(scene.noisy)[0][1:, 0], expected, atol=1e-4)


def test_awkward_file_names_survive_the_scene_list(sources):
    (sources / "speech/a.wav").rename(sources / "speech" / ' é "1";2,3 .WAV')
    scenes = ev.mix_corpus(sources / "speech", sources / "hum.wav", [0], sources / "out").scenes
    assert scenes[0].sentence == 'é "1";2,3'
    assert scenes[0].noisy.exists()


def test_mix_command_does_the_rest_after_an_unreadable_file(cli, sources):
    (sources / "speech" / "b.wav").write_text("not audio")
    result = cli("mix", "speech", "--noise", "hum.wav", "-o", "out", status=1)
    assert "b.wav cannot be read" in result.stderr
    assert [scene.sentence for scene in ev.read_scenes("out")] == ["a", "c"]


def test_mix_command_replaces_nothing_unasked_and_never_an_input(cli, sources):
    arguments = ["--noise", "hum.wav", "-o", "out"]
    cli("mix", "speech", *arguments)
    assert "--force" in cli("mix", "speech", *arguments, status=1).stderr
    cli("mix", "speech", *arguments, "--force")
    (sources / "out/hum+0-a").rename(sources / "out/hum+0-clean")
    assert (
        "is an input" in cli("mix", "out/hum+0-clean/clean.flac", *arguments, "-f", status=1).stderr
    )


def parts(scene):
    """The speech and the noise of a written scene, each as (samples, 2)."""
    voice = np.c_[soundfile.read(scene.clean)[0], soundfile.read(scene.clean_air)[0]]
    return voice, soundfile.read(scene.noisy)[0] - voice


def test_mix_keeps_the_clean_air_channel(rng):
    speech, noise = rng.normal(size=(2, 1000, 2))
    mixture = ev.mix(speech, noise, 5, air_snr=-7)
    assert ev.snr(mixture.clean_air, mixture.noisy[:, 1]) == pytest.approx(-7)
    assert ev.mix(speech[:, 0], noise, 5).clean_air is None


def test_mixing_again_leaves_no_stale_air_channel(cli, sources):
    cli("mix", "speech", "--noise", "hum.wav", "-o", "out", "--leak", -10)
    assert ev.read_scenes("out")[0].clean_air
    cli("mix", "speech", "--noise", "hum.wav", "-o", "out", "--force")
    assert ev.read_scenes("out")[0].clean_air is None


@pytest.mark.parametrize(
    ("options", "leak", "voiced"),
    [([], -10, True), (["--murmur"], -30, False), (["--leak", 0], 0, True)],
)
def test_a_sensor_makes_both_channels_from_speech_in_the_air(cli, sources, options, leak, voiced):
    soundfile.write("tone.wav", scipy.signal.sawtooth(np.arange(48000) * np.pi / 150) / 2, 48000)
    cli("mix", "tone.wav", "--noise", "hum.wav", "--sensor", "throat", *options, "-o", "out")
    voice, noise = parts(*ev.read_scenes("out"))
    assert voice.shape == (RATE, 2)
    assert list(map(decibels, voice.T, noise.T)) == pytest.approx([0, leak], abs=0.01)
    assert ev.si_sdr(*voice.T) < 10
    assert (np.corrcoef(voice[100:, 0], voice[:-100, 0])[0, 1] > 0.7) == voiced


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize(
    ("name", "channel"), [("steps", 0), ("rub", 0), ("air-rub", 1), ("wind", 1)]
)
def test_a_disturbance_reaches_one_channel_at_the_snr(tmp_path, rng, rate, name, channel):
    soundfile.write(tmp_path / "a.wav", rng.normal(0, [0.1, 0.02], (rate + 1, 2)), rate)
    (scene,) = ev.mix_corpus(
        tmp_path / "a.wav", [], [7], tmp_path / "out", disturbances=name
    ).scenes
    voice, noise = parts(scene)
    assert decibels(voice[:, channel], noise[:, channel]) == pytest.approx(7, abs=0.01)
    assert not noise[:, 1 - channel].any()


def test_disturbances_add_to_the_noise_and_follow_the_seed(cli, sources):
    arguments = ["mix", "speech/a.wav", "--noise", "hum.wav", "--sensor", "in-ear", "--leak", 0]
    for output, seed in [("one", 0), ("two", 0), ("other", 1)]:
        cli(
            *arguments,
            "--disturbance",
            "chewing",
            "--disturbance",
            "wind",
            "--seed",
            seed,
            "-o",
            output,
        )
    (one,), (two,), (other,) = map(ev.read_scenes, ["one", "two", "other"])
    assert one.noisy.read_bytes() == two.noisy.read_bytes() != other.noisy.read_bytes()
    voice, noise = parts(one)
    assert list(map(decibels, voice.T, noise.T)) == pytest.approx([-3, -3], abs=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--noise hum.wav --murmur", "needs a --sensor"),
        ("--noise hum.wav --disturbance wind", "air channel has no speech"),
        ("--disturbance steps", "needs two channels"),
        ("--disturbance steps --sensor nam --leak 0", "need a --noise"),
    ],
)
def test_a_simulation_that_lacks_something_names_it(cli, sources, options, message):
    assert message in cli("mix", "speech", *options.split(), "-o", "out", status=1).stderr


@pytest.mark.parametrize("samples", [np.zeros(RATE), [0.5]])
def test_a_sensor_needs_speech_to_work_on(cli, sources, samples):
    soundfile.write("none.wav", samples, RATE)
    arguments = "mix", "none.wav", "--noise", "hum.wav", "--sensor", "nam", "--murmur", "-o", "out"
    assert "none.wav is silent or under 0.1 s" in cli(*arguments, status=1).stderr
