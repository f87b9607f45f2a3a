import sys
from importlib.util import find_spec

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.lips import dubbing, landmarks, tracking, video

needs_video = pytest.mark.skipif(not find_spec("mediapipe"), reason="needs the video extra")


def assert_agrees(track, expected, frames=slice(None), error=0.01):
    for name in "width", "height":
        difference = getattr(track, name) - getattr(expected, name)[frames]
        assert np.abs(difference).mean() < error * expected.width.mean()


@needs_video
@pytest.mark.parametrize(
    "name",
    [
        "s1_bbaf2n",
        *(pytest.param(n, marks=pytest.mark.slow) for n in ("s1_bbas3a", "s4_bbilzs", "s4_bbwgza")),
    ],
)
def test_from_video_to_the_provided_track_and_a_drawing(shared, cli, tmp_path, name):
    cli("lips", shared / f"data/lips/video/{name}.mpg", "-o", "t.csv", "--draw", "t.png")
    track = sv.read_lips("t.csv")
    expected = sv.read_lips(shared / f"data/lips/{name.replace('_', '/')}.csv")
    np.testing.assert_allclose(track.time, expected.time, atol=1e-6)
    assert_agrees(track, expected)
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")


@needs_video
@pytest.mark.slow
def test_two_faces_at_a_variable_frame_rate_from_a_turned_phone(shared, tmp_path, write_video):
    names = "bbaf2n", "bbas3a"
    films = [[p for _, p in video.pictures(shared / f"data/lips/video/s1_{n}.mpg")] for n in names]
    kept = np.flatnonzero(np.arange(50) % 5 != 3)
    pairs = [np.rot90(np.hstack([film[frame] for film in films]), -1) for frame in kept]
    write_video(tmp_path / "two.mp4", pairs, 40 * kept, rotation=90)
    with pytest.raises(ValueError, match="2 faces"):
        sv.read_lips(tmp_path / "two.mp4")
    for face, name in enumerate(names):
        track = sv.read_lips(tmp_path / "two.mp4", face=face)
        np.testing.assert_allclose(track.time, kept / 25, atol=1e-6)
        assert_agrees(track, sv.read_lips(shared / f"data/lips/s1/{name}.csv"), kept, error=0.03)


@needs_video
@pytest.mark.slow
def test_train_lips_from_videos(shared, cli):
    result = cli("train-lips", *(shared / "data/lips/video").glob("s1_*"), "-o", "face.svm")
    assert "from 6 s" in result.output
    assert "about a minute" in result.output
    sv.LipModel.load("face.svm")


@needs_video
def test_files_that_hold_no_face(tmp_path, cli, write_video):
    write_video(tmp_path / "wall.mp4", np.zeros((3, 64, 64, 3), np.uint8), [0, 40, 80])
    (tmp_path / "lips.xlsx").write_bytes(b"PK\3\4" + bytes(99))
    assert "No face was found" in cli("lips", "wall.mp4", "-o", "t.csv", status=1).output
    assert "save it as CSV" in cli("lips", "lips.xlsx", "-o", "t.csv", status=1).output
    assert "has no sound" in cli("train-lips", "wall.mp4", "-o", "m.svm", status=1).output


@pytest.fixture(scope="module")
def film(shared):
    return [picture for _, picture in video.pictures(shared / "data/lips/video/s1_bbaf2n.mpg")]


@pytest.fixture(scope="module")
def plain(shared):
    return sv.read_lips(shared / "data/lips/s1/bbaf2n.csv")


@needs_video
def test_a_face_that_drops_out_is_not_replaced_by_its_twin(film, write_video, tmp_path):
    pairs = [np.hstack([film[n] * (not 8 <= n < 12), film[n + 30]]) for n in range(24)]
    write_video(tmp_path / "twins.mp4", pairs, 40 * np.arange(24))
    left, right = tracking.track_faces(tmp_path / "twins.mp4")
    assert left.points[..., 0].max() < 360 < right.points[..., 0].min()
    assert len(right.time) == 24
    assert (left.time[7], left.time[-1]) == pytest.approx((0.28, 0.92))
    assert left.time[8] >= 0.48


