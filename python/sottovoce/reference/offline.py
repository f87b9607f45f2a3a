"""The default denoiser, for one block at 16 kHz in which both microphones work throughout."""

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.denoising import bands
from sottovoce.reference import joint
from sottovoce.reference.wearer import WearerModel, observe
from sottovoce.solvers.wearer import BAND_EDGES
from sottovoce.stft import istft, stft

RATE, HOP = 16_000, 512
#: The wearer model's band for each bin, and for each of the solver's bands.
_OF_BIN = np.repeat(np.arange(64), 2 * np.diff(BAND_EDGES))
_OF_BAND = _OF_BIN[bands.edges(HOP)[:-1]]


def denoise(body: Floats, air: Floats, weights: Floats) -> Floats:
    y, a = spectra(body), spectra(air)
    model, seen = WearerModel(weights), observe(y, a, y, y)
    body_share, air_share = backwards(model, seen)[:2]

    sums = np.pad(seen[:, :2], [(1, 1), (0, 0), (0, 0)], "edge")
    sums = sums[:-2] + sums[1:-1] + sums[2:] + 1e-20
    ratio = sums[:, 0] / sums[:, 1]
    coupling = np.exp(np.average(np.log(ratio), 0, (1 - body_share) ** 2))
    mask = np.minimum(1.2 * (1 - air_share), 1) * np.minimum(8 * ratio / coupling, 1)
    steering = joint.Steering(*(x[:, _OF_BAND] for x in (body_share, air_share, mask)))
    e, wiener_gain = joint.fit(y, a, steering)

    seen = observe(y, a, e, y)
    seen[:, 6] = np.stack([2 * wiener_gain[:, b == _OF_BAND].mean(1) - 1 for b in range(64)], 1)
    seen[:, 7] = body_share
    verdicts, voice = listen(model, seen)
    verdicts[3] = np.maximum(verdicts[3], 1 - 8 * verdicts[1] ** 2)
    change = mixed(y, e, verdicts) - y

    changed, mean = np.sum(np.abs(change) ** 2, axis=1), np.sum(np.abs(y) ** 2) / len(y)
    heard = np.average(verdicts[1], weights=seen[:, 1] * np.diff(BAND_EDGES))
    clean = np.clip(2 - changed.mean() / mean / 0.04, 0, 1) * np.clip(heard / 0.35 - 1, 0, 1)
    trust = min(len(y) / 46, 1)
    near = np.lib.stride_tricks.sliding_window_view(np.pad(voice, 4), 9).max(1) if trust == 1 else 1
    excess = 1 - np.sqrt(np.minimum(min(0.005 * mean, 0.4 * changed.mean()) / (changed + 1e-20), 1))
    return body + signal(trust * (1 - clean * near * excess)[:, None] * change, body)


def spectra(channel: Floats) -> Complexes:
    """(frames, bins), at a mean power near 1."""
    centred = channel.astype(float) - channel.mean()
    scaled: Complexes = stft(centred / centred.std(), RATE).T[:, :HOP] / HOP**0.5
    return scaled


def signal(frames: Complexes, like: Floats) -> Floats:
    unit = like.std(dtype=float) * HOP**0.5
    return istft(np.pad(frames, [(0, 0), (0, 1)]).T * unit, RATE, len(like))


def listen(model: WearerModel, seen: Floats, air_is_primary: bool = False) -> tuple[Floats, Floats]:
    """The body share, air share, gain and blend, each as (frames, bands); and any voice."""
    verdicts = [model.verdict(model.features(frame, HOP / RATE, air_is_primary)) for frame in seen]
    return np.stack([shares for shares, _ in verdicts], axis=1), np.array([v for _, v in verdicts])


def backwards(model: WearerModel, seen: Floats, air_is_primary: bool = False) -> Floats:
    for frame in seen:
        model.features(frame, HOP / RATE, air_is_primary)
    return listen(model, seen[::-1], air_is_primary)[0][:, ::-1]


def mixed(primary: Complexes, estimate: Complexes, verdicts: Floats) -> Complexes:
    gain, blend = verdicts[2:, :, _OF_BIN]
    voice: Complexes = gain * (primary + blend * (estimate - primary))
    return voice
