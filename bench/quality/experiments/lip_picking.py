"""How often `extract` finds the face's voice, how often it is fooled, and what mending does."""

from collections import Counter, defaultdict
from contextlib import suppress

import numpy as np

import sottovoce as sv
from bench.quality import faces, pages
from bench.quality.faces import RATE
from sottovoce.evaluation import si_sdr


def picking():
    rows = defaultdict(Counter)
    for (room, same), trial in faces.picking_trials(100):
        tally = Counter([faces.verdict(trial, trial.lips), "mixtures"])
        tally["fooled"] = faces.verdict(trial, trial.absent_lips) != "refused"
        rows[
            f"{'Dry' if room == 'kemar' else 'Reverberant'}, {'same' if same else 'other'} talker"
        ] += tally
    rows = dict(sorted(rows.items())) | {"**All, 8 s**": sum(rows.values(), Counter())}

    rows["All, first 3 s only"] = short = Counter()
    for _, trial in faces.picking_trials(100, 3 * RATE):
        short.update([faces.verdict(trial, trial.lips), "mixtures"])
        short["fooled"] += faces.verdict(trial, trial.absent_lips) != "refused"
    header = ["", "Mixtures", "Right", "Wrong", "Refused", "Absent face accepted"]
    keys = "mixtures", "right", "wrong", "refused", "fooled"
    return pages.table(header, [[name, *(row[key] for key in keys)] for name, row in rows.items()])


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
    return pages.table(["SI-SDR (dB)", "Not refused", "Unmended", "Mended", "Changes"], rows)


def run():
    return {"lips-picking": picking(), "lips-mending": mending()}
