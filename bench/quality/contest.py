"""The methods that the experiments compare, and how they are run."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import sottovoce as sv
from bench.peers import denoisers, separators
from bench.peers.help import helped
from bench.quality.places import WORK
from sottovoce import evaluation as ev
from sottovoce.denoising.stream import stream

UNPROCESSED = "unprocessed"
PAPER = {"semi-bss": "semi-bss", "nmf": "nmf", "ntf": "ntf"}
OURS = {
    "denoise": partial(sv.denoise, model=None),
    "denoise, with a model": "auto",
    "Denoiser": "stream",
    "Denoiser, low-latency": partial(stream, preset="low-latency"),
    "Denoiser, small": partial(stream, preset="small"),
}
PEERS = {
    "SpeexDSP": partial(helped, denoisers.speex),
    "WebRTC AEC3": partial(helped, denoisers.aec3),
    "noisereduce": partial(helped, denoisers.noisereduce),
    "RNNoise": partial(helped, denoisers.rnnoise),
    "pyroomacoustics ILRMA": partial(separators.ilrma, window=1024),
}


def run(name, scenes, methods, scores="snr", **options):
    """Evaluates into the experiment's own folder, whose report.html is worth a look."""
    # Processes, because some peers hold the GIL or use NumPy's global generator.
    with ProcessPoolExecutor() as pool:
        folder = WORK / name / "report"
        results = ev.evaluate(scenes, methods, folder, scores=scores, executor=pool, **options)
    if results.failures:
        raise RuntimeError(f"{len(results.failures)} failures, such as {results.failures[0]}")
    return results


def best_in_bold(rows, decimals=1):
    """Rows of a label and figures, formatted, with each column's highest figure in bold."""
    best = [round(max(column), decimals) for column in list(zip(*rows, strict=True))[1:]]

    def cell(value, highest):
        text = f"{round(value, decimals) + 0.0:.{decimals}f}"
        return f"**{text}**" if round(value, decimals) == highest else text

    return [[label, *map(cell, values, best)] for label, *values in rows]


def with_margin(estimate):
    return f"{estimate.mean:+.1f} ± {estimate.margin:.1f} dB"
