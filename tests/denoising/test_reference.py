"""The default denoiser against its NumPy reference, and its solver against what it should find."""

import numpy as np
import pytest

import sottovoce as sv
from sottovoce._native import native
from sottovoce.denoising import methods
from sottovoce.evaluation import snr
from sottovoce.reference import offline as reference
from tests import worn

RATE = worn.RATE


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize(("seconds", "murmur"), [(0.7, False), (2.7, True), (7.8, False)])
def test_it_matches_the_reference(seconds, murmur):
    take = worn.wearer(1, seconds, murmur=murmur).plus(worn.crowd(1, seconds), 5, -10)
    body, air = take.noisy.T.astype("f4")
    weights = native.offline_weights()
    speech = methods.native.Denoised(body, air[None], RATE, 0, b"", weights).speech()
    assert snr(reference.denoise(body, air, weights), speech) > 60


def solved(body, air):
    body, air = np.float32([body, air])
    fit = native.Denoised(body, air[None], RATE, 0, b"", native.offline_weights())
    real, imaginary = fit.estimate().swapaxes(0, 1)
    return reference.signal(real + 1j * imaginary, body)


@pytest.mark.parametrize("leak", [0, 0.5])
def test_the_canceller_finds_the_speech_whether_or_not_the_air_hears_it(rng, leak):
    speech = worn.wearer(2, 12, murmur=True).voice[:, 0]
    noise = rng.normal(size=len(speech))
    body = speech + 0.6 * noise + 0.3 * np.roll(noise, 512)
    assert np.linalg.norm(solved(body, noise + leak * speech) - speech) < 0.25 * len(speech) ** 0.5


def test_taps_that_nothing_supports_take_little_speech(rng):
    body, air, shared = rng.normal(size=(3, 100 * 512))
    shared = np.convolve(shared, np.hanning(41) * np.cos(np.arange(41) / 2) / 4, "same")
    # Least squares would take 31 parts in 100. The lowest bins have no Wiener gain.
    before, after = (sv.stft(x, RATE)[:5] for x in (body, solved(body + shared, air + shared)))
    assert np.linalg.norm(after - before) ** 2 < 0.08 * np.linalg.norm(before) ** 2
