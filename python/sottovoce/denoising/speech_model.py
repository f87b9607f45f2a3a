"""What one wearer's speech looks like through one body microphone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import AnyPath, Floats
from sottovoce.kernels.ntf import MAX_RANK, Progress, is_nmf
from sottovoce.model_file import ModelFile
from sottovoce.stft import frame_sizes, stft


@dataclass(frozen=True, eq=False)
class SpeechModel:
    """Spectral templates of clean body-conducted speech. Make one with `train` or `load`."""

    templates: Floats  #: (bins, rank) power spectra, each with a mean of 1
    rate: int
    window: int
    hop: int

    def __post_init__(self) -> None:
        bins, rank = checks.non_negative_array(self.templates, "templates", "bins, rank").shape
        checks.whole(rank, "The number of templates", 1, MAX_RANK)
        if bins != self.window // 2 + 1:
            raise ValueError(f"templates of {bins} bins do not fit a window of {self.window}.")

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
        """Learns templates by IS-NMF from clean body recordings: half a minute in all is plenty."""
        rate = checks.rate(rate)
        if isinstance(clips, np.ndarray):
            clips = [clips]
        powers = []
        for number, clip in enumerate(clips):
            samples = checks.mono(clip, f"clip {number}")
            if samples.any():
                samples = (samples / np.abs(samples).max()).astype(np.float32)
                power = np.abs(stft(samples, rate).T) ** 2
                powers.append(power[power.any(axis=1)])
        if not powers:
            raise ValueError("There is nothing to learn from: the clips are empty or silent.")
        frames = np.concatenate(powers).T
        fit = is_nmf(frames, rank, iterations, threads=threads, seed=seed, progress=progress)
        return cls(fit.templates / fit.templates.mean(axis=0), rate, *frame_sizes(rate))

    def templates_at(self, rate: int, window: int) -> Floats:
        """The templates on the bins of another rate or window, (window // 2 + 1, rank).

        Each new bin is the mean of the band that it covers. Above the trained band, the last
        bins' level is held.
        """
        if (rate, window) == (self.rate, self.window):
            return self.templates
        spacing = (rate / window) / (self.rate / self.window)
        centres = np.arange(window // 2 + 1)[:, None] * spacing
        old = np.arange(len(self.templates))
        # A triangle one bin wide, of the coarser grid: it interpolates or averages as needed.
        weights = np.maximum(1 - np.abs(np.minimum(centres, old[-1]) - old) / max(spacing, 1), 0)
        resampled: Floats = weights / weights.sum(axis=1, keepdims=True) @ self.templates
        return resampled.astype(np.float32)

    def to_file(self) -> ModelFile:
        arrays = {"templates": self.templates.T}
        return ModelFile("speech", self.rate, self.window, self.hop, arrays)

    def save(self, path: AnyPath) -> None:
        self.to_file().save(path)

    @classmethod
    def load(cls, path: AnyPath) -> "SpeechModel":
        file = ModelFile.load(path, "speech")
        if "templates" not in file.arrays:
            raise ValueError(f"{path} cannot be loaded: it has no templates.")
        return cls(file.arrays["templates"].T, file.rate, file.window, file.hop)
