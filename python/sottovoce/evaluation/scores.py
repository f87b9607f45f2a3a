"""How close an estimate is to its reference. Higher is better for every score.

A score that cannot be computed, because either signal is silent or too short, is NaN.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce import checks, extras
from sottovoce.checks import Floats
from sottovoce.io import audio
from sottovoce.simulation.acoustics import doubles

# Ratios stop here, so that one perfect or hopeless estimate cannot make a mean infinite.
LIMIT_DB = 100.0
BSS_FILTER_TAPS = 512
ROW = 2048


def snr(reference: ArrayLike, estimate: ArrayLike) -> float:
    """10 log10(‖s‖² / ‖ŝ - s‖²) in dB, with no gain or delay fitted."""
    s, y = _pair(reference, estimate)
    return _decibels(_energy(s), _energy(y - s)) if _heard(s, y) else math.nan


def si_sdr(reference: ArrayLike, estimate: ArrayLike) -> float:
    """Scale-invariant SDR in dB: the SNR against the best-fitting multiple of the reference."""
    s, y = _pair(reference, estimate)
    if not (speech := _energy(s)) or not _heard(s, y):
        return math.nan
    gain = _dot(s, y) / speech
    error = gain * s
    error -= y
    return _decibels(gain**2 * speech, _energy(error))


def segmental_snr(reference: ArrayLike, estimate: ArrayLike, rate: int) -> float:
    """The mean SNR of 32 ms frames, each held between -10 and 35 dB.

    Frames in which the reference is digitally silent are left out.
    """
    s, y = _pair(reference, estimate)
    length = round(0.032 * checks.rate(rate))
    whole = len(s) - len(s) % length
    frames, errors = s[:whole].reshape(-1, length), (y - s)[:whole].reshape(-1, length)
    speech, noise = np.vecdot(frames, frames), np.vecdot(errors, errors)
    heard = speech > 0
    ratios = np.clip(noise[heard] / speech[heard], 10**-3.5, 10)
    return float(-10 * np.log10(ratios).mean(dtype=float)) if _heard(heard, y) else math.nan


def spectral_match(reference: ArrayLike, estimate: ArrayLike, rate: int) -> float:
    """P = 10 log10(‖S‖ / ‖|S| - |Y|‖) of Liu et al., on spectrograms of unit norm.

    It ignores phase and overall level. As a ratio of norms it is half the usual dB.
    The window is a 20 ms Hamming, and the hop 10 ms.
    """
    s, y = _pair(reference, estimate)
    length = round(0.020 * checks.rate(rate))
    if len(s) < length or not _heard(s, y):
        return math.nan

    taper = np.hamming(length)

    def unit_magnitudes(signal: Floats) -> Floats:
        frames = np.lib.stride_tricks.sliding_window_view(signal, length)[:: length // 2]
        magnitudes = np.empty((len(frames), length // 2 + 1))
        for start in range(0, len(frames), 128):  # a block at a time, which stays in cache
            block = slice(start, start + 128)
            np.abs(np.fft.rfft(frames[block] * taper), out=magnitudes[block])
        magnitudes /= math.sqrt(_energy(magnitudes.ravel())) or 1.0
        return magnitudes.ravel()

    return _decibels(1.0, _energy(unit_magnitudes(s) - unit_magnitudes(y))) / 2


def stoi(reference: ArrayLike, estimate: ArrayLike, rate: int) -> float:
    """Short-time objective intelligibility, from 0 to 1, by pystoi. It needs 0.4 s of speech."""
    with extras.needs("eval"):
        import pystoi

    s, y = _pair(reference, estimate)
    if len(s) < 0.4 * checks.rate(rate) or not _heard(s, y):
        return math.nan
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Not enough STFT frames")
        value = float(pystoi.stoi(_levelled(s), _levelled(y), checks.rate(rate)))
    too_little_speech = 1e-5
    return math.nan if value == too_little_speech else value


def pesq(reference: ArrayLike, estimate: ArrayLike, rate: int) -> float:
    """PESQ (ITU-T P.862), from 1 to 4.6, by pesq: wide-band, or narrow-band below 16 kHz."""
    with extras.needs("pesq"):
        import pesq as library

    s, y = _pair(reference, estimate)
    if len(s) < 0.25 * checks.rate(rate) or not _heard(s, y):
        return math.nan
    native_rate, mode = (16000, "wb") if rate >= 16000 else (8000, "nb")
    both = audio.resample(np.stack([s, y], axis=1) / np.abs(s).max(), rate, native_rate)
    values, codes_for_errors = [], library.PesqError.RETURN_VALUES
    # The standard's code overruns its table of 50 utterances on long recordings.
    for piece in np.array_split(both, math.ceil(len(s) / (20 * rate))):
        said, heard = piece.T
        if said.any() and not heard.any():
            values.append(1.0)
        elif said.any():
            values.append(library.pesq(native_rate, said, heard, mode, codes_for_errors))
    scored = [value for value in values if value > 0]  # the rest are codes for "no speech found"
    return float(np.mean(scored)) if scored else math.nan


def sdr(references: ArrayLike, estimates: ArrayLike) -> float:
    """BSS-eval's signal-to-distortion ratio in dB, by fast_bss_eval.

    Given `(samples, sources)` arrays, it is the mean over sources in the best order.
    """
    with extras.needs("eval"):
        import fast_bss_eval

    s, y = _source_rows(references, estimates)
    if not _long_and_loud_enough(s, y):
        return math.nan
    return float(fast_bss_eval.sdr(s, y, BSS_FILTER_TAPS, clamp_db=LIMIT_DB).mean())


class BssEval(NamedTuple):
    """Ratios in dB for each reference, and the index of the estimate that it was paired with."""

    sdr: Floats
    sir: Floats
    sar: Floats
    order: NDArray[np.intp]


def bss_eval(references: ArrayLike, estimates: ArrayLike) -> BssEval:
    """BSS-eval's three ratios for `(samples, sources)` arrays, by fast_bss_eval."""
    with extras.needs("eval"):
        import fast_bss_eval

    s, y = _source_rows(references, estimates)
    if not _long_and_loud_enough(s, y):
        missing = np.full(len(s), math.nan)
        return BssEval(missing, missing.copy(), missing.copy(), np.arange(len(s)))
    return BssEval(*fast_bss_eval.bss_eval_sources(s, y, BSS_FILTER_TAPS, clamp_db=LIMIT_DB))


