import numpy as np
import pytest

import sottovoce as sv
from sottovoce.reference import semi_bss as reference


def scene(rng, bins, frames):
    """Sparse speech, and spectra in which a noise reaches the body through one gain a bin."""
    speech, noise = rng.standard_normal((2, bins, frames, 2)) @ [1, 1j]
    speech *= rng.random(frames) < 0.5
    path = np.exp(2j * np.pi * rng.random((bins, 1)))
    return speech, np.array([speech + path * noise, 40 * noise])


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex64, 1e-3), (np.complex128, 1e-9)])
@pytest.mark.parametrize(("bins", "frames"), [(1, 2), (7, 3), (16, 50), (37, 201)])
def test_it_agrees_with_the_reference(every_isa, rng, dtype, tolerance, bins, frames):
    spectra = scene(rng, bins, frames)[1].astype(dtype)
    fit, expected = sv.semi_bss(spectra, 10), reference.semi_bss(spectra, 10)
    assert fit.speech.dtype == dtype
    np.testing.assert_allclose(fit.speech, expected.speech, rtol=tolerance)
    np.testing.assert_allclose(fit.demixing, expected.demixing, rtol=tolerance)


def test_it_cancels_a_fixed_source(rng):
    speech, spectra = scene(rng, 20, 400)
    fit = sv.semi_bss(spectra)
    assert np.linalg.norm(fit.speech - speech) < 0.05 * np.linalg.norm(spectra[0] - speech)
    np.testing.assert_allclose(np.einsum("fc,cft->ft", fit.demixing[:, 0], spectra), fit.speech)


@pytest.mark.parametrize("levels", [(1e-6, 1e6), (1e6, 1e-6), (1e-18, 1e-18), (1e18, 1e18)])
def test_levels_do_not_matter(rng, levels):
    spectra = scene(rng, 20, 100)[1].astype(np.complex64)
    scaled = sv.semi_bss(spectra * np.float32(levels)[:, None, None], 50).speech / levels[0]
    np.testing.assert_allclose(scaled, sv.semi_bss(spectra, 50).speech, atol=1e-4)


def test_a_silent_bin_spoils_no_other(rng):
    spectra = scene(rng, 20, 100)[1].astype(np.complex64)
    expected = sv.semi_bss(spectra, 20_000).speech
    spectra[:, 3], spectra[1, 4], spectra[0, 5] = 0, 0, 0
    expected[3:6] = spectra[0, 3:6]
    fit = sv.semi_bss(spectra, 20_000)
    assert np.array_equal(fit.speech, expected)
    assert np.isfinite(fit.demixing).all()


def test_threads_and_layout_do_not_change_the_result(rng):
    spectra = scene(rng, 70, 100)[1]
    threaded = sv.semi_bss(np.asfortranarray(spectra), threads=3)
    assert np.array_equal(threaded.speech, sv.semi_bss(spectra).speech)


@pytest.mark.parametrize(
    ("spectra", "options", "message"),
    [
        (np.ones((3, 4, 5)), {}, "body then air"),
        (np.ones((4, 5)), {}, "channels, bins, frames"),
        (np.full((2, 1, 1), np.inf), {}, "index 0, 0, 0"),
        (np.ones((2, 4, 5)), {"step": 3}, "diverge"),
    ],
)
def test_bad_input_is_named(spectra, options, message):
    with pytest.raises(ValueError, match=message):
        sv.semi_bss(spectra, **options)
