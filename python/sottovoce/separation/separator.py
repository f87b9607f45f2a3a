"""Learned filters, applied to a recording of any length."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.separation.hiss import Hiss
from sottovoce.solvers.demixing import apply_filters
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
    hiss: Hiss | None = None

    def spectra(self, mixture: Floats) -> Complexes:
        """The sources' spectra, (sources, bins, frames)."""
        return apply_filters(self.filters, self.framing.spectra(mixture - self.offsets))

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Turns consecutive blocks of a mixture into blocks of sources, as if it were one array."""
        hop = self.framing.hop
        margin = -(-self.framing.window // hop) * hop
        return with_context(blocks, self._signals, hop, margin)

    def sources(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """`stream`, and then the removal of any hiss, which is the only step that is not linear."""
        if self.hiss is None:
            return self.stream(blocks)
        return with_context(self.stream(blocks), self.hiss.remove, self.hiss.hop, self.hiss.reach)

    def _signals(self, mixture: Floats) -> Floats:
        return self.framing.signal(self.spectra(mixture), len(mixture))


def with_context(
    blocks: Iterable[Floats], transform: Callable[[Floats], Floats], step: int, margin: int
) -> Iterator[Floats]:
    """``transform`` of the joined blocks, a part at a time.

    It must keep the length, look no further than ``margin``, and be unchanged by a shift of
    ``step`` samples, of which the margin is a multiple.
    """
    held = None
    done = 0  # The samples in `held` that are there only as context.
    for block in blocks:
        if held is not None and (ready := len(held) // step * step - margin) >= 4 * margin:
            yield transform(held)[done:ready]
            held, done = held[ready - margin :], margin
        held = block if held is None else np.concatenate([held, block])
    if held is not None:
        yield transform(held)[done:]
