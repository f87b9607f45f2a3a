import numpy as np
import pytest

import sottovoce as sv
from sottovoce.evaluation import mix_sources, sdr, snr
from sottovoce.io import audio
from sottovoce.separation import movement
from sottovoce.separation.learning import METHODS, Learner
from sottovoce.separation.streams import pieces_of

RATE = 8000
every_method = pytest.mark.parametrize("method", METHODS)


def worst_snr(images, outputs):
    """No filter, gain or delay is fitted, so the level and alignment must be right as well."""
    return min(max(snr(image, output) for output in outputs.T) for image in images.T)


@every_method
@pytest.mark.parametrize(("sources", "channels"), [(2, 2), (3, 3), (2, 4)])
def test_gives_each_source_as_microphone_0_hears_it(scene, method, sources, channels):
    mixture, images = scene(sources, channels, seconds=6)
    outputs = sv.separate(mixture, RATE, sources=sources, method=method)
    assert (outputs.shape, outputs.dtype) == (images.shape, np.float32)
    assert worst_snr(images, outputs) > (18 if method == "auto" else 10)
    assert (np.diff(outputs.std(axis=0)) < 0).all()


def test_spare_microphones_give_quiet_outputs_last(scene):
    mixture, images = scene(2, 5)
    outputs = sv.separate(mixture, RATE)
    assert worst_snr(images, outputs[:, :2]) > 18
    assert outputs[:, 2:].std() < 0.1 * outputs[:, 1].std()


@pytest.mark.parametrize("noise", [None, 40])
def test_steady_tones_that_share_no_bin_are_separated(noise):
    time = np.arange(4 * 16_000) / 16_000
    tones = [
        np.sin(np.pi * pace * time + pace) ** 2
        * sum(np.sin(2 * np.pi * n * pitch * time) / n for n in range(1, 12))
        for pitch, pace in ((131, 2.6), (223, 3.7))
    ]
    mixture, images = mix_sources(tones, [[[0.5, 0.25]], [[0.25, 0.5]]], sensor_snr=noise)
    assert worst_snr(images, sv.separate(mixture, 16_000)) > 20


def test_the_sources_add_up_to_the_chosen_microphone(scene):
    mixture = scene(3, 3)[0]
    for method, least in (("auto", 35), ("ica", 80)):
        outputs = sv.separate(mixture, RATE, method=method, microphone=2)
        assert snr(mixture[:, 2], outputs.sum(axis=1)) > least


def test_the_window_follows_the_room(scene):
    dry, (mixture, images) = scene(seconds=8)[0], scene(seconds=8, echo=0.15)
    found = sv.separate_spectra(mixture, RATE)
    assert sv.separate_spectra(dry, RATE).window <= 1024 < found.window
    short = sv.separate(mixture, RATE, window=512)
    assert sdr(images, found.signals()) > sdr(images, short) + 3


