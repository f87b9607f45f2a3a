"""The short-time Fourier transform and its exact inverse."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Complexes, Floats

MAX_WINDOW = 1 << 20
TAPERS = ("sqrt-hann", "hann", "hamming")
_COMPILED_SIZES = {odd << shift for odd in (1, 3, 5) for shift in range(6, 16)}
_BLOCK = 1 << 16  # Samples transformed at once: few enough to stay in cache.


def frame_sizes(rate: int, window: int | None = None, hop: int | None = None) -> tuple[int, int]:
    """The window and hop in samples: by default about 64 ms, and half of the window."""
    if window is None:
        window = _usual_window(checks.rate(rate))
    window = checks.whole(window, "window", 2, MAX_WINDOW)
    return window, checks.whole(window // 2 if hop is None else hop, "hop", 1, window // 2)


def stft(
    signal: ArrayLike,
    rate: int,
    *,
    window: int | None = None,
    hop: int | None = None,
    taper: str = "sqrt-hann",
) -> Complexes:
    """The (bins, frames) spectra of one channel, or (channels, bins, frames) of several.

    ``window`` and ``hop`` are in samples. Frame ``t`` is centred on sample ``t * hop``, and the
    signal is taken as zero beyond its ends. Bins are contiguous in memory, as the kernels like.
    """
    samples = checks.audio(signal, "signal").T
    window, hop = frame_sizes(rate, window, hop)
    analysis = _tapers(taper, window, hop, samples.dtype)[0]
    *channels, length = samples.shape
    count = -(-length // hop) + 1

    padded = np.zeros((*channels, (count - 1) * hop + window), samples.dtype)
    padded[..., window // 2 : window // 2 + length] = samples
    spectra = np.empty((*channels, count, window // 2 + 1), np.result_type(samples, np.complex64))
    if _is_compiled(analysis):
        native.stft(np.atleast_2d(padded), analysis, hop, spectra.reshape(-1, *spectra.shape[-2:]))
        return spectra.mT
    frames = sliding_window_view(padded, window, axis=-1)[..., ::hop, :]
    # NumPy stays in single precision only when it is asked to normalise, so undo that here.
    analysis = analysis * window
    for block in _blocks(count, window):
        np.fft.rfft(frames[..., block, :] * analysis, norm="forward", out=spectra[..., block, :])
    return spectra.mT


def istft(
    spectra: ArrayLike,
    rate: int,
    length: int | None = None,
    *,
    window: int | None = None,
    hop: int | None = None,
    taper: str = "sqrt-hann",
) -> Floats:
    """The signal whose `stft`, with the same options, is nearest to ``spectra``."""
    values = checks.complex_array(spectra, "spectra")
    window, hop = frame_sizes(rate, window, hop)
    if values.ndim not in (2, 3) or values.shape[-2] != window // 2 + 1 or values.size == 0:
        raise ValueError(
            f"spectra has shape {values.shape}, but a window of {window} samples gives "
            f"({window // 2 + 1}, frames) or (channels, {window // 2 + 1}, frames)."
        )
    *channels, _, count = values.shape
    longest = (count - 1) * hop
    length = longest if length is None else checks.whole(length, "length", 0, longest)
    analysis, synthesis = _tapers(taper, window, hop, values.real.dtype)

    overlap = -(-window // hop)
    hops = np.zeros((*channels, count + overlap - 1, hop), analysis.dtype)
    if _is_compiled(synthesis):
        rows = np.ascontiguousarray(values.mT).reshape(-1, count, window // 2 + 1)
        native.istft(rows, synthesis, hop, hops.reshape(len(rows), -1))
    else:
        for block in _blocks(count, window):
            frames = np.fft.irfft(values[..., block].mT, window)
            _overlap_add(frames * synthesis, hops[..., block.start :, :])
    if window != 2 * hop:
        # The frames that would lie beyond each end are missing from the sum there.
        for edge, coverage in _edge_coverage(analysis * synthesis, hop, count):
            hops[..., edge, :] /= coverage
    return hops.reshape(*channels, -1)[..., window // 2 : window // 2 + length].T


@lru_cache(maxsize=32)
def _usual_window(rate: int) -> int:
    """The size nearest 64 ms whose FFT is quick, which is exact at multiples of 8 kHz."""
    sizes = [odd << shift for odd in (1, 3, 5, 9, 15, 45) for shift in range(2, 16)]
    return min(sizes, key=lambda size: abs(size - 0.064 * rate))


def _is_compiled(taper: Floats) -> bool:
    """Whether the library's own FFT, which is quicker than NumPy's, has this size and precision."""
    return taper.dtype == np.float32 and len(taper) in _COMPILED_SIZES


def _blocks(count: int, window: int) -> list[slice]:
    size = max(_BLOCK // window, 16)
    return [slice(start, start + size) for start in range(0, count, size)]


def _overlap_add(frames: Floats, hops: Floats) -> None:
    count, window = frames.shape[-2:]
    hop = hops.shape[-1]
    for index, start in enumerate(range(0, window, hop)):
        part = frames[..., start : start + hop]
        hops[..., index : index + count, : part.shape[-1]] += part


def _edge_coverage(weight: Floats, hop: int, count: int) -> list[tuple[slice, Floats]]:
    """The hops at either end whose weights do not sum to 1, and what they sum to."""
    edge = -(-len(weight) // hop) - 1
    count = min(count, edge)
    coverage = np.zeros((count + edge, hop), weight.dtype)
    _overlap_add(np.broadcast_to(weight, (count, len(weight))), coverage)
    coverage[coverage == 0] = 1
    return [(slice(count), coverage[:count]), (slice(-edge, None), coverage[count:])]


@lru_cache(maxsize=32)
def _tapers(name: str, window: int, hop: int, dtype: np.dtype[Any]) -> tuple[Floats, Floats]:
    """The analysis taper, and the synthesis taper that inverts it in the least-squares sense."""
    checks.one_of(name, "taper", TAPERS)
    cosine = np.cos(2 * np.pi * np.arange(window) / window)
    analysis = 0.54 - 0.46 * cosine if name == "hamming" else 0.5 - 0.5 * cosine
    if name == "sqrt-hann":
        analysis = np.sqrt(analysis)
    phase = np.arange(window) % hop
    synthesis = analysis / np.bincount(phase, analysis**2)[phase]
    return analysis.astype(dtype), synthesis.astype(dtype)
