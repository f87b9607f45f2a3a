"""Recover a voice with the help of a second sensor: an air microphone, or a view of the lips.

Audio is (samples,) or (samples, channels). Spectra are (bins, frames) or (channels, bins, frames).
"""

from sottovoce._native import INSTRUCTION_SET
from sottovoce._version import __version__
from sottovoce.denoising.pipeline import denoise
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.kernels.ntf import NmfFit, NtfFit, is_nmf, is_ntf
from sottovoce.kernels.semi_bss import SemiBssFit, semi_bss
from sottovoce.stft import istft, stft

__all__ = [
    "INSTRUCTION_SET",
    "NmfFit",
    "NtfFit",
    "SemiBssFit",
    "SpeechModel",
    "__version__",
    "denoise",
    "is_nmf",
    "is_ntf",
    "istft",
    "semi_bss",
    "stft",
]