class Score(NamedTuple):
    """A score as reports use it."""

    title: str
    decimals: int
    compute: Callable[[Floats, Floats, int], float]


SCORES = {
    "snr": Score("SNR (dB)", 1, lambda s, y, _: snr(s, y)),
    "si_sdr": Score("SI-SDR (dB)", 1, lambda s, y, _: si_sdr(s, y)),
    "segmental_snr": Score("Segmental SNR (dB)", 1, segmental_snr),
    "spectral_match": Score("Spectral match P (dB)", 2, spectral_match),
    "stoi": Score("STOI", 3, stoi),
    "pesq": Score("PESQ", 2, pesq),
    "sdr": Score("SDR (dB)", 1, lambda s, y, _: sdr(s, y)),
}


def _pair(reference: ArrayLike, estimate: ArrayLike) -> tuple[Floats, Floats]:
    s, y = checks.audio(reference, "reference"), checks.audio(estimate, "estimate")
    if s.ndim != 1 or s.shape != y.shape:
        raise ValueError(
            f"The reference has shape {s.shape} and the estimate {y.shape}. "
            "Give one channel of each, of equal length."
        )
    return s, y


def _source_rows(references: ArrayLike, estimates: ArrayLike) -> tuple[Floats, Floats]:
    s, y = doubles(references, "references"), doubles(estimates, "estimates")
    if s.shape != y.shape or (s.ndim == 2 and 0 < len(s) < s.shape[1]):
        raise ValueError(
            f"The references have shape {s.shape} and the estimates {y.shape}. "
            "Give both as (samples, sources)."
        )
    return _levelled(np.atleast_2d(s.T)), _levelled(np.atleast_2d(y.T))


def _levelled(rows: Floats) -> Floats:
    """With peaks of 1, since the libraries add absolute constants to their divisors."""
    peaks = np.abs(rows).max(axis=-1, keepdims=True, initial=0).astype(float)
    return np.asarray(rows / np.where(peaks > 0, peaks, 1))


def _heard(*signals: NDArray[Any]) -> bool:
    return all(signal[:ROW].any() or signal.any() for signal in signals)


def _long_and_loud_enough(s: Floats, y: Floats) -> bool:
    # On less, the distortion filters can fit anything.
    return s.shape[1] > 2 * BSS_FILTER_TAPS * len(s) and _heard(*s, *y)


def _dot(a: Floats, b: Floats) -> float:
    """Summed in short rows: that keeps float32 accurate, and keeps BLAS from starting threads."""
    whole = len(a) - len(a) % ROW
    rows = np.vecdot(a[:whole].reshape(-1, ROW), b[:whole].reshape(-1, ROW))
    return float(rows.sum(dtype=np.float64) + a[whole:] @ b[whole:])


def _energy(signal: Floats) -> float:
    return _dot(signal, signal)


def _decibels(signal: float, noise: float) -> float:
    if signal == 0 or noise == 0:
        return LIMIT_DB if signal else -LIMIT_DB
    return min(max(10 * math.log10(signal / noise), -LIMIT_DB), LIMIT_DB)
