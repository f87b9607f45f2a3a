"""`sottovoce separate` on a video."""

from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import pytest

from bench.quality import faces
from sottovoce.evaluation import mix_sources, sdr
from sottovoce.io import audio
from sottovoce.lips import dubbing, video

pytestmark = pytest.mark.skipif(not find_spec("mediapipe"), reason="needs the video extra")


@pytest.fixture(scope="module")
def interview(shared, write_video, tmp_path_factory):
    """Two talkers side by side, the right one a second behind, and their voices."""
    clips = [shared / f"data/lips/video/{name}.mpg" for name in ("s1_bbaf2n", "s4_bbilzs")]
    left, right = ([picture for _, picture in video.pictures(clip)] for clip in clips)
    pairs = [np.hstack([left[n], right[n - 25][::2, ::2]]) for n in range(75)]
    voices = [np.resize(audio.resample(*video.soundtrack(c), 16_000), 48_000) for c in clips]
    voices = [voices[0] / voices[0].std(), np.roll(voices[1], 16_000) / voices[1].std()]
    mixture = mix_sources(voices, [faces.response("kemar", a) for a in (-30, 30)], sensor_snr=40)
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    write_video(path, pairs, 40 * np.arange(75), sound=mixture.noisy / abs(mixture.noisy).max() / 2)
    return path, mixture.clean


def picture_packets(path):
    with av.open(str(path)) as container:
        return [(bytes(p), p.pts * p.time_base) for p in container.demux(video=0) if p.size]


def test_one_face_beside_the_unchanged_picture(interview, cli):
    clip, voices = interview
    cli("separate", clip, "--face", 1, "-o", "clean.mp4")
    assert picture_packets("clean.mp4") == picture_packets(clip)
    assert sdr(voices[:, 1], audio.read("clean.mp4")[0][:48_000]) > 10


@pytest.mark.slow
def test_a_folder_gets_every_face_and_a_picture_of_them(interview, cli):
    clip, voices = interview
    cli("separate", clip, "-o", "out/")
    assert Path("out/clip-faces.png").read_bytes().startswith(b"\x89PNG")
    for face in 0, 1:
        assert sdr(voices[:, face], audio.read(f"out/clip-face-{face}.mp4")[0][:48_000]) > 10
    assert "has 2 faces" in cli("separate", clip, "-o", "clean.mp4", status=1).output


def test_faces_can_be_ignored(interview, cli):
    assert cli("separate", interview[0], "-o", "out", "--ignore-faces").stdout.split() == [
        str(Path("out", f"clip-{number}.wav")) for number in (1, 2)
    ]


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("faults/wide-pixels.mp4", ".mov"),
        ("faults/wide-pixels.mp4", ".mkv"),
        ("faults/b-frames.avi", ".avi"),
        ("data/lips/video/s1_bbaf2n.mpg", ".mpg"),
    ],
)
def test_dubbing_keeps_sound_and_pictures_in_step(shared, tmp_path, name, suffix):
    sound, rate = video.soundtrack(shared / name)
    dubbing.dub(
        shared / name, dubbed := tmp_path / f"dubbed{suffix}", np.array_split(sound, 7), rate
    )
    heard = video.soundtrack(dubbed)[0]
    delay = np.fft.irfft(np.fft.rfft(heard, 1 << 18) * np.fft.rfft(sound, 1 << 18).conj()).argmax()
    for (old, before), (new, after) in zip(
        video.pictures(shared / name), video.pictures(dubbed), strict=True
    ):
        assert new - delay / rate == pytest.approx(old, abs=0.005)
        np.testing.assert_array_equal(after, before)


def test_a_container_that_cannot_hold_the_pictures_is_named(interview, tmp_path):
    with pytest.raises(ValueError, match="cannot hold the mpeg4 pictures"):
        dubbing.dub(interview[0], tmp_path / "clean.webm", [np.zeros(100)], 16_000)
    assert not list(tmp_path.iterdir())
