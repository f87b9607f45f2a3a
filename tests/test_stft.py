import numpy as np
import pytest

import sottovoce as sv


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 5e-6), (np.float64, 1e-14)])
@pytest.mark.parametrize("taper", ["sqrt-hann", "hann", "hamming"])
@pytest.mark.parametrize(("window", "hop"), [(16, 8), (16, 4), (15, 7), (21, 4), (2, 1), (64, 1)])
def test_the_inverse_is_exact_at_every_length(rng, dtype, tolerance, taper, window, hop):
    options = {"window": window, "hop": hop, "taper": taper}
    for length in range(3 * window):
        signal = rng.standard_normal(length).astype(dtype)
        restored = sv.istft(sv.stft(signal, 8000, **options), 8000, length, **options)
        assert restored.dtype == dtype
        np.testing.assert_allclose(restored, signal, rtol=0, atol=tolerance)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000, 96000])
def test_defaults_follow_the_rate(rng, rate):
    signal = rng.standard_normal((3 * rate + 1, 2))
    spectra = sv.stft(signal, rate)
    assert 2 * (spectra.shape[1] - 1) / rate == pytest.approx(0.064, rel=0.07)
    np.testing.assert_allclose(sv.istft(spectra, rate, length=len(signal)), signal, atol=1e-13)


def test_it_agrees_with_scipy(rng):
    signal = rng.standard_normal(40 * 512)
    scipy_signal = pytest.importorskip("scipy.signal")
    taper = np.sqrt(scipy_signal.get_window("hann", 1024))
    expected = scipy_signal.ShortTimeFFT(taper, 512, 16000, phase_shift=None).stft(signal)
    np.testing.assert_allclose(sv.stft(signal, 16000), expected, atol=1e-11)


@pytest.mark.parametrize(("window", "hop"), [(64, 7), (320, 160), (768, 192), (32768, 8192)])
@pytest.mark.parametrize("shape", [(70_001,), (70_001, 3)])
def test_the_compiled_transform_agrees_with_numpys(rng, window, hop, shape):
    options, signal = {"window": window, "hop": hop}, rng.standard_normal(shape)
    exact, spectra = (sv.stft(signal.astype(kind), 16000, **options) for kind in "df")
    np.testing.assert_allclose(spectra, exact, atol=2e-6 * abs(exact).max())
    changed = np.asfortranarray(exact * np.exp(1j * rng.random(exact.shape)))
    exact, restored = (sv.istft(changed.astype(kind), 16000, **options) for kind in "DF")
    np.testing.assert_allclose(restored, exact, atol=1e-5)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="pass its transpose"):
        sv.stft(np.zeros((2, 16000)), 16000)
    with pytest.raises(ValueError, match="hop is 600"):
        sv.stft([0.0], 16000, hop=600)
    with pytest.raises(ValueError, match="sample rate"):
        sv.stft([0.0], 16)
    with pytest.raises(ValueError, match="window of 512 samples"):
        sv.istft(np.zeros((513, 4)), 8000)
    with pytest.raises(ValueError, match="length is 5000"):
        sv.istft(np.zeros((513, 4)), 16000, 5000)
