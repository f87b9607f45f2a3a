"""How often `extract` finds the face's voice, how often it is fooled, and what mending does."""

from collections import Counter
from contextlib import suppress

import numpy as np

import sottovoce as sv
from bench.quality import faces, pages
from bench.quality.faces import RATE
from sottovoce.evaluation import si_sdr


def picking():
    rows = []
    for name, verdict, seconds in [
        ("No model, 6 s", faces.verdict_on_a_stranger, 6),
        ("Own model, 8 s", faces.verdict, 8),
        ("Own model, 3 s", faces.verdict, 3),
    ]:
        trials = [trial for _, trial in faces.picking_trials(100, seconds * RATE)]
        present = Counter(verdict(trial, trial.lips) for trial in trials)
        absent = Counter(verdict(trial, trial.absent_lips) for trial in trials)
        wrong = present["wrong"] + present["weak and wrong"]
        counts = present["right"], present["weak"], wrong, present["refused"]
        rows.append([name, *counts, absent["right"] + absent["wrong"]])
    header = ["Of 100 mixtures", "Right", "Right, warned", "Wrong", "Refused"]
    return pages.table([*header, "Absent face taken unwarned"], rows)


def mending():
    def by(**options):
        return lambda mixture, lips, face, mend: sv.extract(
            mixture, RATE, lips, face, mend=mend, undo_colouring=False, **options
        )

    rows = []
    for name, extract in {
        "Default": by(),
        "ICA on 32 ms frames": by(method="ica", window=512),
        "AuxIVA on 32 ms frames": by(method="auxiva", window=512),
        "Default, then 1 to 2 kHz swapped on purpose": faces.extract_after_swap,
    }.items():
        pairs = []
        for _, trial in faces.picking_trials(24):
            inputs = trial.mixture, trial.lips, faces.model(trial.talker)
            with suppress(sv.NoMatchError):
                pairs.append(
                    [si_sdr(trial.images[:, 0], extract(*inputs, on)) for on in (False, True)]
                )
        change = np.diff(pairs)
        extremes = f"{change.min():+.1f} to {change.max():+.1f}"
        rows.append([name, len(pairs), *np.mean(pairs, axis=0), extremes])
    header = ["SI-SDR (dB)", "Not refused", "Unmended", "Mended", "Range of changes"]
    return pages.table(header, rows)


def run():
    return {"lips-picking": picking(), "lips-mending": mending()}