@needs_video
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "error"), [("b-frames.avi", 0.02), ("wide-pixels.mp4", 0.02), ("far-face.mp4", 0.04)]
)
def test_awkward_videos_give_the_plain_track(shared, plain, name, error):
    track = sv.read_lips(shared / "faults" / name)
    np.testing.assert_allclose(track.time, plain.time, atol=1e-6)
    assert_agrees(track, plain, error=error)


@needs_video
@pytest.mark.slow
def test_a_cut_parts_two_people(shared):
    found = tracking.track_faces(shared / "faults/camera-cut.mp4")
    spans = sorted((face.time[0], face.time[-1]) for face in found)
    np.testing.assert_allclose(spans, [(0, 2.96), (3, 5.96)], atol=1e-6)


@needs_video
def test_a_far_and_a_near_face_are_counted_once_each(film, write_video, tmp_path):
    wide = np.zeros((12, 1080, 1920, 3), np.uint8)
    wide[:, 100:244, 100:280] = np.array(film[:12])[:, ::2, ::2]
    wide[:, 100:964, 700:1780] = np.repeat(np.repeat(film[30:42], 3, axis=1), 3, axis=2)
    write_video(tmp_path / "two.mp4", wide, 40 * np.arange(12))
    far, near = (face.track() for face in tracking.track_faces(tmp_path / "two.mp4"))
    assert (len(far), len(near)) == (12, 12)
    assert near.width.mean() / far.width.mean() == pytest.approx(6, rel=0.2)


def test_the_frames_of_a_damaged_video_are_used_with_a_warning(shared, film, write_video, tmp_path):
    with pytest.warns(UserWarning, match="1 of its pictures cannot be decoded"):
        assert len(list(video.pictures(shared / "faults/bad-packet.mp4"))) == 74
    for name, options in ("cut.mp4", {"movflags": "faststart"}), ("cut.mkv", {}):
        write_video(path := tmp_path / name, film, 40 * np.arange(75), **options)
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        with pytest.warns(UserWarning, match="damaged or cut off"):
            assert 20 < len(list(video.pictures(path))) < 50


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_pictures_are_turned_and_mirrored_as_shown(write_video, tmp_path, turns, mirrored):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    write_video(tmp_path / "a.mp4", [stored], [0], rotation=90 * turns, mirrored=mirrored)
    dubbing.dub(tmp_path / "a.mp4", tmp_path / "b.mp4", [np.zeros(640)], 16_000)
    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    for name in "a.mp4", "b.mp4":
        [(_, picture)] = video.pictures(tmp_path / name)
        np.testing.assert_array_equal(picture > 128, shown > 128)


@pytest.mark.filterwarnings("ignore:.*sound is missing")
def test_a_gap_in_the_sound_keeps_the_rest_in_step(write_video, tmp_path, rng):
    sound, still = rng.uniform(-0.5, 0.5, (32_000, 2)), np.zeros((2, 32, 32, 3), np.uint8)
    write_video(tmp_path / "gap.mkv", still, [0, 40], sound=sound, lost=range(8000, 16_000))
    sound[8000:16_000] = 0
    np.testing.assert_allclose(video.soundtrack(tmp_path / "gap.mkv")[0], sound.mean(1), atol=1e-4)


@needs_video
def test_a_mediapipe_that_cannot_be_had_is_explained(monkeypatch):
    class NoLibGl:
        def find_spec(self, *_):
            raise ImportError("libGL.so.1: cannot open shared object file")

    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "mediapipe.python.solutions.face_detection", raising=False)
        patch.setattr(sys, "meta_path", [NoLibGl()])
        with pytest.raises(ImportError, match="install libgl1"):
            landmarks.Detector()
    monkeypatch.setattr(sys, "version_info", (3, 13))
    with pytest.raises(ImportError, match=r"needs Python 3\.10 to 3\.12"):
        landmarks.Detector()