@pytest.mark.parametrize("window", [250, 4096])
def test_a_given_window_is_used(scene, window):
    mixture, images = scene()
    found = sv.separate_spectra(mixture, RATE, window=window)
    assert found.spectra.shape[:2] == (2, window // 2 + 1)
    assert sdr(images, found.signals()) > 10


@pytest.mark.parametrize(("noise", "gain"), [(15, 0.5), (None, -0.2)])
def test_removing_hiss_helps_in_noise_and_is_harmless_without(scene, noise, gain):
    mixture, images = scene(snr=noise)
    linear = sv.separate_spectra(mixture, RATE).signals()
    assert sdr(images, sv.separate(mixture, RATE)) > sdr(images, linear) + gain


@pytest.mark.parametrize("size", [777, 9000])
def test_blocks_give_what_one_array_does(scene, size, monkeypatch):
    monkeypatch.setattr(movement, "LEAK_SECONDS", 4)
    monkeypatch.setattr(movement, "LEAK_OVERLAP", 1)
    mixture = scene(snr=20, seconds=12)[0]
    learner = Learner(2, RATE, window=1001)
    [separator] = learner.listen(lambda _: pieces_of(mixture, 4 * RATE), len(mixture), [0])
    blocks = list(separator.sources(pieces_of(mixture, size)))
    assert len(blocks) > 2
    np.testing.assert_allclose(
        np.concatenate(blocks), np.concatenate([*separator.sources([mixture])]), atol=1e-6
    )


def test_a_talker_who_speaks_once_in_a_long_recording_is_found(scene):
    dry = np.tile(scene()[1], (50, 1))
    speech = slice(108 * RATE, 112 * RATE)
    dry[: speech.start, 1] = dry[speech.stop :, 1] = 0
    dry[speech, 0] *= 0.3  # So the piece with both talkers is not the loudest.
    dry[:, 1] *= 0.3
    outputs = sv.separate(dry @ np.float32([[1, 0.5], [1, -0.7]]), RATE)
    assert worst_snr(dry[speech], outputs[speech]) > 20


@pytest.mark.parametrize("rate", [4000, 11_025, 44_100, 96_000])
def test_any_rate(scene, rate):
    mixture, images = scene(seconds=3)
    outputs = sv.separate(audio.resample(mixture, RATE, rate), rate)
    assert worst_snr(audio.resample(images, RATE, rate), outputs) > 15


def test_threads_change_nothing(scene):
    mixture = scene(3, 3)[0]
    np.testing.assert_array_equal(sv.separate(mixture, RATE, threads=3), sv.separate(mixture, RATE))


@pytest.mark.parametrize(("room", "least"), [("kemar", 33.1 + 1), ("room_a", 9.3 + 1)])
def test_beats_the_best_peer_by_a_decibel_on_real_rooms(shared, room, least):
    def read(path):
        return audio.resample(*audio.read(path), 16_000)

    talkers = [
        np.concatenate([read(path) for path in sorted(folder.glob("*.flac"))[:4]])[:128_000]
        for folder in (shared / "data/talkers/bdl", shared / "data/talkers/slt")
    ]
    scores = []
    for azimuths in ((20, 320), (45, 350), (80, 300)):
        responses = [read(shared / f"data/rooms/{room}/az{a:03}.flac") for a in azimuths]
        mixture = mix_sources([x / x.std() for x in talkers], responses, sensor_snr=40)
        scores.append(sdr(mixture.clean, sv.separate(mixture.noisy, 16_000)))
    assert np.mean(scores) > least


def test_the_filters_give_the_spectra(scene):
    mixture = scene()[0]
    found = sv.separate_spectra(mixture, RATE)
    spectra = sv.stft(mixture, RATE, window=found.window, hop=found.hop)
    np.testing.assert_allclose(
        np.einsum("fkc,cft->kft", found.filters, spectra), found.spectra, atol=1e-4
    )


@pytest.mark.parametrize("sources", [2, 3])
def test_every_source_at_every_microphone(scene, sources):
    mixture = scene(sources)[0] * np.float32([1, 50])
    images = sv.separate_images(mixture, RATE, sources=sources)
    np.testing.assert_array_equal(images[..., 0], sv.separate(mixture, RATE, sources=sources))
    assert snr(mixture[:, 1], images[..., 1].sum(axis=1)) > 30
    envelopes = abs(images).reshape(-1, 400, sources, 2).mean(axis=1)
    alike = np.corrcoef(envelopes[..., 0].T, envelopes[..., 1].T)[:sources, sources:]
    assert alike.argmax(axis=1).tolist() == list(range(sources))


@pytest.mark.parametrize(("sources", "channels", "seconds"), [(3, 2, 26), (4, 3, 6)])
def test_more_sources_than_microphones(scene, sources, channels, seconds):
    """The longer recording takes two segments, which must agree on the order."""
    mixture, images = scene(sources, channels, seconds)
    outputs = sv.separate(mixture, RATE, sources=sources)
    assert (outputs.shape, outputs.dtype) == (images.shape, np.float32)
    assert sdr(images, outputs) > 6


@pytest.mark.slow
def test_giving_the_count_does_no_harm_on_a_noisy_array(scene, rng):
    mixture, images = scene(3, 8, echo=0.02)
    mixture += (
        mixture.std() * rng.normal(size=mixture.shape) * [0.03, 0.03, 2, 0.03, 0.1, 1, 1, 0.1]
    )
    uncounted = worst_snr(images, sv.separate(mixture, RATE))
    assert worst_snr(images, sv.separate(mixture, RATE, sources=3)) > uncounted - 0.5


@pytest.mark.parametrize("length", [0, 1, 300, 3000])
def test_a_short_recording_survives_dereverberation_and_clustering(rng, length):
    noise = rng.normal(size=(length, 2))
    assert np.linalg.norm(sv.dereverberate(noise, RATE) - noise) <= 0.5 * np.linalg.norm(noise)
    outputs = sv.separate(noise, RATE, sources=3, dereverberate=True)
    assert np.linalg.norm(outputs.sum(axis=1) - noise[:, 0]) <= 0.7 * np.linalg.norm(noise[:, 0])
