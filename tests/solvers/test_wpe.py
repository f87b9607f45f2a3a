import numpy as np
import pytest

import sottovoce as sv
from sottovoce.reference.wpe import wpe as reference


def echoing(rng, channels=2, bins=11, frames=333):
    """Spectra with an echo four frames late, and the same without it."""
    dry = rng.normal(size=(channels, bins, frames, 2)).view(complex)[..., 0]
    dry *= rng.gamma(0.5, size=frames) + 0.01
    wet = dry.copy()
    for frame in range(4, frames):
        wet[..., frame] += 0.6j * wet[::-1, :, frame - 4]
    return wet, dry


@pytest.mark.parametrize(("dtype", "error"), [(np.complex64, 1e-3), (np.complex128, 1e-9)])
@pytest.mark.parametrize(
    ("channels", "taps", "delay", "shared_power"),
    [(1, 1, 1, True), (2, 10, 3, True), (2, 13, 2, False), (3, 2, 4, False), (8, 3, 2, True)],
)
def test_matches_the_reference(every_isa, rng, dtype, error, channels, taps, delay, shared_power):
    wet = echoing(rng, channels)[0].astype(dtype)
    dry = sv.wpe(wet, taps, delay, 2, shared_power=shared_power)
    assert dry.dtype == dtype
    expected = reference(wet, taps, delay, 2, shared_power)
    np.testing.assert_allclose(dry, expected, atol=error * abs(expected).max())


def test_takes_out_an_echo(rng):
    wet, dry = echoing(rng)
    assert np.linalg.norm(sv.wpe(wet, 4) - dry) < 0.05 * np.linalg.norm(wet - dry)


def test_levels_layout_and_threads_change_nothing(rng):
    wet = np.complex64(echoing(rng, bins=40)[0])
    expected, gains = sv.wpe(wet), np.float32([2.0**-60, 2.0**60])[:, None, None]
    np.testing.assert_array_equal(sv.wpe(wet.mT.copy().mT, threads=3), expected)
    np.testing.assert_allclose(sv.wpe(wet * gains) / gains, expected, atol=1e-2)


@pytest.mark.parametrize("frames", [1, 5, 200])
def test_silent_and_copied_channels_spoil_nothing(rng, frames):
    wet = np.complex64(echoing(rng, 1, frames=frames)[0][[0, 0, 0]])
    wet[2] = wet[:, 3] = 0
    dry = sv.wpe(wet)
    assert np.linalg.norm(dry) <= 1.001 * np.linalg.norm(wet)
    assert not dry[2].any()
    assert not dry[:, 3].any()


@pytest.mark.parametrize("option", [{"taps": 0}, {"taps": 129}, {"delay": 0}, {"iterations": 0}])
def test_refuses_bad_options_by_name(rng, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        sv.wpe(echoing(rng)[0], **option)
