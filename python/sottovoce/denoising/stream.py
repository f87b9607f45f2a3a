"""The causal denoiser and enhancer. They are the C++ code that devices run."""

import math
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.denoising.notices import Cause, PassedThroughWarning
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.denoising.tape import Tape

PRESETS = ("default", "low-latency", "small")  #: in the order of the C header's


class _Settings(NamedTuple):
    frozen: bool
    bypass: bool
    max_attenuation: float


class Stream:
    """Cleans a worn device's sound as it is recorded, in blocks of any size.

    The output lags the input by `latency` samples, and does not depend on how the input is cut
    into blocks. ``preset`` is "default" (16 ms), "low-latency" (8 ms) or "small" (16 ms, for
    microcontrollers). A copy or a pickle continues from the same sample.
    """

    _ENHANCING = False

    def __init__(
        self,
        rate: int,
        model: SpeechModel | None = None,
        *,
        preset: str = "default",
        max_attenuation: float | None = None,
    ) -> None:
        checks.one_of(preset, "preset", PRESETS)
        if not isinstance(model, SpeechModel | None):
            raise ValueError(f"model must be a SpeechModel, not {model!r}. See SpeechModel.load.")
        self.rate = checks.rate(rate)
        self.preset = preset
        self._model_file = b"" if model is None else model.to_file().to_bytes()
        self._settings = _Settings(frozen=False, bypass=False, max_attenuation=math.inf)
        self._dtype: type = np.float32
        self._warned = False
        self._open()
        self.max_attenuation = max_attenuation

    @property
    def latency(self) -> int:
        """The samples by which the output lags the input."""
        return int(self._stream.latency())

    def process(self, body: ArrayLike, air: ArrayLike) -> Floats:
        """As many samples as it is given. NaN or infinity is a missing sample."""
        body, air = _block(body, "body"), _block(air, "air")
        if len(body) != len(air):
            raise ValueError(
                f"body has {len(body)} samples and air has {len(air)}. Give blocks of one length."
            )
        out = np.empty(len(body), np.float32)
        with self._lock:
            warning = self._stream.process(_single(body), _single(air), out)
        if warning and not self._warned:
            self._warned = True
            kind = PassedThroughWarning if warning == Cause.DEAD_BODY else RuntimeWarning
            warnings.warn(native.describe(warning), kind, stacklevel=2)
        self._dtype = np.float32 if body.itemsize <= 4 else np.float64
        return out.astype(self._dtype, copy=False)

    def whole(self, body: ArrayLike, air: ArrayLike) -> Floats:
        """Processes and flushes a whole recording, and takes the latency out."""
        return np.concatenate([self.process(body, air), self.flush()])[self.latency :]

    def aligned(self, primary: Iterable[Floats], other: Tape) -> Iterator[Floats]:
        """As `whole`, on chunks of the channel that the output goes with, as they arrive."""
        done = 0
        for chunk in primary:
            pair = chunk, other.read(done, done + len(chunk))
            output = self.process(*(pair[::-1] if self._ENHANCING else pair))
            yield output[max(self.latency - done, 0) :]
            done += len(chunk)
            other.forget(done - 1)
        yield self.flush()[max(self.latency - done, 0) :]

    def flush(self) -> Floats:
        """Ends a recording and returns its last `latency` samples. What was learned is kept."""
        out = np.empty(self.latency, np.float32)
        with self._lock:
            self._stream.flush(out)
        return out.astype(self._dtype, copy=False)

    def reset(self) -> None:
        """Forgets the audio and all that was learned, but not the settings."""
        with self._lock:
            self._stream.reset()

    def save_state(self) -> bytes:
        """What was learned, in the bytes that ``sottovoce_save`` gives in C."""
        with self._lock:
            return bytes(self._stream.save(False))

    def restore_state(self, state: bytes) -> None:
        """Begins a new recording from a state saved at the same rate, preset and model."""
        with self._lock:
            self._stream.restore(bytes(state), False)

    @property
    def frozen(self) -> bool:
        """While set, it denoises with what it has learned and learns no more."""
        return self._settings.frozen

    @frozen.setter
    def frozen(self, value: bool) -> None:
        self._change(frozen=bool(value))

    @property
    def bypass(self) -> bool:
        """Fades to the untouched input, at the same latency. Learning goes on."""
        return self._settings.bypass

    @bypass.setter
    def bypass(self, value: bool) -> None:
        self._change(bypass=bool(value))

    @property
    def max_attenuation(self) -> float | None:
        """The most that noise is lowered by, in dB. 0 changes nothing and None is no limit."""
        decibels = self._settings.max_attenuation
        return None if decibels == math.inf else decibels

    @max_attenuation.setter
    def max_attenuation(self, value: float | None) -> None:
        decibels = math.inf if value is None else checks.non_negative(value, "max_attenuation")
        self._change(max_attenuation=decibels)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return vars(self) | {"_stream": self._stream.save(True), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()
        self._stream.restore(state["_stream"], True)

    def _open(self) -> None:
        self._lock = threading.Lock()  # Processing releases the GIL.
        self._stream = native.Stream(
            self.rate, PRESETS.index(self.preset), self._model_file, self._ENHANCING
        )
        self._change()

    def _change(self, **settings: Any) -> None:
        with self._lock:
            self._settings = self._settings._replace(**settings)
            self._stream.set(*self._settings)


class Denoiser(Stream):
    """A `Stream` that gives the body channel without its noise."""


class Enhancer(Stream):
    """A `Stream` that gives the wearer's voice as the air microphone would hear it in quiet.

    Its output, its bypass and its limit on attenuation go with the air channel.
    """

    _ENHANCING = True

    @property
    def voice(self) -> float:
        """The probability that the wearer is speaking."""
        with self._lock:
            return float(self._stream.voice())


def _block(value: ArrayLike, name: str) -> Floats:
    """As `checks.mono`, but it lets missing samples through."""
    samples = np.asarray(value)
    if samples.dtype.kind == "f" and samples.ndim > 0 and samples.shape[1:] in ((), (1,)):
        return samples.reshape(-1)
    return checks.mono(samples, name)


def _single(samples: Floats) -> Floats:
    if samples.dtype == np.float32:
        return samples if samples.flags.carray else samples.copy()
    with np.errstate(over="ignore"):  # What overflows is missing, like infinity.
        return samples.astype(np.float32)


def stream(
    body: Floats, air: Floats, rate: int, model: SpeechModel | None = None, preset: str = "default"
) -> Floats:
    """A new `Denoiser` run over a whole recording, with its latency taken out."""
    return Denoiser(rate, model, preset=preset).whole(body, air)
