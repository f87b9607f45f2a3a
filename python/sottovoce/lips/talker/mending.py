"""Follow one talker from bin to bin through the separated outputs, with the lips as a guide.

One bin agrees with the lips too loosely to judge by, and a needless swap does far more harm than
a missed one. So this takes the best path through all bins (Viterbi's), which pays for each switch
and for each bin that it spends outside the output that matched the face.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Floats
from sottovoce.io import audio
from sottovoce.lips.talker.frames import FRAME_RATE, MODEL_RATE, around, mel_points
from sottovoce.lips.talker.synchrony import BANDS, FLOOR
from sottovoce.stft import stft

WINDOW, HOP = 1024, 256
FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / MODEL_RATE)
LOWEST_VOICE = 90  #: Hz. Rumble below this does not follow the lips.
SWITCH_COST, STRAYING_COST = 1.0, 0.3  #: in units of correlation
ENOUGH_SECONDS = 8  #: In less, bins agree with the lips by chance, so straying costs more.


def talker_by_bin(
    outputs: Floats, rate: int, chosen: int, envelopes: Floats, frequencies: Floats
) -> NDArray[np.intp]:
    """Which of the (samples, outputs) holds the talker at each of the ``frequencies``.

    ``envelopes`` is `Synchrony.expected_envelopes`, and ``chosen`` the output that matches best.
    """
    spectra = stft(audio.resample(outputs, rate, MODEL_RATE), MODEL_RATE, window=WINDOW, hop=HOP)
    power = spectra.real**2 + spectra.imag**2
    logs = np.log(power / (power.mean(axis=(0, 2), keepdims=True) + 1e-30) + FLOOR)
    # What all outputs share, such as a pause, says nothing of which is which.
    leads = _unit(logs - logs.mean(axis=0))
    leads[:, FREQUENCIES < LOWEST_VOICE] = 0
    by_lips = np.einsum("sbt,bt->bs", leads, _unit(_on_bins(envelopes, spectra.shape[2])))
    doubt = max(ENOUGH_SECONDS * rate / len(outputs), 1)
    straying = STRAYING_COST * doubt * (np.arange(len(spectra)) != chosen)
    path, bins = _best_path(by_lips - straying), np.arange(len(FREQUENCIES))

    # The bins that the lips vouch for give a sharper picture of the talker than the lips do.
    trust = np.maximum(by_lips[bins, path], 0) / (FREQUENCIES + 700)
    by_voice = (leads @ _unit(trust.astype(leads.dtype) @ leads[path, bins])).T
    path = _best_path(by_lips + by_voice - straying)
    return np.asarray(path.take(np.round(frequencies / FREQUENCIES[1]).astype(int), mode="clip"))


def _on_bins(envelopes: Floats, count: int) -> Floats:
    """(bins, frames) of the long window, from (frames, bands) of the short one."""
    frames = np.round(np.arange(count) * HOP / MODEL_RATE * FRAME_RATE).astype(int)
    bands = np.interp(FREQUENCIES, mel_points(BANDS + 2)[1:-1], range(BANDS)).round().astype(int)
    smooth = around(envelopes, 3).astype(np.float32)
    return np.asarray(smooth.take(frames, axis=0, mode="clip").T[bands])


def _best_path(gains: Floats) -> NDArray[np.intp]:
    """The output for each bin that collects most of the (bins, outputs) gains."""
    totals = gains.astype(np.float64)
    for before, total in pairwise(totals):
        total += np.maximum(before, before.max() - SWITCH_COST)
    path = [totals[-1].argmax()]
    for total in totals[-2::-1]:
        path.append(path[-1] if total[path[-1]] >= total.max() - SWITCH_COST else total.argmax())
    return np.array(path[::-1])


def _unit(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    unit: Floats = centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-12)
    return unit
