"""Blind separation from other projects: `(samples, microphones)` in, `(samples, sources)` out.

Each uses a Hann window with a quarter-window hop, and projects back to microphone 0.
"""

import numpy as np
from scipy.signal import istft, stft


def auxiva(mixture, rate, *, window=2048, iterations=50):
    """pyroomacoustics' AuxIVA."""
    from pyroomacoustics import bss

    return _on_spectra(lambda spectra: bss.auxiva(spectra.T, n_iter=iterations).T, mixture, window)


def ilrma(mixture, rate, *, window=2048, iterations=50, seed=0):
    """pyroomacoustics' ILRMA."""
    from pyroomacoustics import bss

    np.random.seed(seed)  # noqa: NPY002 (it starts from NumPy's global generator)
    return _on_spectra(lambda spectra: bss.ilrma(spectra.T, n_iter=iterations).T, mixture, window)


def fdica(mixture, rate, *, window=2048, iterations=50):
    """ssspy's AuxLaplaceFDICA, with its own ordering of the bins."""
    from ssspy.bss.fdica import AuxLaplaceFDICA

    separator = AuxLaplaceFDICA(record_loss=False)
    return _on_spectra(lambda spectra: separator(spectra, n_iter=iterations), mixture, window)


def _on_spectra(separate, mixture, window):
    framing = {"nperseg": window, "noverlap": window - window // 4}
    # SciPy divides by the window's sum, which would bring the spectra near the peers' floors.
    spectra = stft(mixture.T, **framing)[2] * window
    return istft(separate(spectra) / window, **framing)[1].T[: len(mixture)]
