"""The default method's quality, on the shared scenes and on others mixed here."""

from collections import defaultdict

import numpy as np
import pytest

import sottovoce as sv
from bench.quality import material
from bench.quality.material import RATE
from sottovoce.evaluation import convolve, snr, stoi
from sottovoce.io import audio

pytestmark = pytest.mark.usefixtures("shared")


@pytest.fixture(scope="module")
def model(shared):
    paths = audio.find([shared / "scenes" / "training"])
    return sv.SpeechModel.train([audio.read(path)[0] for path in paths], RATE)


@pytest.fixture(scope="module")
def conditions(shared):
    """Each condition's (noisy, clean) scenes."""
    scenes = defaultdict(list)
    for folder in sorted((shared / "scenes").glob("*-[0-9]")):
        scene = [audio.read(folder / name)[0] for name in ("noisy.flac", "clean.flac")]
        scenes[folder.name[:-2]].append(scene)
    assert len(scenes) == 11
    return scenes


@pytest.fixture(scope="module")
def soft(conditions):
    return [s for name, scenes in conditions.items() if "voiced" not in name for s in scenes]


@pytest.fixture(scope="module")
def voices(shared):
    return list(material.recordings("throat").values())


def scores(scenes, model=None, method="auto"):
    return np.array([snr(c, sv.denoise(*noisy.T, RATE, model, method)) for noisy, c in scenes])


def gains(scenes, model=None):
    return scores(scenes, model) - [snr(clean, noisy[:, 0]) for noisy, clean in scenes]


def mixed(clips, noise, level, leak):
    recipes = (material.noisy_scene("", "", c, noise, level, leak, i) for i, c in enumerate(clips))
    return [recipe.make()[0] for recipe in recipes]


def test_soft_speech_without_a_model_and_better_with_one(soft, model):
    without, trained = scores(soft).mean(), scores(soft, model).mean()
    assert without >= 12.2
    assert trained >= max(13.0, without)


@pytest.mark.parametrize(("name", "least"), [("fixed5", 11), ("real5", 11), ("quiet30", 29)])
def test_voiced_speech(conditions, name, least):
    assert scores(conditions[f"voiced-{name}"]).mean() >= least


def test_no_scene_is_made_worse(conditions):
    assert min(gains(scenes).min() for scenes in conditions.values()) > -1


@pytest.mark.slow
def test_soft_speech_is_intelligible(soft):
    assert np.mean([stoi(c, sv.denoise(*noisy.T, RATE), RATE) for noisy, c in soft]) >= 0.9


@pytest.mark.slow
def test_it_beats_the_papers_methods_in_every_condition(conditions, model):
    for name, scenes in conditions.items():
        known = None if "voiced" in name else model
        best = max(scores(scenes, known, method).mean() for method in ("semi-bss", "nmf", "ntf"))
        assert min(scores(scenes, known).mean(), scores(scenes).mean()) > best, name


@pytest.mark.parametrize("with_anothers_model", [False, True])
def test_clean_pairs_come_back(voices, model, with_anothers_model):
    pairs = [(pair, pair[:, 0]) for pair in voices]
    assert scores(pairs, model if with_anothers_model else None).min() >= 25


def test_speech_with_no_pause_comes_back(voices):
    joined = []
    for pair in voices:
        envelope = np.convolve(pair[:, 0] ** 2, np.ones(800) / 800, "same")
        speech = pair[envelope > 0.05 * envelope.mean()]
        joined.append((speech, speech[:, 0]))
    assert scores(joined).min() >= 20


def test_a_murmur_keeps_its_own_rumble():
    clips = list(material.recordings("nam").values())[:4]
    assert gains(mixed(clips, material.field("city"), 30, -30)).min() > -1


def test_real_in_ear_recordings(shared):
    def voice_band(name):
        noisy, rate = audio.read(shared / "data" / "in_ear" / name)
        signals = np.stack([noisy[:, 0], sv.denoise(*noisy.T, rate)], axis=1)
        return sv.stft(signals, rate)[:, 12:200]

    before, after = voice_band("silence.flac")
    assert np.linalg.norm(after - before) < 0.03 * np.linalg.norm(before)

    before, after = np.sum(np.abs(voice_band("85dB.flac")) ** 2, axis=1)
    order = np.argsort(before)
    pauses, words = order[5:35], order[-30:]
    assert after[pauses].sum() < before[pauses].sum() / 3
    assert after[words].sum() > 0.9 * before[words].sum()


