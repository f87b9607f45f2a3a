"""Recover a voice with the help of a second sensor: an air microphone, or a view of the lips.

Audio is (samples,) or (samples, channels). Spectra are (bins, frames) or (channels, bins, frames).
"""

import lazy_loader

# At once: so that a wrong processor is refused now, and the module `stft` never hides the function.
from sottovoce._native import INSTRUCTION_SET as INSTRUCTION_SET
from sottovoce.stft import stft as stft

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
