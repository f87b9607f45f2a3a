"""Mixing, scoring and comparing methods on a corpus."""

from sottovoce.evaluation.acoustics import body_path, convolve, moving_source, through_body
from sottovoce.evaluation.mixing import Mixture, mix, mix_sources
from sottovoce.evaluation.scores import (
    bss_eval,
    pesq,
    sdr,
    segmental_snr,
    si_sdr,
    snr,
    spectral_match,
    stoi,
)

__all__ = [
    "Mixture",
    "body_path",
    "bss_eval",
    "convolve",
    "mix",
    "mix_sources",
    "moving_source",
    "pesq",
    "sdr",
    "segmental_snr",
    "si_sdr",
    "snr",
    "spectral_match",
    "stoi",
    "through_body",
]
