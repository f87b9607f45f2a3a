"""The default method, on one block. docs/methods.md gives the model and the reasons for it."""

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Complexes, Floats
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.denoising.voice_guard import VoiceGuard, around, phase_agreement, ramp
from sottovoce.solvers.joint import MAX_LAGS, STRIP, Schedule, Start, joint_noise
from sottovoce.stft import frame_sizes, istft, stft

MIN_FRAMES = 39  #: With fewer, under 1.2 s, one word cannot be told from a noise.
KINSHIP = (3.0, 5.0)  #: Noise is removed as the evidence that the channels are related passes this.
LEAST_GAIN = 0.2  #: Deeper holes take weak speech with them, and leave the rest ringing.
INFRASONIC_BINS = 3  #: Below 40 Hz a pulse drifts so slowly that any filter seems to predict it.


def auto(body: Floats, air: Floats, rate: int, model: SpeechModel | None) -> Floats:
    """The speech in ``body``, whether or not the air microphone hears it too."""
    window, hop = frame_sizes(rate)
    live = _sounding(body, hop) & _sounding(air, hop)
    if live.sum() < MIN_FRAMES:
        return body.copy()
    (spectra, unit), (air_spectra, _) = _spectra(body, rate), _spectra(air, rate)
    bins = _occupied_bins(spectra)
    live[live] = _both_work(spectra[:, :bins], air_spectra[:, :bins], live)
    if live.sum() < MIN_FRAMES:
        return body.copy()

    cells = np.s_[:, :bins] if live.all() else np.s_[live, :bins]
    y1, y2 = spectra[cells], air_spectra[cells]
    guard = VoiceGuard(y1, y2)
    trust = float(ramp(guard.kinship(), KINSHIP))
    if trust == 0:
        return body.copy()
    limits = guard.limits(None if model is None else model.air_path_at(rate, window))
    trained = None if model is None else model.templates_at(rate, window, compact=True)[:bins]
    noise = joint_noise(y1, y2, limits, Start.seeded(bins, trained), _schedule(limits.mask))

    noise[:, :INFRASONIC_BINS] = 0
    spectra.fill(0)
    spectra[cells] = noise * (trust * unit)
    return body - istft(spectra.T, rate, len(body))


def _spectra(signal: Floats, rate: int) -> tuple[Complexes, float]:
    """(frames, bins) with no offset and a mean power near 1; and the unit that they are in."""
    centred = signal - signal.mean()
    unit = float(np.sqrt(centred @ centred / len(centred) * frame_sizes(rate)[1])) or 1.0
    centred /= unit
    return stft(centred, rate).T, unit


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
    starts = np.arange(0, len(signal), hop)
    moves = np.maximum.reduceat(signal, starts) > np.minimum.reduceat(signal, starts)
    halves = np.concatenate([moves[:1], moves, moves[-1:]])
    sounding: NDArray[np.bool_] = halves[:-1] & halves[1:]
    return sounding


def _both_work(body: Complexes, air: Complexes, frames: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Those of ``frames`` in which both channels work, judging by their usual levels."""
    powers = np.array([np.vecdot(y[:, STRIP:], y[:, STRIP:]).real[frames] for y in (body, air)])
    usual = np.sort(powers)[:, powers.shape[1] * 9 // 10, None]
    p1, p2 = powers / (usual + 1e-12)
    dead = (p1 < 1e-4 * p2) | (p2 < np.maximum(1e-3 * p1, 1e-6))
    near1, near2 = around(p1, np.max), around(p2, np.max)
    dead |= near2 < 1e-3 * near1  # The weak speech in a stretch where the air channel is dead.
    dead |= near1 < 1e-4  # Near silence, against which any noise would seem to rise with speech.
    loud = p2 > 30 * np.maximum(p1, 1)
    if loud.any():
        # A tap or a gust on the air microphone, unless the body microphone heard it too.
        rows = np.flatnonzero(frames)[loud]
        dead |= loud & (phase_agreement(body[rows], air[rows]) < KINSHIP[1])
    works: NDArray[np.bool_] = ~dead
    return works


def _schedule(mask: Floats) -> Schedule:
    """A tap needs many frames to be worth fitting, and a reference that is mostly unmasked."""
    unmasked = mask[:, :64].mean()  # Up to 1 kHz.
    frames = len(mask) if unmasked > 0.8 else min(len(mask), 75)
    lags = min(max(frames // 25, 1), MAX_LAGS)
    return Schedule(lags, neighbour_lags=min(frames // 80, 3), least_gain=LEAST_GAIN)
