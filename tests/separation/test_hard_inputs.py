import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import sdr, snr
from sottovoce.io import audio
from sottovoce.separation.learning import METHODS

RATE = 8000
every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def plain(scene):
    """A mixture, its sources, and what `separate` makes of it."""
    mixture, images = scene()
    return mixture, images, sv.separate(mixture, RATE)


@pytest.mark.parametrize("gains", [(1e-6, 1e6), (1e6, 1), (1e-20, 1e-20), (1, -1)])
def test_the_output_scales_with_microphone_0_alone(plain, gains):
    mixture, _, expected = plain
    outputs = sv.separate(mixture * np.float32(gains), RATE) / gains[0]
    np.testing.assert_allclose(outputs, expected, atol=1e-3 * np.abs(expected).max())


@every_method
def test_silence_gives_silence(method):
    assert not sv.separate(np.zeros((9000, 3)), RATE, method=method).any()


@every_method
@pytest.mark.parametrize("channels", [2, 8])
@pytest.mark.parametrize("length", [0, 1, 50, 200, 1500])
def test_a_short_recording_keeps_its_length_and_its_sound(rng, method, channels, length):
    mixture = rng.normal(size=(length, channels))
    mixture -= mixture.sum(axis=0) / (length + 1e-9) * (length > 1)
    outputs = sv.separate(mixture, RATE, method=method)
    assert outputs.shape == mixture.shape
    assert np.linalg.norm(outputs.sum(axis=1) - mixture[:, 0]) <= 0.5 * np.sqrt(length)


@pytest.mark.parametrize("level", [0, 1e-4])
def test_long_pauses_do_no_damage(plain, rng, level):
    mixture, images, expected = plain
    pause = np.float32(level * rng.normal(size=mixture.shape))
    outputs = sv.separate(np.concatenate([pause, mixture, pause]), RATE)
    assert sdr(images, np.split(outputs, 3)[1]) > sdr(images, expected) - 2


def test_long_noisy_pauses_do_no_damage_to_real_speech(shared, rng):
    voices = [
        audio.read(shared / f"data/talkers/{name}/arctic_a0023.flac")[0] for name in ("bdl", "slt")
    ]
    images = np.column_stack([voices[0][:64_000], voices[1][12_000:76_000]])
    padded = np.pad(images, ((64_000, 64_000), (0, 0))) @ [[1, 0.5], [1, -0.4]]
    padded += 0.03 * images.std() * rng.normal(size=padded.shape)
    alone = sv.separate(np.split(padded, 3)[1], 16_000)
    assert sdr(images, np.split(sv.separate(padded, 16_000), 3)[1]) > sdr(images, alone) - 2


def test_a_dc_offset_is_left_out(plain):
    mixture, images, expected = plain
    outputs = sv.separate(mixture + np.float32([0.5, -0.2]), RATE)
    assert sdr(images, outputs) > sdr(images, expected) - 1


def test_clipping_still_separates(plain):
    mixture, images, _ = plain
    limit = np.quantile(np.abs(mixture), 0.999)
    assert sdr(images, sv.separate(mixture.clip(-limit, limit), RATE)) > 12


def test_one_talker_without_any_noise_is_not_lost(scene):
    mixture, images = scene(sources=1, snr=None)
    assert snr(images[:, 0], sv.separate(mixture, RATE).sum(axis=1)) > 30


def test_one_talker_comes_out_whole_and_first(scene):
    mixture, images = scene(sources=1, snr=40)
    assert snr(images[:, 0], sv.separate(mixture, RATE)[:, 0]) > 20
    assert snr(images[:, 0], sv.separate(mixture, RATE, sources=1)[:, 0]) > 20


@pytest.mark.parametrize(
    ("spare", "cause"),
    [
        (lambda x: 0 * x, "channel 1 is silent"),
        (lambda x: 0 * x + 0.1, "channel 1 is silent"),
        (lambda x: x, "channel 1 is identical to channel 0"),
        (lambda x: -0.3 * x, "scaled copy"),
    ],
)
def test_a_useless_microphone_is_named_unless_there_are_enough(plain, spare, cause):
    mixture, images, expected = plain
    three = np.column_stack([mixture[:, 0], spare(mixture[:, 0]), mixture[:, 1]])
    for channels in (three, three[:, :2]):
        with pytest.raises(ValueError, match=cause):
            sv.separate(channels, RATE)
    assert sdr(images, sv.separate(three, RATE, sources=2)) > sdr(images, expected) - 1


def test_a_dead_reference_microphone_is_named(plain):
    three = np.pad(plain[0], ((0, 0), (1, 0)))
    with pytest.raises(ValueError, match="Choose another microphone"):
        sv.separate(three, RATE, sources=2)
    assert sdr(plain[1], sv.separate(three, RATE, sources=2, microphone=1)) > 20


def test_a_microphone_that_is_nearly_dead_loses_no_speech(plain, rng):
    mixture = np.column_stack([plain[0][:, 0], 1e-6 * rng.normal(size=len(plain[0]))])
    assert snr(mixture[:, 0], sv.separate(mixture, RATE)[:, 0]) > 20


def test_integers_lists_and_odd_layouts_are_accepted_and_left_alone(plain):
    pcm = np.int16(plain[0] * 32768)
    expected = sv.separate(np.float32(pcm / 32768), RATE)
    for given in (pcm, np.int32(pcm) << 16, np.asfortranarray(pcm), pcm.repeat(2, 0)[::2] / 32768):
        given.flags.writeable = False
        np.testing.assert_allclose(sv.separate(given, RATE), expected, atol=1e-5)
    assert sv.separate((pcm / 32768).tolist(), RATE).dtype == np.float64


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (np.transpose, {}, "transpose"),
        (lambda x: x[:, 0], {}, "one channel"),
        (lambda x: np.tile(x, 5), {}, "the limit is 8"),
        (lambda x: np.insert(x, 77, np.nan, axis=0), {}, "nan at index 77, 0"),
        (np.asarray, {"sources": 3, "method": "ica"}, "sources for 2 channels"),
        (np.asarray, {"sources": 9}, "number of sources"),
        (np.asarray, {"method": "nmf"}, "Choose one of"),
        (np.asarray, {"window": 10**6}, "window"),
        (np.asarray, {"microphone": 2}, "microphone"),
    ],
)
def test_refuses_bad_input_by_name(plain, change, options, message):
    with pytest.raises(ValueError, match=message):
        sv.separate(change(plain[0]), RATE, **options)
