"""More sources than microphones, which no fixed filter can part.

Cells are clustered by direction at a short window, and then at a longer one. A full-rank model of
each source starts from the clusters, and gives a Wiener filter for every cell.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.separation.separator import Framing
from sottovoce.separation.smoothing import wide_box
from sottovoce.separation.streams import cross_faded
from sottovoce.solvers.demixing import apply_filters, order_bins
from sottovoce.solvers.spatial_model import Clusters, cacgmm, fca

#: A cell's prior is its source's share of the frame within so many Hz: far at first, then near.
SHORT_REACHES = 4000, 2000, 2000, 1000, 1000, 500
LONG_REACHES = 1000, 500, 250
LEAST_PRIOR = 1e-3
CLUSTER_ITERATIONS, FCA_ITERATIONS = 5, 25
LONGEST_DELAY = 1 / 8  #: Between two microphones, as a share of the short window.
DELAY_RATE = 128_000  #: Delays are told apart as finely as samples at this rate.
CONCENTRATION = 4  #: Of the phase difference round a direction's own.
SEGMENT_SECONDS, OVERLAP_SECONDS = 16, 1


@dataclass(frozen=True, eq=False)
class SpatialModel:
    framing: Framing
    colouring: Complexes  #: (bins, channels, channels): from the whitened channels to the real ones
    covariances: Complexes  #: (sources, bins, channels, channels), of the whitened channels
    threads: int

    @classmethod
    def learn(cls, mixture: Floats, framing: Framing, sources: int, threads: int) -> "SpatialModel":
        """The sources come loudest first."""
        short = Framing(framing.rate, framing.window // 2)
        spectra = short.spectra(mixture)
        shares = _shares_by_delay(spectra, short, sources)
        shares = _clustered(spectra, short, shares, SHORT_REACHES, threads)[1].posteriors
        masked = short.signal(shares * spectra[spectra.any(axis=(1, 2)).argmax()], len(mixture))
        powers = np.abs(framing.spectra(masked[:, np.argsort(-masked.var(axis=0))])) ** 2
        shares = powers / (powers.sum(axis=0) + 1e-20) + LEAST_PRIOR
        colouring, found = _clustered(
            framing.spectra(mixture), framing, shares, LONG_REACHES, threads
        )
        return cls(framing, colouring, found.covariances, threads)

    def for_levels(self, levels: Floats) -> "SpatialModel":
        """The model of the same mixture with each channel multiplied by its level."""
        return replace(self, colouring=levels[:, None] * self.colouring)

    def stream(self, blocks: Iterable[Floats], microphone: int) -> Iterator[Floats]:
        rate = self.framing.rate
        return cross_faded(
            blocks,
            lambda segment: self.sources(segment, microphone),
            SEGMENT_SECONDS * rate,
            OVERLAP_SECONDS * rate,
        )

    def sources(self, mixture: Floats, microphone: int) -> Floats:
        white = _whitened(self.framing.spectra(mixture), self.colouring)
        shares = np.ones((len(self.covariances), 1, 1), np.float32)
        for reach in (*LONG_REACHES, None):
            shares = cacgmm(white, self.covariances, shares, 1, self.threads).posteriors
            shares = _priors(shares, self.framing, reach) if reach else shares
        variances = shares * (np.abs(white) ** 2).sum(axis=0)
        fit = fca(white, self.covariances, variances, FCA_ITERATIONS, self.threads)
        filters = np.einsum("fc,kfcd->fkd", self.colouring[:, microphone], fit.covariances)
        images = fit.variances * apply_filters(filters, fit.scores.astype(white.dtype, copy=False))
        return self.framing.signal(images, len(mixture))


def _clustered(
    spectra: Complexes, framing: Framing, shares: Floats, reaches: Iterable[int], threads: int
) -> tuple[Complexes, Clusters]:
    """The colouring, and the clusters of the whitened spectra, from rough (sources, ...) shares."""
    channels, bins, frames = spectra.shape
    by_bin = spectra.transpose(1, 0, 2).astype(complex, order="C")
    covariance = by_bin @ by_bin.conj().mT / frames
    floor = 1e-7 * np.trace(covariance, axis1=1, axis2=2).real + 1e-10
    colouring = np.linalg.cholesky(covariance + floor[:, None, None] * np.eye(channels))
    white = _whitened(spectra, colouring)

    alike = np.tile(np.eye(channels, dtype=np.complex64), (len(shares), bins, 1, 1))
    found = cacgmm(white, alike, shares, 3, threads)
    amplitudes = np.abs(spectra).sum(axis=0)
    for reach in reaches:
        order = order_bins(np.sqrt(found.posteriors) * amplitudes, threads).T, np.arange(bins)
        priors = _priors(found.posteriors[order], framing, reach)
        found = cacgmm(white, found.covariances[order], priors, CLUSTER_ITERATIONS, threads)
    return colouring, found


def _whitened(spectra: Complexes, colouring: Complexes) -> Complexes:
    return apply_filters(np.asarray(np.linalg.inv(colouring), complex), spectra)


def _priors(shares: Floats, framing: Framing, hertz: int) -> Floats:
    return wide_box(shares, hertz * framing.window // framing.rate, 1) + np.float32(LEAST_PRIOR)


class _Delays(NamedTuple):
    phases: Complexes  #: (bins, frames), of one microphone against another
    seconds: Floats  #: the commonest delays
    fewest_votes: float

    @classmethod
    def between(cls, one: Complexes, other: Complexes, hertz: Floats, count: int) -> "_Delays":
        """Each frame votes for the peak of its cross-correlation (GCC-PHAT)."""
        phases = one * other.conj()
        phases /= np.abs(phases) + 1e-20
        size = round(DELAY_RATE / hertz[1])
        reach = int(LONGEST_DELAY * size)
        correlations = np.fft.irfft(phases[hertz <= 8000].T, size)[:, np.arange(-reach, reach)]
        votes = np.bincount(correlations.argmax(axis=1), correlations.max(axis=1) ** 2, 2 * reach)
        votes = np.convolve(votes, [1, 2, 3, 2, 1], "same")
        peaks = votes * (votes >= np.roll(votes, 1)) * (votes > np.roll(votes, -1))
        best = np.argsort(-peaks)[:count]
        return cls(phases, (best - reach) / (size * hertz[1]), peaks[best[-1]])


def _shares_by_delay(spectra: Complexes, framing: Framing, sources: int) -> Floats:
    """A first guess at who owns each cell, from the two microphones that show most delays."""
    hertz = np.fft.rfftfreq(framing.window, 1 / framing.rate)
    guesses = (_Delays.between(spectra[0], other, hertz, sources) for other in spectra[1:])
    phases, delays, _ = max(guesses, key=lambda guess: guess.fewest_votes)
    steering = np.exp(2j * np.pi * np.outer(delays, hertz)).astype(phases.dtype)
    likelihoods = np.exp(CONCENTRATION * (phases * steering[..., None]).real)
    shares = _priors(likelihoods / likelihoods.sum(axis=0), framing, 500) ** 3
    # Talkers who differ only in level, as in a panned mix, must not start alike.
    return shares * np.random.default_rng(0).uniform(0.5, 1, shares.shape).astype(shares.dtype)
