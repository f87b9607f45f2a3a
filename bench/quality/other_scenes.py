"""Scenes with other places, levels, leaks and lengths than the standard ones."""

from bench.quality import material
from bench.quality.places import SHARED


def recipes():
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
