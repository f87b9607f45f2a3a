"""The experiment of Tajiri, Kameoka and Toda: murmur in noise, leaving one sentence out."""

import numpy as np
import soxr

from bench.quality import contest, material, pages
from bench.quality.contest import PAPER, UNPROCESSED, with_margin
from bench.quality.material import RATE
from bench.quality.places import DATA
from sottovoce import evaluation as ev
from sottovoce.evaluation.intervals import estimate

FIXED = ["babble +10", "babble 0", "babble -10"]
EVERYDAY = ["crowd +5", "traffic +5", "restaurant 0", "station 0", "moving babble 0"]
LOMBARD = ["Lombard +15", "Lombard +5", "Lombard -5"]
# A change smaller than this counts as none.
NOTICEABLE_DB = 1


def lombard(speech):
    """A stand-in for speaking up: 6 % higher, with the spectrum tilted upwards."""
    higher = soxr.resample(speech, 1.06 * RATE, RATE)
    return higher - 0.6 * np.r_[0, higher[:-1]]


def recipes():
    babble = material.loudspeaker("kemar", 30)
    everyday = [material.crowd(), *map(material.field, ("city", "restaurant", "train"))]
    everyday.append(material.moving(material.babble(20), "kemar", 30))
    noises = dict.fromkeys(FIXED, babble) | dict(zip(EVERYDAY, everyday, strict=True))
    sentences = material.recordings("nam")
    for condition, noise in (noises | dict.fromkeys(LOMBARD, babble)).items():
        snr = float(condition.split()[-1])
        for seed, (name, murmur) in enumerate(sentences.items()):
            speech, leak = (lombard(murmur), -15) if condition in LOMBARD else (murmur, -30)
            yield material.noisy_scene(
                condition, name, speech, noise, snr, leak, seed, DATA / "nam"
            )


def claims(results):
    def gain(method, condition):
        return results.difference(method, UNPROCESSED, "snr", condition)

    def when_moving(method):
        moved, still = (
            results.per_scene(method, "snr", c) for c in ("moving babble 0", "babble 0")
        )
        return estimate(moved - still)

    cancelled = gain("semi-bss", FIXED)
    loudest = {method: results.mean(method, "snr", FIXED[-1]).mean for method in PAPER}
    best = max(loudest, key=loudest.get)
    yield (
        "With one fixed source, semi-BSS gains about 10 dB and is best in the loudest noise",
        cancelled.mean >= 7 and best == "semi-bss",
        f"It gains {with_margin(cancelled)}, and {best} is best.",
    )
    bss, ntf = when_moving("semi-bss"), when_moving("ntf")
    yield (
        "Semi-BSS degrades when sources move, and IS-NTF does not",
        bss.mean < -NOTICEABLE_DB < ntf.mean,
        f"They change by {with_margin(bss)} and {with_margin(ntf)}.",
    )
    leads = {c: results.difference("ntf", "nmf", "snr", c) for c in results.conditions}
    narrowest = min(leads, key=lambda condition: leads[condition].mean)
    ahead = sum(lead.mean > 0 for lead in leads.values())
    yield (
        "IS-NTF always beats IS-NMF",
        ahead == len(leads),
        f"It leads in {ahead} of {len(leads)} conditions, "
        f"by at least {with_margin(leads[narrowest])}.",
    )
    nmf, ntf = gain("nmf", LOMBARD[-1]), gain("ntf", LOMBARD[-1])
    yield (
        "On Lombard speech in the loudest noise, IS-NTF helps and IS-NMF does not",
        nmf.mean < NOTICEABLE_DB < ntf.mean,
        f"They gain {with_margin(ntf)} and {with_margin(nmf)}.",
    )


def run():
    scenes = material.written("tajiri", list(recipes()))
    results = contest.run("tajiri", scenes, PAPER, training="leave-one-out")
    chart = ev.bar_chart(results, conditions=results.conditions)
    return {
        "tajiri-plot": pages.figure("tajiri", chart, "Output SNR by noise and input SNR"),
        "tajiri-claims": pages.claims(claims(results)),
    }
