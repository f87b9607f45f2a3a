"""Demixing matrices, and the two things that ICA leaves open in each bin: order and gain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Complexes

MAX_CHANNELS = 8
MAX_CELLS = 1 << 31
SCALINGS = ("microphone", "minimal-distortion", "none")


@dataclass(frozen=True, eq=False)
class Demixing:
    """A matrix for each bin, whose rows turn the microphones into sources."""

    matrices: Complexes  #: (bins, channels, channels). Rows after the sources' are the background.
    sources: int

    def filters(self, scaling: str = "microphone", microphone: int = 0) -> Complexes:
        """The sources' rows, (bins, sources, channels).

        ``scaling`` gives every source as ``microphone`` hears it, or source k as microphone k does
        ("minimal-distortion"), or leaves each bin's gain as the solver did ("none").
        """
        checks.one_of(scaling, "scaling", SCALINGS)
        if scaling == "microphone":
            return project_back(self.matrices, microphone)[:, : self.sources]
        scaled = self.matrices if scaling == "none" else minimal_distortion(self.matrices)
        return scaled[:, : self.sources]

    def apply(
        self, spectra: ArrayLike, scaling: str = "microphone", microphone: int = 0
    ) -> Complexes:
        """The sources in ``spectra``, (sources, bins, frames), scaled as `filters` describes."""
        return apply_filters(self.filters(scaling, microphone), spectra)

    def reordered(self, order: ArrayLike) -> "Demixing":
        """Moves source ``order[bin, k]`` to place k. A (sources,) order serves every bin."""
        order = np.asarray(order)
        bins, places = len(self.matrices), np.arange(self.sources)
        fits = order.shape in ((self.sources,), (bins, self.sources)) and order.dtype.kind in "iu"
        if not fits or (np.sort(order) != places).any():
            raise ValueError(f"order must arrange {places.tolist()}, once or in all {bins} bins.")
        matrices = self.matrices.copy()
        matrices[:, : self.sources] = self.matrices[np.arange(bins)[:, None], order]
        return Demixing(matrices, self.sources)


def apply_filters(filters: Complexes, spectra: ArrayLike) -> Complexes:
    """(bins, sources, channels) filters times (channels, bins, frames) spectra."""
    values = checks.complex_array(spectra, "spectra", "channels, bins, frames")
    bins, sources, channels = filters.shape
    if values.shape[:2] != (channels, bins):
        raise ValueError(f"spectra must be ({channels}, {bins}, frames), not {values.shape}.")
    outputs = np.empty((sources, values.shape[2], bins), values.dtype)
    gains = np.ascontiguousarray(filters.T[:, :, None], values.dtype)
    step = max((1 << 14) // bins, 1)  # Frames that stay in cache.
    for start in range(0, values.shape[2], step):
        frames, sums = values.mT[:, start : start + step], outputs[:, start : start + step]
        np.multiply(gains[0], frames[0], out=sums)
        for channel in range(1, channels):
            sums += gains[channel] * frames[channel]
    return outputs.mT


def order_bins(spectra: ArrayLike, threads: int = 1) -> NDArray[np.intp]:
    """The (bins, sources) order in which each source's envelopes correlate across bins.

    ``spectra`` are (sources, bins, frames), all as one microphone hears them.
    """
    values = checked_spectra(spectra, "sources", fewest=1)
    order = np.empty(values.shape[1::-1], np.intp)
    native.order_bins(values.mT, order, checks.threads(threads))
    return order


def project_back(matrices: ArrayLike, microphone: int = 0, threads: int = 1) -> Complexes:
    """Scales the rows of (bins, n, n) demixing matrices to give what ``microphone`` hears."""
    scaled = _square_copy(matrices)
    size = scaled.shape[1]
    microphone = checks.whole(microphone, "microphone", 0, size - 1)
    return _scale_rows(scaled, np.full(size, microphone, np.intp), threads)


def minimal_distortion(matrices: ArrayLike, threads: int = 1) -> Complexes:
    """``diag(W⁻¹) W`` for (bins, n, n) matrices, which gives source k as microphone k hears it."""
    scaled = _square_copy(matrices)
    return _scale_rows(scaled, np.arange(scaled.shape[1], dtype=np.intp), threads)


def checked_spectra(spectra: ArrayLike, first_axis: str = "channels", fewest: int = 2) -> Complexes:
    array = np.asarray(spectra)
    if array.ndim == 3 and not fewest <= len(array) <= MAX_CHANNELS:
        raise ValueError(
            f"spectra has shape {array.shape}, but must be ({first_axis}, bins, frames), with "
            f"{fewest} to {MAX_CHANNELS} {first_axis}. If the {first_axis} come last, transpose it."
        )
    if array.size > MAX_CELLS:
        raise ValueError(f"spectra has {array.size:,} values, but the limit is {MAX_CELLS:,}.")
    return checks.complex_array(array, "spectra", f"{first_axis}, bins, frames")


def _square_copy(matrices: ArrayLike) -> Complexes:
    values = checks.complex_array(matrices, "matrices", "bins, n, n")
    if not values.shape[1] == values.shape[2] <= MAX_CHANNELS:
        raise ValueError(
            f"matrices must be (bins, n, n), with n up to {MAX_CHANNELS}, not {values.shape}."
        )
    return values.copy()


def _scale_rows(matrices: Complexes, microphones: NDArray[np.intp], threads: int) -> Complexes:
    native.project_back(matrices.reshape(len(matrices), -1), microphones, checks.threads(threads))
    if not (finite := np.isfinite(matrices)).all():
        raise ValueError(f"The matrix of bin {finite.all(axis=(1, 2)).argmin()} has no inverse.")
    return matrices
