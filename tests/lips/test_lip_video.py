from fractions import Fraction
from importlib.util import find_spec

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.lips import tracking, video

needs_video = pytest.mark.skipif(not find_spec("mediapipe"), reason="needs the video extra")


def write_video(path, pictures, milliseconds, rotation=0):
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", bit_rate=8_000_000)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture, time in zip(pictures, milliseconds, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = int(time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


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
def test_two_faces_at_a_variable_frame_rate_from_a_turned_phone(shared, tmp_path):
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
def test_files_that_hold_no_face(tmp_path, cli):
    write_video(tmp_path / "wall.mp4", np.zeros((3, 64, 64, 3), np.uint8), [0, 40, 80])
    (tmp_path / "lips.xlsx").write_bytes(b"PK\3\4" + bytes(99))
    assert "No face was found" in cli("lips", "wall.mp4", "-o", "t.csv", status=1).output
    assert "save it as CSV" in cli("lips", "lips.xlsx", "-o", "t.csv", status=1).output
    assert "has no sound" in cli("train-lips", "wall.mp4", "-o", "m.svm", status=1).output


def test_a_face_that_drops_out_is_not_replaced_by_its_neighbour():
    places = [[10, 90]] * 12 + [[91], [], [11], [12, 40, 92]] + [[13, 93]] * 3
    mouths = [np.ones((len(found), 20, 2)) * np.reshape(found, (-1, 1, 1)) for found in places]
    assert tracking.count_faces(mouths) == 2
    left = tracking.follow(np.arange(19.0), mouths, 2, 0)
    assert left.time[11:14].tolist() == [11, 14, 15]
    assert left.points[11:, 0, 0].tolist() == [10, 11, 12, 13, 13, 13]
