"""The default method, on one block. docs/methods.md gives the model and the reasons for it."""

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Complexes, Floats
from sottovoce.denoising import voice_guard
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.kernels.joint import MAX_LAGS, STRIP, Schedule, Start, joint_noise, pool
from sottovoce.stft import frame_sizes, istft, stft

MIN_FRAMES = 12  #: With fewer, a third of a second, nothing can be told from chance.
KINSHIP = (2.0, 4.0)  #: Noise is removed as the evidence that the channels are related passes this.
SPEECH_RANK, NOISE_RANK = 12, 8
#: Faint templates beside a model's, which grow to hold whatever speech the model does not know.
SPARE_RANK, SPARE_LEVEL = 3, 0.05


def auto(body: Floats, air: Floats, rate: int, model: SpeechModel | None) -> Floats:
    """The speech in ``body``, whether or not the air microphone hears it too."""
    window, hop = frame_sizes(rate)
    if len(body) < MIN_FRAMES * hop:
        return body.copy()
    (y1, unit), (y2, _) = _spectra(body, rate), _spectra(air, rate)
    bins = _occupied_bins(y1)
    p1, p2 = np.abs(y1[:, :bins]) ** 2, np.abs(y2[:, :bins]) ** 2
    live = _sounding(body, hop) & _sounding(air, hop) & _air_works(p1, p2)
    if live.sum() < MIN_FRAMES:
        return body.copy()
    frames = slice(None) if live.all() else live
    p1, p2 = p1[frames], p2[frames]

    levels = voice_guard.Levels(p1, p2)
    trust = float(voice_guard.ramp(levels.kinship(), KINSHIP))
    if trust == 0:
        return body.copy()
    path = None if model is None else model.air_path_at(rate, window)
    limits = voice_guard.limits(p1, p2, levels, path is not None and levels.resembles(path, y1, y2))
    trained = (
        None if model is None else pool(model.templates_at(rate, window, compact=True)[:bins].T)
    )
    start = _start(len(limits.gain), trained)
    noise = joint_noise(y1[frames, :bins], y2[frames, :bins], limits, start, _schedule(len(p1)))

    y1.fill(0)
    y1[frames, :bins] = noise
    return body - np.multiply(istft(y1.T, rate, len(body)), trust * unit, dtype=body.dtype)


def _spectra(signal: Floats, rate: int) -> tuple[Complexes, float]:
    """(frames, bins) in float32, with no offset and a mean power near 1; and their unit."""
    peak = max(float(signal.max()), -float(signal.min())) or 1.0
    centred = signal / peak
    centred -= centred.mean()
    centred = centred.astype(np.float32, copy=False)
    level = float(np.sqrt(centred @ centred / len(centred) * frame_sizes(rate)[1])) or 1.0
    centred /= level
    return stft(centred, rate).T, peak * level


def _occupied_bins(body: Complexes) -> int:
    """All the bins up to 8 kHz, and above that as many as hold 99.99 % of the body's power."""
    top: int = body.shape[1] // STRIP * STRIP
    if top <= 512:
        return top
    cumulative = np.cumsum(np.mean(np.abs(body[::4, STRIP:top]) ** 2, axis=0), dtype=float)
    last = STRIP + int(np.searchsorted(cumulative, 0.9999 * cumulative[-1]))
    return max(512, (last // STRIP + 1) * STRIP)


def _sounding(signal: Floats, hop: int) -> NDArray[np.bool_]:
    """The frames of which neither half is digital silence."""
    changes = np.append(signal[1:] != signal[:-1], True)
    changes[hop - 1 :: hop] = False
    halves = np.pad(np.logical_or.reduceat(changes, np.arange(0, len(signal), hop)), 1, "edge")
    sounding: NDArray[np.bool_] = halves[:-1] & halves[1:]
    return sounding


def _air_works(body: Floats, air: Floats) -> NDArray[np.bool_]:
    """The frames in which the air channel is not nearly dead, by each channel's usual level."""
    body, air = (power[:, STRIP:].sum(axis=1) for power in (body, air))
    body, air = (power / (np.quantile(power, 0.9) + 1e-12) for power in (body, air))
    works: NDArray[np.bool_] = (air > np.maximum(1e-3 * body, 1e-6)) & (body > 1e-6 * air)
    return works


def _schedule(frames: int) -> Schedule:
    """A tap needs many frames to be worth fitting."""
    return Schedule(lags=min(max(frames // 25, 1), MAX_LAGS), neighbour_lags=min(frames // 80, 3))


def _start(bands: int, trained: Floats | None) -> Start:
    shapes = np.random.default_rng(0).uniform(0.5, 1.5, (bands, SPEECH_RANK + NOISE_RANK)).T
    speech, noise = shapes[:SPEECH_RANK], shapes[SPEECH_RANK:]
    if trained is None:
        return Start(speech[:0], speech, noise)
    return Start(trained, SPARE_LEVEL * speech[:SPARE_RANK], noise)
