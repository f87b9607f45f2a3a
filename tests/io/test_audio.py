"""Every recording is read whole, whatever its header says, and written without loss."""

import io
import re
import struct
import warnings
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from sottovoce.evaluation import snr
from sottovoce.io import audio, files
from sottovoce.io.decoding import Reader

RATE = 16000
LOSSLESS = [".wav", ".rf64", ".w64", ".aiff", ".au", ".caf", ".flac"]
LOSSY = [".ogg", ".opus", ".mp3", ".m4a"]


def sound(length, channels=2):
    """A different tone in each channel, which 8 bits hold exactly."""
    phase = np.outer(np.arange(length), 0.05 + 0.03 * np.arange(channels))
    return np.round(60 * np.sin(phase)) / 128


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def piped(data):
    return Reader(Pipe(data), "pipe").read()


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("suffix", LOSSLESS)
def test_files_and_pipes_give_what_libsndfile_reads(tmp_path, rng, suffix, subtype):
    path = tmp_path / f"take: 1{suffix}"
    for channels in (1, 3, 8):
        audio.write(path, rng.uniform(-1, 1, (20001, channels)), RATE, subtype)
        expected = soundfile.read(path)[0]
        assert_array_equal(audio.read(path)[0], expected)
        assert_array_equal(piped(path.read_bytes()), expected)
        with audio.opened(path) as file:
            chunks = list(file.chunks(7000))
            assert file.frames == len(expected)
        assert list(map(len, chunks)) == [7000, 7000, len(expected) - 14000]
        assert_array_equal(np.concatenate(chunks).squeeze(), expected)


@pytest.mark.parametrize("channels", [1, 2, 8])
@pytest.mark.parametrize("suffix", [".ogg", ".opus", ".m4a"])
def test_lossy_files_come_back_in_step(tmp_path, suffix, channels):
    original = sound(30720, 1).repeat(channels, axis=1)
    audio.write(tmp_path / f"a{suffix}", original, 48000)
    samples, rate = audio.read(tmp_path / f"a{suffix}")
    assert (rate, samples.size) == (48000, original.size)
    assert snr(original[:, 0], samples.reshape(-1, channels)[:, 0]) > 15


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_a_wav_of_unknown_length_holds_the_same_samples(tmp_path, rng, subtype):
    samples = rng.uniform(-1, 1, (999, 11))
    audio.write(tmp_path / "known.wav", samples, RATE, subtype)
    with audio.writer(tmp_path / "unknown.wav", RATE, (0, 11), subtype) as append:
        append(samples)
    assert_array_equal(*(soundfile.read(path)[0] for path in tmp_path.iterdir()))


@pytest.mark.parametrize(
    "tags",
    [b"LIST\x10\0\0\0INFOINAM\4\0\0\0\xe9t\xe9\0", b"iXML\0\0\1\0" + b"<a/>" * 16384, b"TAG" * 43],
    ids=range(3),
)
def test_tags_after_the_sound_are_not_sound(tmp_path, tags):
    path = tmp_path / "a.wav"
    audio.write(path, sound(999), RATE, "PCM_24")
    tagged = path.read_bytes() + tags
    for count in (1, 2):
        path.write_bytes(count * tagged)
        assert_array_equal(audio.read(path)[0], np.tile(sound(999), (count, 1)))
        assert_array_equal(piped(count * tagged), np.tile(sound(999), (count, 1)))


# The field that states each format's length: the marker before it, its offset and its layout.
LENGTH_FIELDS = {
    ".wav": [(b"data", 4, "<I"), (b"RIFF", 4, "<I")],
    ".rf64": [(b"ds64", 16, "<Q"), (b"ds64", 24, "<Q")],
    ".w64": [(b"data", 16, "<Q")],
    ".aiff": [(b"COMM", 10, ">I"), (b"SSND", 4, ">I")],
    ".au": [(b".snd", 8, ">I")],
    ".caf": [(b"data", 4, ">Q")],
    ".flac": [(b"fLaC", 22, ">I")],
    ".mp3": [(b"Xing", 8, ">I"), (b"Xing", 12, ">I")],
    ".m4a": [(b"mvhd", 20, ">I"), (b"mdat", -4, ">I")],
    ".ogg": [(b"OggS\0\4", 6, "<Q")],
    ".opus": [(b"OggS\0\4", 6, "<Q")],
}


def resealed(ogg, last_page):
    """With the checksum of its last page made right again."""
    struct.pack_into("<I", ogg, last_page + 22, 0)
    checksum = 0
    for byte in ogg[last_page:]:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = (checksum << 1) ^ (0x104C11DB7 if checksum >> 31 else 0)
    struct.pack_into("<I", ogg, last_page + 22, checksum)
    return ogg


def decodable(path):
    """How many samples FFmpeg gives on its own."""
    count = 0
    try:
        with av.open(path) as container:
            for frame in container.decode(audio=0):
                count += frame.samples
    except (av.FFmpegError, IndexError):
        pass
    return count


