"""Trials for the lip experiments: GRID speech with its tracks, and mixtures of it."""

import runpy
import warnings
from dataclasses import dataclass
from functools import cache, partial
from unittest.mock import patch

import numpy as np

import sottovoce as sv
from bench.quality.places import DATA, ROOT
from sottovoce.evaluation import mix_sources, si_sdr
from sottovoce.io import audio
from sottovoce.lips.talker import picking
from sottovoce.lips.talker.extraction import Extractor
from sottovoce.separation.separator import Framing

RATE = 16_000
TALKERS = ("s1", "s4")
TRAINING_CLIPS = 17  # 50.6 s
LENGTH = 8 * RATE


@cache
def clips(talker):
    """Each clip's samples and track, in name order. The first `TRAINING_CLIPS` are for training."""
    paths = sorted((DATA / "lips" / talker).glob("*.flac"))
    return [(audio.read(path)[0], sv.read_lips(path.with_suffix(".csv"))) for path in paths]


@cache
def model(talker):
    return sv.LipModel.train(*zip(*clips(talker)[:TRAINING_CLIPS], strict=True), RATE)


def joined(takes, length=None):
    """Clips end to end, cut to `length`, and their tracks likewise."""
    starts = np.cumsum([0] + [len(samples) for samples, _ in takes[:-1]])
    speech = np.concatenate([samples for samples, _ in takes])[:length]
    tracks = [track for _, track in takes]
    time = np.concatenate([t.time + start / RATE for t, start in zip(tracks, starts, strict=True)])
    # The camera's zoom differs from clip to clip, as it would not within one recording.
    width, height = np.hstack([[t.width, t.height] / np.median(t.width) for t in tracks])
    return speech, sv.LipTrack(*(v[time < len(speech) / RATE] for v in (time, width, height)))


def unseen(talker, random, count=1):
    """`count` stretches of 8 s with tracks. They share no clip with each other or training."""
    held_out = clips(talker)[TRAINING_CLIPS:]
    picks = random.choice(len(held_out), (count, 3), replace=False)
    return [joined([held_out[i] for i in row], LENGTH) for row in picks]


@cache
def response(room, azimuth):
    """A measured response. KEMAR's is cut to the paper's 64 taps."""
    samples, rate = audio.read(DATA / "rooms" / room / f"az{azimuth % 360:03d}.flac")
    return audio.resample(samples, rate, RATE)[: 64 if room == "kemar" else None]


@dataclass(frozen=True)
class Trial:
    talker: str
    dry: np.ndarray
    lips: sv.LipTrack
    mixture: np.ndarray
    images: np.ndarray  #: (samples, 2) at microphone 0: the talker, then the other
    absent_lips: sv.LipTrack  #: The talker saying something that is not in the mixture.


def trial(seed, talker, other, room, snr, length=LENGTH):
    """Two equally loud talkers 30° or more apart, the second's clips staggered by 0.7 to 2.3 s."""
    random = np.random.default_rng([seed, TALKERS.index(talker), TALKERS.index(other)])
    (dry, lips), (rival, _), (_, absent) = unseen(talker, random, 3)
    if other != talker:
        rival = unseen(other, random)[0][0]
    rival = np.roll(rival, int(random.uniform(0.7, 2.3) * RATE)) * (dry.std() / rival.std())
    azimuths = [0, 0]
    while abs(azimuths[0] - azimuths[1]) < 30:
        azimuths = random.choice(np.arange(-80, 81, 5), 2)
    mixed = mix_sources(
        [dry, rival], [response(room, a) for a in azimuths], sensor_snr=snr, seed=seed
    )
    noisy, images = (np.float32(signal[:length]) for signal in (mixed.noisy, mixed.clean))
    return Trial(talker, dry[:length], lips, noisy, images, absent)


def picking_trials(count, length=LENGTH):
    """(condition, trial) pairs: dry and reverberant, against the other talker and the same one."""
    for number in range(count):
        talker, other = TALKERS[number // 4 % 2], TALKERS[(number // 4 + number // 2) % 2]
        room = ("kemar", "room_a")[number % 2]
        yield (room, talker == other), trial(number, talker, other, room, 30, length)


def verdict(trial, lips):
    """Whether `extract`, given these lips and the talker's model, is "right", "wrong" or
    "refused", or warns that the match is "weak", or is "weak and wrong".
    """
    return _verdict(trial, lips, model(trial.talker))


def verdict_on_a_stranger(trial, lips):
    """As `verdict` with no model, and with the generic weights fitted to the other face alone."""
    with patch.object(picking, "generic_synchrony", partial(_fitted_without, trial.talker)):
        return _verdict(trial, lips, None)


@cache
def _fitted_without(talker):
    fit = runpy.run_path(str(ROOT / "python/training/lip_synchrony.py"))["fit"]
    return fit(sorted(p for p in (DATA / "lips").glob("*/*.flac") if p.parent.name != talker))


def _verdict(trial, lips, model):
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            voice = sv.extract(trial.mixture, RATE, lips, model, undo_colouring=False)
    except sv.NoMatchError:
        return "refused"
    if any("is weak" in str(warning.message) for warning in caught):
        return "weak" if preference(trial, voice) > 0 else "weak and wrong"
    return "right" if preference(trial, voice) > 0 else "wrong"


def preference(trial, output):
    """How many dB more `output` is like the talker than like the other."""
    wanted, rival = (si_sdr(image, output) for image in trial.images.T)
    return wanted - rival


def extract_after_swap(mixture, lips, face, mend):
    """`extract`, still coloured, from a separation whose outputs are swapped from 1 to 2 kHz."""
    found = sv.separate_spectra(mixture, RATE)
    spectra, bins = found.spectra.copy(), found.spectra.shape[1]
    spectra[:, bins // 8 : bins // 4] = found.spectra[::-1, bins // 8 : bins // 4]
    extractor = Extractor(lips, face, mend=mend, undo_colouring=False)
    blocks = extractor.voice(found.signals(spectra), Framing(RATE, found.window))
    return np.concatenate(list(blocks))


def distortion(frequencies):
    """The gain of the paper's first experiment, which counts frequency in bins of 50 Hz."""
    bins = frequencies / 50
    return (4 * np.cos(bins / 15 + 1) + 6) * np.exp(-3 * bins / 160)


def distorted(speech):
    gains = distortion(np.fft.rfftfreq(len(speech), 1 / RATE))
    return np.fft.irfft(np.fft.rfft(speech) * gains, len(speech)).astype(np.float32)
