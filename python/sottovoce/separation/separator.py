"""What has been learned of a mixture, applied to a recording of any length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sottovoce.checks import Complexes, Floats
from sottovoce.separation.streams import Stage, with_context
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

    def filtered(self, filters: Complexes, signal: Floats) -> Floats:
        """``signal`` through (bins, outputs, channels) filters."""
        return self.signal(apply_filters(filters, self.spectra(signal)), len(signal))

    def stream(self, filters: Complexes, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """`filtered`, of consecutive blocks, as if they were one array."""
        margin = -(-self.window // self.hop) * self.hop
        return with_context(blocks, lambda block: self.filtered(filters, block), self.hop, margin)


@dataclass(frozen=True, eq=False)
class Separator:
    framing: Framing
    #: (bins, sources, channels), for the whole recording. None for more sources than channels.
    filters: Complexes | None
    preparation: tuple[Stage, ...]  #: From the mixture to what the filters take.
    separation: tuple[Stage, ...]  #: From there to the sources.

    def prepared(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        return _through(self.preparation, blocks)

    def sources(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Turns consecutive blocks of a mixture into blocks of sources."""
        return _through(self.separation, self.prepared(blocks))


def _through(stages: Iterable[Stage], blocks: Iterable[Floats]) -> Iterator[Floats]:
    for stage in stages:
        blocks = stage(blocks)
    return iter(blocks)
