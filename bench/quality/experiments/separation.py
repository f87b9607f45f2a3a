"""Blind separation of two talkers, beside pyroomacoustics and ssspy."""

from functools import partial

from bench.peers import separators
from bench.quality import contest, material, pages
from bench.quality.material import RATE
from sottovoce import evaluation as ev
from sottovoce.evaluation.corpus import Recipe

# The windows that each peer may choose from, in each room.
WINDOWS = {"kemar": (512, 1024, 2048), "room_a": (2048, 4096, 8192)}
PEERS = {
    "pyroomacoustics AuxIVA": separators.auxiva,
    "pyroomacoustics ILRMA": separators.ilrma,
    "ssspy FDICA": separators.fdica,
}
OURS = {name: name for name in ("separate", "ica", "auxiva", "ilrma")}
SETS = {  # the talkers, their azimuths, and the second at which their speech starts
    "standard": [(("bdl", "slt"), places, 0) for places in [(20, 320), (45, 350), (80, 300)]],
    "others": [
        (("1688", "1998"), (10, 290), 5),
        (("1998", "bdl"), (60, 15), 14),
        (("slt", "1688"), (335, 30), 23),
        (("1998", "slt"), (275, 345), 32),
        (("bdl", "1688"), (0, 40), 41),
        (("slt", "bdl"), (70, 325), 50),
    ],
}


def mixture(room, talkers, azimuths, start):
    sources = [material.talker(name)[start * RATE : (start + 8) * RATE] for name in talkers]
    responses = [material.response(room, azimuth) for azimuth in azimuths]
    return ev.mix_sources([s / s.std() for s in sources], responses, sensor_snr=40), RATE


def scored(room):
    recipes = [
        Recipe(f"{name}-{n}", partial(mixture, room, *case), {"condition": name, "sources": "2"})
        for name, cases in SETS.items()
        for n, case in enumerate(cases)
    ]
    peers = {
        f"{name} {window}": partial(peer, window=window)
        for name, peer in PEERS.items()
        for window in WINDOWS[room]
    }
    scenes = material.written(f"separation-{room}", recipes)
    return contest.run(f"separation-{room}", scenes, OURS | peers, "sdr")


def run():
    columns = {}
    for room, windows in WINDOWS.items():
        results = scored(room)
        for name in SETS:
            sdr = {method: results.mean(method, "sdr", name).mean for method in results.methods}
            best = {peer: max(sdr[f"{peer} {window}"] for window in windows) for peer in PEERS}
            columns[f"{room}, {name}"] = sdr | best
    shown = [contest.UNPROCESSED, *OURS, *PEERS]
    rows = [[method, *(column[method] for column in columns.values())] for method in shown]
    leads = [f"{c['separate'] - max(c[peer] for peer in PEERS):+.1f}" for c in columns.values()]
    body = [*contest.best_in_bold(rows), ["Lead of separate over the best peer", *leads]]
    return {"separation": pages.table(["SDR (dB)", *columns], body)}
