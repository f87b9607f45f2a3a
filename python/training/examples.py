"""A take as the network meets it: what it observes in each band, and what it should answer."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from tqdm import trange

from sottovoce.checks import Complexes, Floats
from sottovoce.reference.wearer import observe, pool
from sottovoce.simulation.shapes import RATE
from sottovoce.stft import stft

BRISK_HOP, SLOW_HOP = 256, 512


def slow_spectra(channels: Floats) -> Complexes:
    """(channels, frames, bins), framed as the whole-file denoiser frames them."""
    return stft(channels.T, RATE).swapaxes(1, 2)[..., :512] / np.float32(SLOW_HOP**0.5)


def brisk_spectra(channels: Floats) -> Complexes:
    """The same for a stream, whose window rises slowly and falls within its last 8 ms."""
    rise, fall = (np.sin(np.pi / 2 * (np.arange(size) + 0.5) / size) for size in (384, 128))
    window = np.r_[rise**2.6, fall[::-1] ** 0.41].astype(np.float32)
    frames = sliding_window_view(np.pad(channels, [(0, 0), (256, 0)]), 512, axis=1)
    return np.fft.rfft(frames[:, ::BRISK_HOP] * window, norm="ortho")[..., :256]


def answers(
    spectra: Complexes, primary: Complexes, estimate: Complexes, wanted: Complexes
) -> Floats:
    """(frames, 8, bands): the voice's share of each channel, and six inner products.

    ``spectra`` are those of a take's four channels. The products are among the ``wanted`` voice
    and the errors of ``primary`` and ``estimate``, which give the error of any gain and blend.
    """

    def product(a: Complexes, b: Complexes) -> Floats:
        return pool(a.real * b.real + a.imag * b.imag, a.shape[-1] // 256)

    noisy, voice = spectra[:2], spectra[2:]
    heard, rest = product(voice, voice), product(noisy - voice, noisy - voice)
    s, p, c = wanted, primary - wanted, estimate - wanted
    products = [product(a, b) for a, b in ((s, s), (s, p), (s, c), (p, p), (p, c), (c, c))]
    return np.stack([*(heard / (heard + rest + 1e-30)), *products], axis=1)


def example(spectra: Complexes, estimate: Complexes, primary: int = 0) -> Floats:
    """Observations and answers, (frames, 16, bands), for the voice in channel ``primary``."""
    seen = observe(spectra[0], spectra[1], estimate, spectra[primary])
    wanted = answers(spectra, spectra[primary], estimate, spectra[2 + primary])
    return np.concatenate([seen, wanted], axis=1)


def unfiltered(spectra: Complexes) -> Floats:
    return example(spectra, spectra[0])


def drawn(make: Callable[[], Floats], count: int) -> Tensor:
    """``count`` examples, in half the memory."""
    first = torch.from_numpy(make()).bfloat16()
    made = first.repeat(count, 1, 1, 1)
    for number in trange(1, count, desc="Examples", mininterval=20):
        made[number] = torch.from_numpy(make())
    return made


def gathered(make: Callable[[Floats], Floats], takes: Floats) -> Tensor:
    """``make(take)`` for every take."""
    rest = iter(takes)
    return drawn(lambda: make(np.array(next(rest))), len(takes))
