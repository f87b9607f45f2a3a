"""Separation with echoes, more talkers than microphones, and movement."""

import numpy as np

import sottovoce as sv
from bench.quality import pages, rooms
from bench.quality.material import RATE
from sottovoce.evaluation import sdr

CASES = {  # talkers, and the options
    "2 talkers": (2, {}),
    "2 talkers, `dereverberate=True`": (2, {"dereverberate": True}),
    "3 talkers": (3, {}),
    "4 talkers": (4, {}),
}
# The defaults were not chosen on these.
HELD_OUT = [
    (("1998", "1688", "slt", "bdl"), (-70, 10, 55, -25), 17),
    (("slt", "1998", "bdl", "1688"), (25, -45, 80, -10), 38),
    (("1688", "bdl", "1998", "slt"), (-15, 60, -60, 20), 57),
]


def held_out(count, options):
    for names, azimuths, start in HELD_OUT:
        voices = [rooms.speech(name, 10, start) for name in names[:count]]
        mixture = rooms.seated("room_a", voices, azimuths[:count])[0]
        yield sdr(np.column_stack(voices), sv.separate(mixture, RATE, sources=count, **options))


def talkers():
    rows = []
    for name, (count, options) in CASES.items():
        mixture, dry = rooms.live(count)
        live = sdr(dry, sv.separate(mixture, RATE, sources=count, **options))
        rows.append([name, live, np.mean(list(held_out(count, options)))])
    return pages.table(["SDR against the dry speech (dB)", "SiSEC", "room_a"], rows)


def movement():
    voices, rows = [rooms.speech(name, 30, 11) for name in ("slt", "1998")], []
    for name, way in {
        "Still": [20],
        "5° in 30 s": [20, 25],
        "20° in 30 s": range(20, 41, 5),
    }.items():
        rows.append([name])
        for room in "kemar", "room_a":
            mixture, images = rooms.walking(room, voices, way, -45)
            fixed = sv.separate_spectra(mixture, RATE).signals()
            rows[-1] += [sdr(images, fixed), sdr(images, sv.separate(mixture, RATE))]
    header = ["SDR (dB)", "kemar, fixed filters", "kemar", "room_a, fixed filters", "room_a"]
    return pages.table(header, rows)


def run():
    return {"separation-talkers": talkers(), "separation-movement": movement()}
