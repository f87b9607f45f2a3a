"""The moment at either end of a recording that a late or early air channel did not hear.

Left alone, it would be a burst of noise. With no reference to cancel, the best guess is that the
noise there is like the noise that was removed beside it.
"""

import numpy as np

from sottovoce.checks import Floats
from sottovoce.stft import frame_sizes, istft, stft

LONGEST_SECONDS = 0.6  # Past this, the air channel is missing and not merely offset.
_BESIDE_SECONDS = 3
_MARGIN = 2  # Noise strays above its mean, so more than the mean is subtracted.


def mend_start(body: Floats, speech: Floats, unheard: int, rate: int) -> int:
    """Mends the first ``unheard`` samples of ``speech`` if it can, and says how many it replaced.

    Reversed views mend the end.
    """
    window, hop = frame_sizes(rate)
    replaced = unheard + window  # Every frame that touches the gap was fitted without it.
    beside = slice(replaced + hop, replaced + _BESIDE_SECONDS * rate)
    if not 0 < unheard <= LONGEST_SECONDS * rate or len(body[beside]) < 8 * window:
        return 0
    noise = np.mean(np.abs(stft(body[beside] - speech[beside], rate)) ** 2, axis=1, keepdims=True)
    spectra = stft(body[: replaced + window], rate)
    local = _smoothed(_smoothed(np.abs(spectra) ** 2, 9).T, 3).T
    gain = np.maximum(1 - _MARGIN * noise / (local + 1e-20), 0)
    estimate = istft(gain * spectra, rate)[:replaced]
    fade = np.clip((np.arange(replaced) - (replaced - hop)) / hop, 0, 1)
    speech[:replaced] = estimate + fade * (speech[:replaced] - estimate)
    return replaced


def _smoothed(values: Floats, width: int) -> Floats:
    padded = np.pad(values, [(width // 2, width // 2), (0, 0)], "edge")
    mean: Floats = np.lib.stride_tricks.sliding_window_view(padded, width, axis=0).mean(axis=-1)
    return mean
