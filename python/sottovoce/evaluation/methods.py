"""What is evaluated: sottovoce's methods, any callable, or a folder of finished outputs."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from sottovoce.checks import AnyPath, Floats
from sottovoce.evaluation.built_in import BUILT_IN
from sottovoce.evaluation.fingerprint import function_digest
from sottovoce.evaluation.recording import Recording
from sottovoce.evaluation.results import INPUTS
from sottovoce.evaluation.scenes import AudioFolder, Scene

Function: TypeAlias = Callable[..., ArrayLike]
MethodLike: TypeAlias = AnyPath | Function
Methods: TypeAlias = MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike]


@dataclass(frozen=True)
class Method:
    """A function, and what is known about it before it runs."""

    function: Function
    fingerprint: str | None  #: None if a change could go unseen, so that nothing may be reused
    takes_mixture: bool
    extras: frozenset[str]  #: the keyword arguments that it asks for

    @classmethod
    def of(cls, function: Function) -> "Method":
        parameters = inspect.signature(function).parameters
        bound = getattr(function, "keywords", {})
        asked = {"model", "clean", "scene", "seed"}.intersection(parameters).difference(bound)
        # A default of the caller's own, such as model=network, is not ours to replace.
        unset = id(None), id(inspect.Parameter.empty)
        extras = {name for name in asked if name == "seed" or id(parameters[name].default) in unset}
        takes_mixture = next(iter(parameters), "") == "mixture"
        return cls(function, function_digest(function), takes_mixture, frozenset(extras))

    def bind(
        self, recording: Recording, scene: Scene, clean: Floats | None, **extras: Any
    ) -> Callable[[], ArrayLike]:
        """The call to make. It gets copies, so a method that works in place spoils no other."""
        extras["scene"] = scene
        if "clean" in self.extras:
            if clean is None:
                raise ValueError("The method asks for `clean`, and the scene has no clean file.")
            extras["clean"] = (clean[:, 0] if scene.sources == 1 else clean).copy()
        keywords = {name: extras[name] for name in self.extras}
        if self.takes_mixture:
            return partial(self.function, recording.noisy.copy(), recording.rate, **keywords)
        body, *air = recording.noisy.T.copy()
        if len(air) > 1:
            raise ValueError(
                f"{scene.noisy} has {len(air) + 1} channels. Choose body and air with --channels."
            )
        return partial(self.function, body, air[0] if air else None, recording.rate, **keywords)

    def describe(self) -> dict[str, Any]:
        function = getattr(self.function, "func", self.function)
        settings, plain = getattr(self.function, "keywords", {}), str | int | float | None
        return {
            "function": f"{getattr(function, '__module__', '')}.{name_of(function)}",
            "settings": {k: v if isinstance(v, plain) else name_of(v) for k, v in settings.items()},
            "fingerprint": self.fingerprint,
        }


def resolve(methods: Methods) -> dict[str, Method | AudioFolder]:
    """The methods by name, in the caller's order."""
    if isinstance(methods, str | os.PathLike) or callable(methods):
        methods = [methods]
    named = methods.items() if isinstance(methods, Mapping) else [(name_of(m), m) for m in methods]
    resolved: dict[str, Method | AudioFolder] = {}
    for name, method in named:
        if isinstance(method, str) and method == name and name in INPUTS:
            continue
        if name in resolved or name in INPUTS:
            raise ValueError(f"Two methods are called {name!r}. Give each a name of its own.")
        if callable(method):
            resolved[name] = Method.of(method)
        elif isinstance(method, str) and method in BUILT_IN:
            resolved[name] = Method.of(BUILT_IN[method])
        elif isinstance(method, str | os.PathLike) and Path(method).is_dir():
            resolved[name] = AudioFolder(Path(method).absolute())
        else:
            raise ValueError(
                f"{str(method)!r} is not a method. Give a function, a folder of outputs, "
                f"or one of {', '.join(BUILT_IN)}."
            )
    return resolved


def name_of(method: object) -> str:
    if isinstance(method, str | os.PathLike):
        return Path(os.path.abspath(method)).name  # noqa: PTH100 (a link keeps its own name)
    function = getattr(method, "func", method)
    return str(getattr(function, "__name__", type(function).__name__))
