"""The wearer model: its features, and its network. docs/methods.md explains both."""

from collections import defaultdict

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.solvers.wearer import BAND_EDGES, BANDS

#: The weights' shapes, in the order of weights.hpp.
LAYOUT = {
    "embed": (22, 16),
    "embed_bias": (16,),
    "group": (64, 32),
    "group_bias": (16, 32),
    "across": (16, 16),
    "context": (32, 32),
    "context_bias": (32,),
    "pool": (4, 16),
    "summary": (128, 32),
    "summary_bias": (32,),
    "frame_lstm": (64, 128),
    "frame_lstm_bias": (128,),
    "broadcast": (32, 128),
    "broadcast_bias": (128,),
    "unpool": (16, 4),
    "group_lstm": (56, 96),
    "group_lstm_bias": (96,),
    "ungroup": (24, 64),
    "ungroup_bias": (64,),
    "skip": (16, 16),
    "output": (4, 16),
    "voice": (32,),
    "last_biases": (16,),
}
SIZES = [int(np.prod(shape)) for shape in LAYOUT.values()]


def pool(values: Floats, bins_a_unit: int) -> Floats:
    """Each band's mean along the last axis, for bins of 31.25 Hz over ``bins_a_unit``."""
    edges = BAND_EDGES * bins_a_unit
    sums = np.add.reduceat(values[..., : edges[-1]], edges[:-1], axis=-1)
    means: Floats = sums / np.diff(edges).astype(sums.dtype)
    return means


def observe(body: Complexes, air: Complexes, estimate: Complexes, primary: Complexes) -> Floats:
    """(frames, 8, bands), from (frames, bins) spectra that reach 8 kHz. The hints are zero."""
    cross, zero = body * air.conj(), np.zeros(body.shape, body.real.dtype)
    powers = [np.abs(spectra) ** 2 for spectra in (body, air, estimate)]
    overlap = (estimate * primary.conj()).real
    rows = [*powers[:2], cross.real, cross.imag, powers[2], overlap, zero, zero]
    return np.stack([pool(row, body.shape[1] // 256) for row in rows], axis=1)


class WearerModel:
    def __init__(self, weights: Floats) -> None:
        parts = zip(LAYOUT, np.split(weights.astype(float), np.cumsum(SIZES)), strict=False)
        self.w = {name: part.reshape(LAYOUT[name]) for name, part in parts}
        self.kept: dict[str, Floats] = defaultdict(lambda: np.zeros(()))

    def follow(self, name: str, value: Floats | float, step: Floats | float) -> Floats:
        self.kept[name] = self.kept[name] + step * (value - self.kept[name])
        return self.kept[name]

    def features(self, seen: Floats, seconds: float, air_is_primary: bool = False) -> Floats:
        """One frame's."""
        seen, kept, follow = seen.astype(float), self.kept, self.follow
        floors = 1e-8 * seen[:2].mean(axis=1, keepdims=True) + 1e-20
        powers, cross = seen[:2] + floors, seen[2:4]
        quick, slow, slowest = (seconds / (seconds + span) for span in (0.05, 2, 8))
        usual_step = float(slow / follow("filled", 1, slow))
        quick = max(quick, usual_step)

        levels = np.log(powers)
        usual = kept["usual"] = np.maximum(follow("usual", levels, usual_step), levels - 16)
        floor = follow("floor", levels, np.where(levels < kept["floor"], quick, usual_step))
        floor = kept["floor"] = np.maximum(floor, usual - 16)
        peaks = [np.pad(np.convolve(x, [-0.5, -0.5, 2, -0.5, -0.5], "valid"), 2) for x in levels]
        shape = usual - usual[:, :48].mean(axis=1, keepdims=True)
        by_channel = np.stack([levels - usual, levels - floor, shape, peaks], axis=1)

        def compare_turn(name: str, step: Floats | float) -> list[Floats]:
            turn = cross / np.sqrt(powers.prod(axis=0))
            before = kept[name] + 0 * turn
            follow(name, turn, step)
            return [2 * np.sum(turn * before, axis=0), 2 * np.hypot(*before)]

        coherence = np.sum(follow("cross", cross, quick) ** 2, axis=0)
        coherence /= follow("powers", powers, quick).prod(axis=0)
        favour = np.exp(np.clip([1, -0.5] @ (levels - usual), -4, 3))
        favoured = slowest * favour / follow("favour", favour, slowest)
        compared = np.stack([levels[0] - levels[1], levels[0]])

        own, own_floor = powers[int(air_is_primary)], floors[int(air_is_primary)]
        estimate, overlap = seen[4:6] + own_floor
        change = 2 * bounded(np.log(estimate / own))
        rows = [
            *bounded(by_channel).reshape(8, BANDS),
            2 * coherence - 1,
            *compare_turn("usual turn", usual_step),
            *compare_turn("favoured turn", favoured),
            *bounded(compared - follow("favoured", compared, favoured)),
            1 - kept["filled"],
            seconds / 0.016 - 1,
            change,
            overlap / np.sqrt(estimate * own) - 1,
            follow("change", change, usual_step),
            *seen[6:],
        ]
        return np.stack(np.broadcast_arrays(*rows))

    def verdict(self, features: Floats) -> tuple[Floats, float]:
        """One frame's body share, air share, gain and blend, and its probability of a voice."""
        w = self.w

        def dense(name: str, values: Floats) -> Floats:
            sums: Floats = values @ w[name] + w[f"{name}_bias"]
            return sums

        def lstm(name: str, values: Floats) -> Floats:
            last = self.kept[name] + np.zeros((len(values), w[name].shape[1] // 4))
            enter, keep, new, leave = np.split(dense(name, np.c_[values, last]), 4, axis=1)
            cell = logistic(keep) * self.kept[f"{name} cell"] + logistic(enter) * np.tanh(new)
            self.kept[f"{name} cell"] = cell.clip(-100, 100)
            self.kept[name] = logistic(leave) * np.tanh(cell)
            return self.kept[name]

        bands = relu(dense("embed", features.T))
        groups = relu(dense("group", bands.reshape(16, -1)))
        groups += relu(dense("context", w["across"] @ groups))
        frame = lstm("frame_lstm", relu(dense("summary", (w["pool"] @ groups).reshape(1, -1))))
        groups += w["unpool"] @ dense("broadcast", frame).reshape(4, -1)
        decoded = dense("ungroup", lstm("group_lstm", groups)).reshape(BANDS, -1)
        decoded = relu(decoded + bands @ w["skip"])
        shares = logistic(w["output"] @ decoded.T + w["last_biases"][:4, None])
        return shares, float(logistic(frame[0] @ w["voice"] + w["last_biases"][4]))


def bounded(levels: Floats) -> Floats:
    return np.clip(levels / 4, -4, 4)


def relu(values: Floats) -> Floats:
    return np.maximum(values, 0)


def logistic(values: Floats) -> Floats:
    """Of twice the value, so that it is one tanh."""
    return 0.5 + 0.5 * np.tanh(values)
