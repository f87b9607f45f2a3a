"""The denoisers on other places, levels, leaks and lengths, and on recordings with no noise."""

from bench.quality import contest, material, pages
from bench.quality.contest import OURS, PAPER, PEERS, UNPROCESSED
from bench.quality.places import DATA, SHARED
from sottovoce import evaluation as ev


def mixed_scenes():
    training = SHARED / "scenes" / "training"
    seen = {path.stem for path in training.iterdir()}
    murmurs = {name: clip for name, clip in material.recordings("nam").items() if name not in seen}
    voices = {
        name: clip[: 6 * material.RATE] for name, clip in material.recordings("throat").items()
    }
    room, open_air = material.loudspeaker("room_a", -70), material.loudspeaker("kemar", 140)
    conditions = {  # speech, noise, SNR, leak
        "murmur, room -5": (murmurs, room, -5, -30),
        "murmur, open air +5": (murmurs, open_air, 5, -20),
        "murmur, city +15": (murmurs, material.field("city"), 15, -35),
        "voiced, room 0": (voices, room, 0, -15),
        "voiced, crowd +10": (voices, material.crowd(), 10, -5),
        "voiced, train +20": (voices, material.field("train"), 20, -10),
    }
    return [
        material.noisy_scene(
            condition,
            name,
            clip,
            *setting,
            1000 + 20 * row + column,
            training if clips is murmurs else "",
        )
        for row, (condition, (clips, *setting)) in enumerate(conditions.items())
        for column, (name, clip) in enumerate(clips.items())
    ]


def run():
    scenes = material.written("other_scenes", mixed_scenes())
    results = contest.run("other_scenes", scenes, OURS | PAPER | PEERS)
    rows = [
        [m, *(results.mean(m, "snr", c).mean for c in results.conditions)] for m in results.methods
    ]
    worst = [(results.per_scene(m) - results.per_scene(UNPROCESSED)).min() for m in results.methods]
    mixed = [
        [*row, f"{gain:+.1f}"] for row, gain in zip(contest.best_in_bold(rows), worst, strict=True)
    ]

    methods = {name: name for name in ("auto", "stream", "semi-bss", "ntf")} | {
        name: PEERS[name] for name in ("SpeexDSP", "RNNoise")
    }
    quiet = contest.run("untouched", ev.pair_folders(DATA / "throat", DATA / "throat"), methods)
    kept = [quiet.per_scene(method) for method in methods]
    untouched = [
        ["Mean", *(snrs.mean() for snrs in kept)],
        ["Lowest", *(snrs.min() for snrs in kept)],
    ]
    return {
        "other-scenes": pages.table(["SNR (dB)", *results.conditions, "Worst scene's gain"], mixed),
        "untouched": pages.table(["SNR (dB)", *methods], untouched),
    }
