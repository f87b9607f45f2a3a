"""The shared scorecard: whole, and again with only what the weights were never trained on."""

import sys
import warnings
from functools import partial

import numpy as np

import sottovoce as sv
from bench.quality import pages
from bench.quality.places import SHARED

HELD_OUT = ("p32_u00", "p38_u00", "train")  # As in python/training/corpus.py.
GROUPS = {
    "aloud": "A voice aloud",
    "murmur": "A murmur",
    "body": "Noise in the body alone",
    "change": "Changing scenes",
}
CONDITIONS = {"mean in noise": "In noise", "measured paths": "Measured", "ambience 25": "In quiet"}


def materials(scorecard):
    """Makers, since scoring moves a material's random numbers on."""

    def strangers():
        material = scorecard.Material(seed=1)
        kept = [p.parent.name != "throat" or p.stem in HELD_OUT for p in material.pairs]
        material.voices = [v for v, keep in zip(material.voices, kept, strict=True) if keep]
        material.pairs = [p for p, keep in zip(material.pairs, kept, strict=True) if keep]
        ambience = material.noises.ambience
        material.noises.ambience = {name: ambience[name] for name in HELD_OUT if name in ambience}
        return material

    return {"": scorecard.Material, ", held out": strangers}


def run():
    sys.path.insert(0, str(SHARED))
    import scorecard

    warnings.simplefilter("ignore", sv.PassedThroughWarning)
    stream = partial(sv.denoise, method="stream")
    denoisers = {"`denoise`": sv.denoise, "`Denoiser`": stream}
    denoisers["`Denoiser`, small"] = partial(stream, preset="small")
    enhancers = {"`enhance`": sv.enhance, "`Enhancer`": scorecard.method("enhancer")}
    cleaned, natural = [], []
    for note, material in materials(scorecard).items():
        for name, method in denoisers.items():
            found = scorecard.groups(scorecard.denoising(material(), method))
            counts = (found[key] for key in ("worse", "lost", "cases"))
            cleaned.append([name + note, *(float(found[group]) for group in GROUPS), *counts])
        for name, method in ({} if note else {"The air channel": lambda *x: x[1]}).items():
            natural.append(_natural(name, scorecard.natural(material(), method)))
        for name, method in enhancers.items():
            natural.append(_natural(name + note, scorecard.natural(material(), method)))
    scores = [
        f"{place}: {name}" for place in CONDITIONS.values() for name in ("PESQ", "STOI", "SI-SDR")
    ]
    (*_, worse, lost, cases), (*_, stream_worse, stream_lost, _) = cleaned[:2]
    before, whole, causal = (row[1] for row in natural[:3])
    return {
        "worn-readme": f"In {cases} recordings from throat, bone, in-ear and vibration sensors, "
        f"`denoise` lost the voice in {lost} and made {worse} worse,\nand `Denoiser` lost it in "
        f"{stream_lost} and made {stream_worse} worse. In loud noise, `enhance` raises the air "
        f"channel's perceptual quality\n(PESQ, from 1 to 4.6) from {before} to {whole}, and "
        f"`Enhancer` to {causal}.",
        "worn-denoise": pages.table(
            ["Gain in SNR (dB)", *GROUPS.values(), "Made worse", "Voice lost", "Cases"], cleaned
        ),
        "worn-enhance": pages.table(["", *scores], natural),
    }


def _natural(name, rows):
    scores = np.array([rows[condition] for condition in CONDITIONS])
    return [name, *(f"{x:.{d}f}" for row in scores for x, d in zip(row, (2, 3, 1), strict=True))]
