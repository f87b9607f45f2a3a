"""sottovoce's own methods, under the names that `evaluate` knows them by."""

from collections.abc import Callable
from functools import partial

import sottovoce as sv
from sottovoce.checks import Floats
from sottovoce.denoising.settings import METHODS as DENOISERS
from sottovoce.evaluation.scenes import Scene


def denoise(
    body: Floats, air: Floats | None, rate: int, method: str, model: sv.SpeechModel | None = None
) -> Floats:
    return sv.denoise(body, _required(air), rate, model=model, method=method)


def enhancer(body: Floats, air: Floats | None, rate: int) -> Floats:
    return sv.Enhancer(rate).whole(body, _required(air))


def enhance(
    body: Floats, air: Floats | None, rate: int, model: sv.SpeechModel | None = None
) -> Floats:
    return sv.enhance(body, _required(air), rate, model)


def separate(mixture: Floats, rate: int, scene: Scene, method: str) -> Floats:
    sources = scene.sources if scene.sources > 1 else None
    return sv.separate(mixture, rate, sources=sources, method=method)


def extract(mixture: Floats, rate: int, scene: Scene) -> Floats:
    if not (scene.lips and scene.lip_model):
        raise ValueError("Give the scene's lips and lip_model, in columns of those names.")
    return sv.extract(mixture, rate, sv.read_lips(scene.lips), sv.LipModel.load(scene.lip_model))


def _required(air: Floats | None) -> Floats:
    if air is None:
        raise ValueError(
            "The recording has one channel. Give the air microphone's recordings with --air, "
            "or use two-channel files."
        )
    return air


#: These aim at the clean air channel.
ENHANCERS: dict[str, Callable[..., Floats]] = {"enhance": enhance, "enhancer": enhancer}
BUILT_IN: dict[str, Callable[..., Floats]] = {
    **{name: partial(denoise, method=name) for name in DENOISERS},
    "semi-bss": partial(denoise, method="semi-bss", model=None),  # so that none is trained for it
    **ENHANCERS,
    "separate": partial(separate, method="auto"),
    **{name: partial(separate, method=name) for name in ("ica", "auxiva", "ilrma")},
    "extract": extract,
}
