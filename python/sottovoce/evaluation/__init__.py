"""Mixing, scoring and comparing methods on a corpus."""

from sottovoce.evaluation.corpus import convolve_corpus, mix_corpus
from sottovoce.evaluation.intervals import Estimate
from sottovoce.evaluation.reports.charts import bar_chart
from sottovoce.evaluation.results import Results
from sottovoce.evaluation.run import evaluate
from sottovoce.evaluation.scenes import Scene, pair_folders, read_scenes
from sottovoce.evaluation.scores import (
    SCORES,
    bss_eval,
    pesq,
    sdr,
    segmental_snr,
    si_sdr,
    snr,
    spectral_match,
    stoi,
)
from sottovoce.simulation import synthetic
from sottovoce.simulation.acoustics import body_path, convolve, moving_source, through_body
from sottovoce.simulation.mixing import Mixture, mix, mix_sources

__all__ = [
    "SCORES",
    "Estimate",
    "Mixture",
    "Results",
    "Scene",
    "bar_chart",
    "body_path",
    "bss_eval",
    "convolve",
    "convolve_corpus",
    "evaluate",
    "mix",
    "mix_corpus",
    "mix_sources",
    "moving_source",
    "pair_folders",
    "pesq",
    "read_scenes",
    "sdr",
    "segmental_snr",
    "si_sdr",
    "snr",
    "spectral_match",
    "stoi",
    "synthetic",
    "through_body",
]