@pytest.mark.parametrize("suffix", LOSSLESS + LOSSY)
def test_cut_joined_and_mislabelled_files_never_lose_sound_unsaid(tmp_path, rng, suffix):
    path = tmp_path / f"take{suffix}"
    whole_outcomes = 0
    for trial in range(18):
        length = int(rng.integers(20_000, 60_000))
        subtype = rng.choice(["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
        original = sound(length) + rng.integers(-9, 9, (length, 2)) / 128
        audio.write(path, original, 48000, subtype)
        data = bytearray(path.read_bytes())
        if trial % 3 == 0:
            path.write_bytes(data[: rng.integers(len(data))])
            length = decodable(path)
        elif trial % 3 == 1:
            path.write_bytes(2 * data)
            length *= 2
        else:
            fields = LENGTH_FIELDS[suffix]
            marker, offset, layout = fields[rng.integers(len(fields))]
            place = data.index(marker) + offset
            stated = struct.unpack_from(layout, data, place)[0] * rng.choice([0, 0.3, 0.99, 2])
            struct.pack_into(layout, data, place, int(stated))
            if suffix == ".opus":  # By design, its stated length trims the last packets' padding.
                length -= 4 * 960
            path.write_bytes(resealed(data, place - offset) if marker[:4] == b"OggS" else data)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            try:
                samples = audio.read(path)[0]
            except ValueError as error:
                said.append(warnings.WarningMessage(error, UserWarning, "", 0))
                samples = original[:0]
        if len(samples) >= length:
            whole_outcomes += 1
        else:
            assert any(path.name in str(each.message) for each in said), (trial, len(samples))
        if suffix in LOSSLESS and not said:
            assert_array_equal(samples, np.tile(original, (2, 1))[: len(samples)])
    assert whole_outcomes >= 9


@pytest.mark.parametrize("stated", [0, 4000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_is_whole_whatever_length_it_states(tmp_path, stated):
    audio.write(tmp_path / "a.wav", sound(9000), RATE)
    data = bytearray((tmp_path / "a.wav").read_bytes())
    struct.pack_into("<I", data, 40, stated)
    (tmp_path / "a.wav").write_bytes(data)
    assert_array_equal(audio.read(tmp_path / "a.wav")[0], sound(9000))
    assert_array_equal(piped(data), sound(9000))


@pytest.mark.parametrize("suffix", [".flac", ".ogg", ".opus"])
def test_damage_in_the_middle_is_named(tmp_path, rng, suffix):
    path = tmp_path / f"a{suffix}"
    audio.write(path, rng.uniform(-0.5, 0.5, (8 * RATE, 2)), RATE)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + data[len(data) * 5 // 8 :])
    with pytest.warns(UserWarning, match="is damaged"):
        samples, rate = audio.read(path)
    assert len(samples) > 5 * rate


def test_parts_at_different_rates_are_refused(tmp_path):
    for rate in (16000, 8000):
        audio.write(tmp_path / f"{rate}.wav", sound(999), rate)
    with pytest.raises(ValueError, match="changes from 2 channels at"):
        piped(b"".join(path.read_bytes() for path in tmp_path.iterdir()))


def test_clipping_is_never_silent(tmp_path):
    with pytest.warns(UserWarning, match="a.flac is clipped: its peak is 6 dB"):
        audio.write(tmp_path / "a.flac", np.array([0.5, -2]), RATE, "PCM_16")
    with pytest.raises(ValueError, match="over full scale"):
        audio.write(tmp_path / "b.flac", np.array([0.5, -2]), RATE, "FLOAT")
    audio.write(tmp_path / "b.wav", np.array([0.5, -2]), RATE, "FLOAT")
    assert_allclose(audio.read(tmp_path / "b.wav")[0], [0.5, -2])


@pytest.mark.parametrize("suffix", LOSSY)
def test_a_rate_that_the_codec_lacks_is_an_error(tmp_path, suffix):
    with pytest.raises((ValueError, OSError), match=f"a{suffix}"):
        audio.write(tmp_path / f"a{suffix}", sound(9000), 384_000)
    assert not any(tmp_path.iterdir())


def test_a_folder_lists_what_it_skips_and_leaves_hidden_things_alone(tmp_path):
    for name in ("in/a.M4A", "in/b.webm", "in/c.xyz", "in/.trash/d.wav", "in/.e.wav", "far/f.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/link").symlink_to(tmp_path / "far")
    with pytest.warns(UserWarning, match=re.escape(": link, c.xyz.")):
        assert [path.name for path in audio.find([tmp_path / "in"])] == ["a.M4A", "b.webm"]


def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(tmp_path):
    path = tmp_path / "private.wav"
    path.touch(0o640)
    with audio.writer(path, RATE, (9,)):
        assert next(tmp_path.glob(".partial*")).stat().st_mode & 0o777 == 0o600
    assert path.stat().st_mode & 0o777 == 0o640


def test_the_second_of_two_runs_to_one_name_fails(tmp_path):
    files.check_output(tmp_path / "a.wav")
    (tmp_path / "a.wav").write_text("the other run's")
    with pytest.raises(ValueError, match="another run"):
        audio.write(tmp_path / "a.wav", sound(9), RATE)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the other run's"]


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
def test_no_descriptor_is_left_open(tmp_path):
    before = len(list(Path("/dev/fd").iterdir()))
    for suffix in LOSSLESS + LOSSY:
        audio.write(tmp_path / f"a{suffix}", sound(999), RATE)
        audio.read(tmp_path / f"a{suffix}")
    assert len(list(Path("/dev/fd").iterdir())) <= before
