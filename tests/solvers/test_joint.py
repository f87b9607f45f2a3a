"""The default denoiser's solver against its reference, and against what it should find."""

from dataclasses import replace

import numpy as np
import pytest

from sottovoce.reference import joint as reference
from sottovoce.solvers.joint import Limits, Schedule, Start, band_edges, joint_noise


def gaussian(rng, *shape):
    return rng.normal(size=(*shape, 2)).view(complex)[..., 0]


def scene(rng, frames, bins, leak=0.2):
    """Speech in every other ten frames, and noise that reaches the body by two taps."""
    speech = gaussian(rng, frames, bins) * (0.01 + np.arange(frames) // 10 % 2)[:, None]
    noise = gaussian(rng, frames + 1, bins)
    body = speech + 0.6 * noise[1:] + 0.3j * noise[:-1]
    return body, noise[1:] + leak * speech, speech


def fit(body, air, schedule=None):
    limits, start = Limits.none(*body.shape), Start.seeded(body.shape[1])
    return body - joint_noise(body, air, limits, start, schedule or Schedule())


@pytest.mark.usefixtures("every_isa")
@pytest.mark.parametrize(
    ("frames", "bins", "trained", "schedule"),
    [
        (40, 280, 0, Schedule(2, 1, least_gain=0.2)),
        (133, 24, 5, Schedule()),
        (3, 8, 1, Schedule(8, 8, 2, 1, 2)),
        (30, 136, 0, Schedule(0, 0, 0)),
    ],
)
def test_it_matches_the_reference(rng, frames, bins, trained, schedule):
    body, air, _ = scene(rng, frames, bins)
    bands = len(band_edges(bins)) - 1
    mask = np.minimum(rng.uniform(0.1, 3, (frames, bands)), 1)
    limits = Limits(mask, rng.uniform(0.05, 2, bands), 0.1 * gaussian(rng, bins))
    rest = limits, Start.seeded(bins, rng.random((bins, trained)) if trained else None), schedule
    expected = reference.joint_noise(body, air, *rest)
    np.testing.assert_allclose(joint_noise(body, air, *rest), expected, atol=1e-7)

    single = joint_noise(body.astype("F", order="F"), air.astype("F"), *rest)
    assert single.dtype == np.complex64
    assert np.linalg.norm(single - expected) < 1e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize("leak", [0, 0.5j])
def test_it_finds_the_speech_whether_or_not_the_air_hears_it(rng, leak):
    body, air, speech = scene(rng, 400, 32, leak)
    assert np.linalg.norm(fit(body, air) - speech) < 0.15 * np.linalg.norm(speech)


def test_taps_that_nothing_supports_take_little_speech(rng):
    body, air = gaussian(rng, 2, 100, 8)
    # Least squares would take 31 parts in 100. The lowest bins have no Wiener gain.
    assert np.mean(np.abs(fit(body, air) - body)[:, :5] ** 2) < 0.08 * np.mean(np.abs(body) ** 2)


@pytest.mark.parametrize("silent", [np.s_[:], np.s_[0], np.s_[1], np.s_[:, :20], np.s_[..., 5:20]])
def test_silence_stays_finite(rng, silent):
    spectra = np.array(scene(rng, 50, 32)[:2], np.complex64)
    spectra[silent] = 0
    assert np.isfinite(fit(*spectra)).all()


def test_wrong_shapes_are_refused(rng):
    body, air, _ = scene(rng, 20, 16)
    limits, start = Limits.none(20, 16), Start.seeded(16)
    for arguments in (
        (body[:, :12], air[:, :12], Limits.none(20, 12), Start.seeded(12)),
        (body, air[1:], limits, start),
        (body, air, replace(limits, leak=limits.leak[1:]), start),
        (body, air, limits, Start.seeded(24)),
    ):
        with pytest.raises(ValueError, match="multiple of 8 bins"):
            joint_noise(*arguments, Schedule())
    with pytest.raises(ValueError, match="lags"):
        Schedule(lags=9)
