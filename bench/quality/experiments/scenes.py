"""Every denoiser on the standard scenes, on others, and on recordings with no noise."""

from dataclasses import replace

from bench.quality import contest, material, other_scenes, pages
from bench.quality.contest import OURS, PAPER, PEERS, UNPROCESSED
from bench.quality.places import DATA, SHARED
from sottovoce import evaluation as ev

MURMURS = {
    "fixed+10": "Babble, 10 dB",
    "fixed0": "Babble, 0 dB",
    "fixed-10": "Babble, -10 dB",
    "moving0": "Walking talkers, 0 dB",
    "restaurant0": "Restaurant, 0 dB",
    "city5": "City, 5 dB",
    "train0": "Train, 0 dB",
    "lombard-5": "Strained murmur in babble, -5 dB",
}
VOICES = {"voiced-fixed5": "Aloud in babble, 5 dB", "voiced-real5": "Aloud in ambience, 5 dB"}
QUIET = {"voiced-quiet30": "Aloud in quiet, 30 dB"}
METHODS = OURS | PAPER | PEERS
SHOWN = [UNPROCESSED, "denoise", "Denoiser", "SpeexDSP", "RNNoise"]


def run():
    names = MURMURS | VOICES | QUIET
    scenes = [replace(s, condition=names[s.condition]) for s in ev.read_scenes(SHARED / "scenes")]
    standard = contest.run("scenes", scenes, METHODS)
    others = material.written("other_scenes", other_scenes.recipes())
    others = contest.run("other_scenes", others, METHODS)
    clean = contest.run("untouched", ev.pair_folders(DATA / "throat", DATA / "throat"), METHODS)

    def means(method):
        return [
            standard.mean(method, "snr", list(c.values())).mean for c in (MURMURS, VOICES, QUIET)
        ]

    def worst(method):
        return min(
            (r.per_scene(method) - r.per_scene(UNPROCESSED)).min() for r in (standard, others)
        )

    def rest(method):
        kept = "" if method == UNPROCESSED else clean.per_scene(method).min()
        return [others.mean(method).mean, worst(method), kept]

    header = ["Output SNR (dB)", "A murmur in noise", "A voice in noise", "A voice in quiet"]
    more = ["Other scenes", "Least gain", "No noise added, least"]
    chart = ev.bar_chart(standard, methods=SHOWN, conditions=standard.conditions)
    return {
        "scenes-readme": pages.table(
            [*header, "Least gain in any scene"], [[m, *means(m), worst(m)] for m in SHOWN]
        ),
        "scenes": pages.table(
            [*header, *more], [[m, *means(m), *rest(m)] for m in standard.methods]
        ),
        "scenes-plot": pages.figure("scenes", chart, "Output SNR by condition and method"),
    }
