"""`rescale`: undo the gain that a room, a microphone or a separation gave each frequency."""

from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce.checks import Floats
from sottovoce.lips.talker import paper
from sottovoce.lips.talker.frames import Frames, check_overlap, power_of
from sottovoce.lips.talker.model import LipModel, check_model
from sottovoce.lips.talker.restoration import UNCHANGED, Restoration
from sottovoce.lips.track import LipTrack

METHODS = ("auto", "paper")


def rescale(
    signal: ArrayLike,
    rate: int,
    lips: LipTrack,
    model: LipModel,
    method: str = "auto",
    *,
    select_frames: bool = True,
    interpolation: str = "pchip",
    use_lips: bool = True,
) -> Floats:
    """Filters one talker's (samples,) so that they sound as they did in the model's training.

    Args:
        method: "auto" estimates a fine gain from the voice, and keeps the signal's loudness.
            "paper" is Liu and others' gain in 12 bands, and restores the training's loudness.
            The other options switch its parts.
        select_frames: Use only the frames in which the lips are steady.
        interpolation: From the bands to every bin: "pchip" or "linear".
        use_lips: False expects the talker's average spectrum, whatever the lips do.
    """
    samples, rate = checks.mono(signal, "signal"), checks.rate(rate)
    checks.one_of(method, "method", METHODS)
    checks.one_of(interpolation, "interpolation", paper.INTERPOLATIONS)
    if method != "paper" and not (select_frames and use_lips and interpolation == "pchip"):
        raise ValueError('select_frames, interpolation and use_lips need method="paper".')
    check_model(model)
    check_overlap(lips, len(samples) / rate, "the signal")
    if method == "auto":
        return by_voice(samples, rate, model).apply(samples, rate)
    restoration = by_paper(samples, rate, lips, model, select_frames, interpolation, use_lips)
    return restoration.apply(samples, rate)


def by_voice(samples: Floats, rate: int, model: LipModel) -> Restoration:
    power = power_of(samples, rate)
    return model.voice.restoration(power) if power.any() else UNCHANGED


def by_paper(
    samples: Floats,
    rate: int,
    lips: LipTrack,
    model: LipModel,
    select_frames: bool = True,
    interpolation: str = "pchip",
    use_lips: bool = True,
) -> Restoration:
    mixtures = model.steady if select_frames else model.all_frames
    if mixtures is None:
        raise ValueError("The lips were hardly ever steady in training. Pass select_frames=False.")
    frames = Frames.of(samples, rate, lips, paper.TAPER)
    if not frames.power.any():
        return UNCHANGED
    gains = mixtures.gains(frames, select_frames, use_lips)
    highest = min(model.voice.highest_frequency, rate / 2)
    return Restoration(paper.interpolate(gains, interpolation, highest))
