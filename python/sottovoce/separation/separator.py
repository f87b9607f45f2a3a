"""Learned filters, applied to a recording of any length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.kernels.demixing import apply_filters
from sottovoce.stft import istft, stft


@dataclass(frozen=True)
class Framing:
    """An STFT whose frames overlap by three quarters."""

    rate: int
    window: int

    @property
    def hop(self) -> int:
        return self.window // 4

    def spectra(self, signal: Floats) -> Complexes:
        return stft(signal, self.rate, window=self.window, hop=self.hop)

    def signal(self, spectra: Complexes, length: int) -> Floats:
        return istft(spectra, self.rate, length, window=self.window, hop=self.hop)


@dataclass(frozen=True, eq=False)
class Separator:
    filters: Complexes  #: (bins, sources, channels)
    framing: Framing
    offsets: Floats  #: each channel's DC offset, which the filters would amplify

    def spectra(self, mixture: Floats) -> Complexes:
        """The sources' spectra, (sources, bins, frames)."""
        return apply_filters(self.filters, self.framing.spectra(mixture - self.offsets))

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Turns consecutive blocks of a mixture into blocks of sources, as if it were one array."""
        hop = self.framing.hop
        margin = -(-self.framing.window // hop) * hop
        held = np.empty((0, len(self.offsets)), self.offsets.dtype)
        done = 0  # The samples in `held` that are there only as context.
        for block in blocks:
            if (ready := len(held) // hop * hop - margin) >= 4 * margin:
                yield self._signals(held)[done:ready]
                held, done = held[ready - margin :], margin
            held = np.concatenate([held, block])
        yield self._signals(held)[done:]

    def _signals(self, mixture: Floats) -> Floats:
        return self.framing.signal(self.spectra(mixture), len(mixture))
