"""The three methods of Tajiri, Kameoka and Toda at the paper's settings, each on one block."""

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.solvers import ntf as ntf_kernel
from sottovoce.solvers import semi_bss as semi_bss_kernel
from sottovoce.stft import frame_sizes, istft, stft

RANK = 20
BINS = 513  # The paper's 8 kHz. At higher rates, the bins above follow the top octave.


def semi_bss(body: Floats, air: Floats, rate: int, model: SpeechModel | None) -> Floats:
    """Cancels one fixed noise source. It has no use for a model."""
    spectra = stft(np.stack([body, air]).T, rate)
    return istft(semi_bss_kernel.semi_bss(spectra).speech, rate, len(body))


def nmf(body: Floats, air: Floats, rate: int, model: SpeechModel | None) -> Floats:
    """Semi-supervised IS-NMF, which ignores the air channel."""
    return istft(_wiener(stft(body[:, None], rate), rate, model), rate, len(body))


def ntf(body: Floats, air: Floats, rate: int, model: SpeechModel | None) -> Floats:
    """IS-NTF, in which both channels share the noise's templates and activations."""
    return istft(_wiener(stft(np.stack([body, air]).T, rate), rate, model), rate, len(body))


def _wiener(spectra: Complexes, rate: int, model: SpeechModel | None) -> Complexes:
    """The speech in channel 0. With no model, its templates are learned from the recording."""
    powers = np.abs(spectra[:, :BINS]) ** 2
    if model is None:
        templates = ntf_kernel.is_nmf(powers[0], RANK, iterations=0, seed=1).templates
    else:
        templates = model.templates_at(rate, frame_sizes(rate)[0])[:BINS]
    fit = ntf_kernel.is_ntf(powers, templates, RANK, frozen_templates=model is not None)
    speech = fit.speech_power()
    gain = speech / (speech + fit.noise_power() + np.finfo(speech.dtype).tiny)
    cleaned: Complexes = spectra[0]
    cleaned[:BINS] *= gain
    cleaned[BINS:] *= gain[len(gain) // 2 :].mean(axis=0)
    return cleaned
