import csv
from collections import defaultdict

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.denoising.stream import PRESETS, stream
from sottovoce.evaluation import snr

RATE = 16_000


@pytest.fixture(scope="module")
def scores(shared):
    """Mean output SNR from a cold start, by (preset, with a model) and then by condition."""
    folder = shared / "scenes"
    clips = [soundfile.read(path)[0] for path in sorted((folder / "training").glob("*.flac"))]
    model = sv.SpeechModel.train(clips, RATE)
    found = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader((folder / "scenes.tsv").read_text().splitlines(), delimiter="\t"):
        noisy, clean = (
            soundfile.read(folder / row["scene"] / f"{name}.flac")[0] for name in ("noisy", "clean")
        )
        condition = "soft" if row["training"] else row["condition"]
        for preset in PRESETS:
            for trained in {None, model if row["training"] else None}:
                out = stream(*noisy.T, RATE, trained, preset)
                found[preset, trained is not None][condition].append(snr(clean, out))
    return {
        key: {c: np.mean(v) for c, v in conditions.items()} for key, conditions in found.items()
    }


@pytest.mark.parametrize(("with_model", "target"), [(True, 9.5), (False, 9.0)])
def test_soft_speech(scores, with_model, target):
    default, low_latency, small = (scores[preset, with_model]["soft"] for preset in PRESETS)
    assert default >= target
    assert low_latency >= default - 1
    assert small >= 8


@pytest.mark.parametrize("preset", PRESETS)
def test_voiced_speech(scores, preset):
    assert scores[preset, False]["voiced-fixed5"] >= 9
    assert scores[preset, False]["voiced-real5"] >= 9
    assert scores[preset, False]["voiced-quiet30"] >= 25


def test_speaking_aloud_after_murmuring_survives(shared, rng):
    murmur = soundfile.read(shared / "data/nam/001.flac")[0]
    for path in sorted((shared / "data/throat").glob("*.flac")):
        pair = soundfile.read(path)[0][: 4 * RATE]
        body = np.r_[0.3 * pair[:, 0].std() / murmur.std() * murmur, pair[:, 0]]
        air = np.r_[0 * murmur, pair[:, 1]] + 0.02 * pair[:, 1].std() * rng.standard_normal(
            len(body)
        )
        assert snr(pair[:, 0], stream(body, air, RATE)[len(murmur) :]) > 25, path.name


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("mid_word", [False, True])
def test_clean_throat_recordings_survive(shared, preset, mid_word):
    for path in sorted((shared / "data/throat").glob("*.flac")):
        pair = soundfile.read(path)[0]
        body, air = pair[mid_word * np.argmax(abs(pair[:, 0]) > 2 * pair[:, 0].std()) :].T
        assert snr(body, stream(body, air, RATE, None, preset)) > 25, path.name
