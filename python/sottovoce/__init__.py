"""Recover a voice with the help of a second sensor: an air microphone, or a view of the lips.

Audio is (samples,) or (samples, channels). Spectra are (bins, frames) or (channels, bins, frames).
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sottovoce._native import INSTRUCTION_SET
from sottovoce._version import __version__
from sottovoce.stft import istft, stft

if TYPE_CHECKING:
    from sottovoce.denoising.pipeline import denoise
    from sottovoce.denoising.speech_model import SpeechModel
    from sottovoce.denoising.stream import Denoiser
    from sottovoce.lips.reading import read_lips
    from sottovoce.lips.talker.extraction import extract
    from sottovoce.lips.talker.model import LipModel
    from sottovoce.lips.talker.picking import NoMatchError
    from sottovoce.lips.talker.rescaling import rescale
    from sottovoce.lips.track import LipTrack
    from sottovoce.separation.blind import Separation, separate, separate_spectra
    from sottovoce.solvers.demixing import Demixing, minimal_distortion, order_bins, project_back
    from sottovoce.solvers.gmm import GmmFit, fit_gmm
    from sottovoce.solvers.ica import auxiva, guided_ica, ilrma, pham_ica
    from sottovoce.solvers.ntf import NmfFit, NtfFit, is_nmf, is_ntf
    from sottovoce.solvers.pchip import pchip
    from sottovoce.solvers.semi_bss import SemiBssFit, semi_bss

__all__ = [
    "INSTRUCTION_SET",
    "Demixing",
    "Denoiser",
    "GmmFit",
    "LipModel",
    "LipTrack",
    "NmfFit",
    "NoMatchError",
    "NtfFit",
    "SemiBssFit",
    "Separation",
    "SpeechModel",
    "__version__",
    "auxiva",
    "denoise",
    "extract",
    "fit_gmm",
    "guided_ica",
    "ilrma",
    "is_nmf",
    "is_ntf",
    "istft",
    "minimal_distortion",
    "order_bins",
    "pchip",
    "pham_ica",
    "project_back",
    "read_lips",
    "rescale",
    "semi_bss",
    "separate",
    "separate_spectra",
    "stft",
]

# Each module is imported when one of its names is first used, which keeps start-up short.
_MODULES = {
    "denoising.pipeline": "denoise",
    "denoising.speech_model": "SpeechModel",
    "denoising.stream": "Denoiser",
    "solvers.demixing": "Demixing minimal_distortion order_bins project_back",
    "solvers.gmm": "GmmFit fit_gmm",
    "solvers.ica": "auxiva guided_ica ilrma pham_ica",
    "solvers.ntf": "NmfFit NtfFit is_nmf is_ntf",
    "solvers.pchip": "pchip",
    "solvers.semi_bss": "SemiBssFit semi_bss",
    "separation.blind": "Separation separate separate_spectra",
    "lips.reading": "read_lips",
    "lips.track": "LipTrack",
    "lips.talker.extraction": "extract",
    "lips.talker.model": "LipModel",
    "lips.talker.picking": "NoMatchError",
    "lips.talker.rescaling": "rescale",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
