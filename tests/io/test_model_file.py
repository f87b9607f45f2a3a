import struct
import zlib

import numpy as np
import pytest

import sottovoce as sv
from sottovoce.io.model_file import ModelFile

# A whole version 1 file. Every later release must open these bytes.
VERSION_1 = bytes.fromhex(
    "534f54544f564f43 01000000 01000000 803e0000 04000000 02000000 01000000"
    "74656d706c61746573000000000000000000000000000000 01000000 03000000"
    "0000803f 0000c03f 0000003f"
    "b4082715"
)


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


def load(tmp_path, data):
    path = tmp_path / "model.svm"
    path.write_bytes(data)
    return sv.SpeechModel.load(path)


def test_version_1_opens_and_is_written_back_the_same(tmp_path):
    model = load(tmp_path, VERSION_1)
    assert (model.rate, model.window, model.hop) == (16000, 4, 2)
    assert model.templates.tolist() == [[1], [1.5], [0.5]]
    model.save(tmp_path / "again.svm")
    assert (tmp_path / "again.svm").read_bytes() == VERSION_1


def test_every_truncation_and_flipped_bit_is_refused(tmp_path):
    damaged = [VERSION_1[:length] for length in range(len(VERSION_1))]
    for position in range(len(VERSION_1)):
        flipped = bytearray(VERSION_1)
        flipped[position] ^= 1 << position % 8
        damaged.append(flipped)
    for data in damaged:
        with pytest.raises(ValueError, match=r"model\.svm"):
            load(tmp_path, data)


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (8, 2, "newer"),
        (12, 2, "is a lips model"),
        (12, 9, "header is corrupt"),
        (16, 0, "sample rate"),
        (20, 64, "do not fit a window"),
        (28, 2**31, "header is corrupt"),
        (28, 0, "belong to no array"),
        (32, 0x61616161, "no templates"),
        (56, 2**32 - 1, "corrupt"),
        (64, 0x7FC00000, "nan"),
        (64, 0xBF800000, "negative"),
    ],
)
def test_a_wrong_field_is_named_despite_a_good_checksum(tmp_path, offset, value, message):
    body = bytearray(VERSION_1[:-4])
    struct.pack_into("<I", body, offset, value)
    with pytest.raises(ValueError, match=message):
        load(tmp_path, sealed(body))


def test_random_damage_gives_a_model_or_a_value_error(tmp_path, rng):
    refused = 0
    for _ in range(500):
        body = np.frombuffer(VERSION_1[:-4], np.uint8).copy()
        body[rng.integers(8, len(body), 2)] = rng.integers(256, size=2)
        try:
            assert np.isfinite(load(tmp_path, sealed(body.tobytes())).templates).all()
        except ValueError:
            refused += 1
    assert 250 < refused < 500


def test_foreign_and_huge_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match="not a sottovoce model"):
        load(tmp_path, b"\x80\x04a pickle")
    with (tmp_path / "huge.svm").open("wb") as file:
        file.write(VERSION_1)
        file.truncate(1 << 32)
    with pytest.raises(ValueError, match="limit of 256 MB"):
        ModelFile.load(tmp_path / "huge.svm")
