"""Reading lips, training, rescale and extract. No other library does the last three."""

import numpy as np
import pytest

import sottovoce as sv
from bench.quality import faces
from bench.quality.faces import RATE
from sottovoce.io import audio
from sottovoce.lips import tracking, video


@pytest.mark.parametrize("rows", [75, 1501, 90_000])
def test_plain_table(race, tmp_path, rows):
    path = tmp_path / "lips.csv"
    sv.LipTrack(np.arange(rows) / 25, *np.random.default_rng(0).uniform(1, 40, (2, rows))).save(
        path
    )
    peers = {"numpy.genfromtxt": lambda: np.genfromtxt(path, delimiter=",", names=True)}
    race("read_lips", f"a table of {rows} rows", lambda: sv.read_lips(path), peers)


def test_openface_table(race, shared):
    path = shared / "data/lips/openface/facsvatar_demo.csv"
    columns = ["timestamp", *(f"{axis}_{mark}" for axis in "xy" for mark in (60, 62, 64, 66))]
    options = {"delimiter": ",", "names": True, "usecols": columns}
    peers = {"numpy.genfromtxt": lambda: np.genfromtxt(path, **options)}
    race("read_lips", "OpenFace, 200 rows of 714 columns", lambda: sv.read_lips(path), peers)


def test_video(race, shared):
    face_mesh = pytest.importorskip("mediapipe.python.solutions.face_mesh")
    path = shared / "data/lips/video/s1_bbaf2n.mpg"

    def bare():
        with face_mesh.FaceMesh(max_num_faces=tracking.MOST_FACES, refine_landmarks=True) as mesh:
            return [mesh.process(picture) for _, picture in video.pictures(path)]

    race("read_lips", "video, 3 s of 360 × 288", lambda: sv.read_lips(path), {"MediaPipe": bare})


@pytest.mark.parametrize("count", [2, 17, 61])
def test_training(race, shared, count):
    clips, tracks = zip(*faces.clips("s1")[:count], strict=True)
    race("LipModel.train", f"{3 * count} s", lambda: sv.LipModel.train(clips, tracks, RATE))


@pytest.mark.parametrize("method", ["auto", "paper"])
@pytest.mark.parametrize(
    ("seconds", "rate", "dtype"),
    [(1.3, RATE, "float32"), (8, RATE, "float32"), (8, 44_100, "float64"), (120, RATE, "float32")],
)
def test_rescale(race, shared, method, seconds, rate, dtype):
    speech, lips = faces.joined(faces.clips("s1")[faces.TRAINING_CLIPS :], int(seconds * RATE))
    heard = audio.resample(faces.distorted(speech), RATE, rate).astype(dtype)
    inputs = heard, rate, lips, faces.model("s1"), method
    race("rescale", f"{seconds} s at {rate} Hz, {dtype}, {method}", lambda: sv.rescale(*inputs))


@pytest.mark.parametrize(
    ("room", "layout", "threads"), [("kemar", "C", 1), ("room_a", "F", 1), ("room_a", "C", 2)]
)
def test_extract(race, shared, room, layout, threads):
    trial = faces.trial(0, "s1", "s4", room, 30)
    mixture, model = np.asarray(trial.mixture, order=layout), faces.model("s1")
    race(
        "extract",
        f"8 s, {room}, {layout}-ordered, {threads} thread{'s' * (threads > 1)}",
        lambda: sv.extract(mixture, RATE, trial.lips, model, threads=threads),
        threads=threads,
    )
