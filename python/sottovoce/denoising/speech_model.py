"""What one wearer's speech looks like through one body microphone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import AnyPath, Complexes, Floats
from sottovoce.denoising import bands
from sottovoce.io.model_file import ModelFile
from sottovoce.solvers.ntf import MAX_RANK, Progress, is_nmf
from sottovoce.stft import frame_sizes, stft

#: The default method does best with few templates, since more of them can also mimic noise.
COMPACT_RANK = 10
#: Those are not spent on the quietest detail: this share of each band's mean is added to it.
COMPACT_FLOOR = 0.003


@dataclass(frozen=True, eq=False)
class SpeechModel:
    """Spectral templates of clean body-conducted speech. Make one with `train` or `load`."""

    templates: Floats  #: (bins, rank) power spectra, each with a mean of 1
    rate: int
    window: int
    hop: int
    #: (bins, few) templates for the default method, each at its mean level in speech
    compact: Floats | None = None
    #: (bins,) the coherence of air with body, which some stored models hold. Nothing uses it.
    air_path: Complexes | None = None

    def __post_init__(self) -> None:
        for name, array in ("templates", self.templates), ("compact", self.compact):
            if array is not None:
                bins, rank = checks.non_negative_array(array, name, "bins, rank").shape
                checks.whole(rank, "The number of templates", 1, MAX_RANK)
                self._check_bins(name, bins)
                if not np.any(array):
                    raise ValueError(f"{name} holds only zeros.")
        if self.air_path is not None:
            self._check_bins(
                "air_path", len(checks.complex_array(self.air_path, "air_path", "bins"))
            )

    def _check_bins(self, name: str, bins: int) -> None:
        if bins != self.window // 2 + 1:
            raise ValueError(f"{name} has {bins} bins, which do not fit a window of {self.window}.")

    @classmethod
    def train(
        cls,
        clips: Iterable[ArrayLike],
        rate: int,
        *,
        rank: int = 20,
        iterations: int = 200,
        threads: int = 1,
        seed: int | None = 0,
        progress: Progress | None = None,
    ) -> "SpeechModel":
        """Learns templates by IS-NMF from clean body recordings: half a minute in all is plenty.

        A clip is (samples,), or (samples, 2) with the body microphone first.
        """
        rate = checks.rate(rate)
        powers = []
        for number, clip in enumerate([clips] if isinstance(clips, np.ndarray) else clips):
            power = np.abs(_body_spectra(clip, f"clip {number}", rate).T) ** 2
            powers.append(power[power.any(axis=1)])
        if not any(map(len, powers)):
            raise ValueError("There is nothing to learn from: the clips are empty or silent.")
        frames = np.concatenate(powers)
        fit = is_nmf(frames.T, rank, iterations, threads=threads, seed=seed, progress=progress)
        means = fit.templates.mean(axis=0)
        # A template that the fit had no use for ends as zeros, and is left flat.
        templates = np.divide(fit.templates, means, np.ones_like(fit.templates), where=means > 0)
        compact = _compact(frames, min(rank, COMPACT_RANK), iterations // 2, threads, seed)
        return cls(templates, rate, *frame_sizes(rate), compact)

    def templates_at(self, rate: int, window: int) -> Floats:
        """The templates on the bins of another rate or window, (window // 2 + 1, rank).

        Each new bin is the mean of the band that it covers. Above the trained band, the last
        bins' level is held.
        """
        templates = self.templates
        if (rate, window) == (self.rate, self.window):
            return templates
        spacing = (rate / window) / (self.rate / self.window)
        centres = np.clip(np.arange(window // 2 + 1.0) * spacing, 0, self.window // 2)
        # A triangle one bin wide, of the coarser grid: it interpolates or averages as needed.
        width = max(spacing, 1)
        reach = int(np.ceil(width))
        old = centres.astype(int)[:, None] + np.arange(1 - reach, reach + 1)
        weights = np.maximum(1 - np.abs(centres[:, None] - old) / width, 0)
        weights *= (old >= 0) & (old < len(templates))
        weights /= weights.sum(axis=1, keepdims=True)
        resampled: Floats = weights[:, None].astype(np.float32) @ templates.take(
            old, 0, mode="clip"
        )
        return resampled[:, 0]

    def to_file(self) -> ModelFile:
        arrays = {"templates": self.templates.T}
        if self.compact is not None:
            arrays["compact"] = self.compact.T
        if self.air_path is not None:
            arrays["air_path"] = np.stack([self.air_path.real, self.air_path.imag])
        return ModelFile("speech", self.rate, self.window, self.hop, arrays)

    def save(self, path: AnyPath) -> None:
        self.to_file().save(path)

    @classmethod
    def load(cls, path: AnyPath) -> "SpeechModel":
        file = ModelFile.load(path, "speech")
        templates, compact, parts = map(file.arrays.get, ("templates", "compact", "air_path"))
        try:
            if templates is None:
                raise ValueError("it has no templates.")
            if parts is not None and len(parts) != 2:
                raise ValueError("its air_path is not a real and an imaginary row.")
            compact = None if compact is None else compact.T
            air_path = None if parts is None else parts[0] + 1j * parts[1]
            return cls(templates.T, file.rate, file.window, file.hop, compact, air_path)
        except ValueError as error:
            raise ValueError(f"{path} cannot be loaded: {error}") from None


def _body_spectra(clip: ArrayLike, name: str, rate: int) -> Complexes:
    """(bins, frames), from the first channel at a peak of 1."""
    samples = checks.audio(clip, name)
    channels = samples[:, None] if samples.ndim == 1 else samples
    if channels.shape[1] > 2:
        raise ValueError(
            f"{name} has {channels.shape[1]} channels. Give the body microphone's alone, "
            "or that and then the air microphone's."
        )
    body = channels[:, 0]
    return stft((body / (np.abs(body).max(initial=0) or 1)).astype(np.float32), rate)


def _compact(frames: Floats, rank: int, iterations: int, threads: int, seed: int | None) -> Floats:
    """Templates fitted on the default method's bands, and spread out over the bins again."""
    pooled = bands.pool(frames)
    pooled += COMPACT_FLOOR * pooled.mean(axis=0)
    fit = is_nmf(pooled.T, rank, iterations, threads=threads, seed=seed)
    templates = fit.templates * fit.activations.mean(axis=1)
    return np.repeat(templates / templates.mean(), np.diff(bands.edges(frames.shape[1])), 0)
