"""`dereverberate`: takes a room's late echoes out of a recording."""

from collections.abc import Iterable, Iterator

from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.separation.streams import cross_faded, gathered
from sottovoce.solvers.demixing import MAX_CHANNELS
from sottovoce.solvers.wpe import MAX_TAPS, wpe
from sottovoce.stft import frame_sizes, istft, stft

SEGMENT_SECONDS, OVERLAP_SECONDS = 30, 2  #: Each segment gets filters of its own.
DELAY = 2  #: frames of 8 ms
ALL_TAPS = 40  #: Shared out among the channels: more microphones need a shorter past.
FEWEST_TAPS = 8
FRAMES_PER_TAP = 8  #: With fewer, the prediction would fit the speech itself.


def dereverberate(
    recording: ArrayLike, rate: int, *, taps: int | None = None, threads: int = 1
) -> Floats:
    """A (samples,) or (samples, channels) recording without its late echoes, by WPE.

    Args:
        taps: How many earlier frames, 8 ms apart, predict the echo. By default 40 over the number
            of channels, and at least 8.
    """
    samples, rate = checks.audio(recording, "recording"), checks.rate(rate)
    columns = samples if samples.ndim == 2 else samples[:, None]
    if columns.shape[1] > MAX_CHANNELS:
        raise ValueError(
            f"recording has {columns.shape[1]} channels, but the limit is {MAX_CHANNELS}. "
            "Choose some of them, or transpose an array of (channels, samples)."
        )
    taps = None if taps is None else checks.whole(taps, "taps", 1, MAX_TAPS)
    blocks = dereverberated([columns], rate, checks.threads(threads), taps)
    return gathered(blocks, len(samples)).reshape(samples.shape)


def dereverberated(
    blocks: Iterable[Floats],
    rate: int,
    threads: int,
    taps: int | None = None,
    *,
    shared_power: bool = True,
) -> Iterator[Floats]:
    """`dereverberate` for consecutive blocks. ``shared_power`` is `wpe`'s."""
    window = frame_sizes(rate)[0] // 2
    hop = window // 4

    def dry(segment: Floats) -> Floats:
        channels = segment.shape[1]
        affordable = len(segment) // (hop * FRAMES_PER_TAP * channels)
        count = taps or min(max(ALL_TAPS // channels, FEWEST_TAPS), affordable)
        if count == 0:
            return segment
        spectra = stft(segment, rate, window=window, hop=hop, taper="hann")
        spectra = wpe(spectra, count, DELAY, threads=threads, shared_power=shared_power)
        return istft(spectra, rate, len(segment), window=window, hop=hop, taper="hann")

    return cross_faded(blocks, dry, SEGMENT_SECONDS * rate, OVERLAP_SECONDS * rate)