def one_talker():
    return convolve(material.talker("1998"), material.response("room_a", 30))


def changing():
    seconds = 3 * RATE
    pieces = material.loudspeaker("room_a", 45)[:seconds], material.field("city")[:seconds]
    return np.concatenate([piece / piece.std() for piece in pieces])


def white():
    hiss = np.random.default_rng(0).normal(size=10 * RATE)
    return convolve(hiss, material.response("room_a", 45))


NOISES = {
    "white": white,
    "open air": lambda: material.loudspeaker("kemar", 40),
    "room": lambda: material.loudspeaker("room_a", -30),
    "restaurant": lambda: material.field("restaurant"),
    "one talker": one_talker,
    "changing": changing,
}


@pytest.mark.parametrize(
    ("noise", "level", "least"),
    [
        ("open air", -10, 20),
        ("room", 0, 8),
        ("restaurant", 5, 4),
        ("one talker", 0, 6),
        ("changing", 0, 5),
    ],
)
def test_single_murmured_sentences(noise, level, least):
    clips = [clip[: 2 * RATE] for clip in material.recordings("nam").values()][::2]
    gained = gains(mixed(clips, NOISES[noise](), level, -25))
    assert gained.mean() >= least
    assert gained.min() > -1


@pytest.mark.parametrize("seconds", [2, 6])
@pytest.mark.parametrize(
    ("noise", "level", "leak", "least"),
    [
        ("room", 0, -15, 6),
        ("restaurant", 5, -20, 3),
        ("room", 15, -10, 1),
        ("changing", 25, -10, 0),
    ],
)
def test_voiced_sentences(voices, seconds, noise, level, leak, least):
    gained = gains(mixed([pair[: seconds * RATE] for pair in voices], NOISES[noise](), level, leak))
    assert gained.mean() >= least
    assert gained.min() > -1


@pytest.mark.parametrize("seconds", [2, 8])
@pytest.mark.parametrize(("level", "leak"), [(10, 0), (10, -10), (20, -10)])
@pytest.mark.parametrize("noise", ["white", "restaurant", "one talker"])
def test_a_loud_voice_from_the_first_sample_is_not_harmed(voices, noise, level, leak, seconds):
    clips = [pair[RATE // 2 :][: seconds * RATE] for pair in voices[1::2]]
    assert gains(mixed(clips, NOISES[noise](), level, leak)).min() > -1


def test_another_wearers_model_does_no_harm(conditions, model):
    scenes = conditions["voiced-fixed5"] + conditions["voiced-real5"]
    assert (scores(scenes, model) - scores(scenes)).min() > -1


def test_real_sensors_keep_their_voice(shared):
    for path in audio.find([shared / "data/sensors"]):
        if path.parent.name in ("sensors", "drifting"):
            pair, rate = audio.read(path)
            spectra = sv.stft(np.c_[pair[:, 0], sv.denoise(*pair.T, rate)], rate)[:, 7:]
            assert np.vdot(*spectra).real > 10 ** (-1 / 20) * np.vdot(*spectra[[0, 0]]).real, path


def test_a_loudspeakers_echo_goes_on_the_users_word(shared):
    pair, rate = audio.read(shared / "data/sensors/echo/far-end.flac")
    left = sv.denoise(*pair.T, rate, voice_in_air=False)
    assert 20 * np.log10(pair[3 * rate :, 0].std() / left[3 * rate :].std()) > 25


@pytest.mark.parametrize("name", ["murmur.svm", "two-channel.svm"])
def test_released_models_open_whole_and_denoise(shared, conditions, tmp_path, name):
    model = sv.SpeechModel.load(shared / "released" / name)
    model.save(tmp_path / name)
    assert (tmp_path / name).read_bytes() == (shared / "released" / name).read_bytes()
    assert scores(conditions["fixed0"], model).min() > 15
