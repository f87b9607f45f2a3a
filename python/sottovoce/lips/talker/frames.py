"""Sound and lips on one grid: 20 ms frames, 10 ms apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sottovoce.checks import Floats
from sottovoce.io import audio
from sottovoce.lips.track import LipTrack
from sottovoce.stft import stft

FRAME_RATE = 100
VIDEO_STEP = 4  #: Frames in 40 ms, which is one frame of the video that the settings were made for.
MODEL_RATE = 16_000
FREQUENCIES = np.arange(MODEL_RATE // FRAME_RATE + 1) * (FRAME_RATE / 2)
FEWEST_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Frames:
    power: Floats  #: (frames, bins), at `FREQUENCIES`
    #: (frames, 2) width and height, NaN where unseen. They are in units of the median width, so
    #: that the camera's distance does not matter.
    lips: Floats

    @classmethod
    def of(cls, signal: Floats, rate: int, track: LipTrack, taper: str = "hann") -> "Frames":
        power = power_of(signal, rate, taper)
        return cls(power, lips_on_frames(track, len(power)))

    @property
    def seen(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.lips[:, 0]))


def power_of(signal: Floats, rate: int, taper: str = "hann") -> Floats:
    """(frames, bins). Hann's taper, since the leakage of Hamming's buries weak bands."""
    window, hop = sizes(MODEL_RATE)
    sounding = signal != 0  # An offset would pass for the lowest bands. Digital silence has none.
    centred = (signal - signal.sum() / max(int(sounding.sum()), 1)) * sounding
    resampled = audio.resample(centred, rate, MODEL_RATE)
    spectra = stft(resampled, MODEL_RATE, window=window, hop=hop, taper=taper).T
    return np.asarray(spectra.real**2 + spectra.imag**2)


def lips_on_frames(track: LipTrack, count: int) -> Floats:
    lips: Floats = track.at(np.arange(count) / FRAME_RATE) / np.median(track.width)
    return lips


def check_overlap(track: LipTrack, seconds: float, name: str) -> None:
    """Refuses a track that shows too little of the sound called ``name``."""
    if not isinstance(track, LipTrack):
        raise ValueError(
            f"Lips must be a LipTrack, as read_lips gives, not {type(track).__name__}."
        )
    times = np.arange(0, seconds, 1 / FRAME_RATE)
    seen = np.isfinite(track.at(times)[:, 0]).sum() / FRAME_RATE
    if seen < min(FEWEST_SECONDS, seconds / 2 - 1 / FRAME_RATE):
        raise ValueError(
            f"The lips are seen for only {seen:.2f} s of {name}, which lasts {seconds:.2f} s. "
            f"The track has {len(track)} frames from {track.time[0]:g} to {track.time[-1]:g} s. "
            "Its times must be seconds from the start of the sound, at 4 frames a second or more."
        )


def around(values: Floats, span: int) -> Floats:
    """Sums of (frames, n) values over the ``span`` frames round each, made odd."""
    totals = np.cumsum(np.pad(values, ((span // 2 + 1, span // 2), (0, 0))), axis=0, dtype=float)
    return np.asarray(totals[span // 2 * 2 + 1 :] - totals[: len(values)])


def mel_points(count: int) -> Floats:
    """Frequencies that are evenly spaced in mels, from zero to the highest of `FREQUENCIES`."""
    return 700 * np.expm1(np.linspace(0, np.log1p(FREQUENCIES[-1] / 700), count))


def triangles(centres: Floats) -> Floats:
    """(bands, bins) weights that peak at ``centres`` and fall to zero at their neighbours."""
    return np.array([np.interp(FREQUENCIES, centres, peak) for peak in np.eye(len(centres))])


def mel_bank(bands: int) -> Floats:
    return triangles(mel_points(bands + 2))[1:-1]


def context(values: Floats, reach: int) -> Floats:
    """(frames, ..., 2 reach + 1): each frame with its neighbours, `VIDEO_STEP` frames apart."""
    span = reach * VIDEO_STEP
    padded = values[np.arange(-span, len(values) + span).clip(0, len(values) - 1)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * span + 1, axis=0)
    return windows[..., ::VIDEO_STEP]


def sizes(rate: int) -> tuple[int, int]:
    """The window and hop in samples."""
    hop = round(rate / FRAME_RATE)
    return 2 * hop, hop
