"""The causal denoiser and enhancer. They are the C++ code that devices run."""

import math
import numbers
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sottovoce import checks
from sottovoce._native import native
from sottovoce.checks import Floats
from sottovoce.denoising.notices import Cause, PassedThroughWarning
from sottovoce.denoising.speech_model import SpeechModel
from sottovoce.tape import Tape

PRESETS = ("default", "low-latency", "small")  #: in the order of the C header's
MAX_REFERENCES, MAX_AXES, MIN_BODY_RATE = 4, 3, 1000


class _Settings(NamedTuple):
    frozen: bool = False
    bypass: bool = False
    max_attenuation: float = math.inf


class Stream(ABC):
    """Processes a worn device's sound as it is recorded, in blocks of any size.

    The output lags the input by `latency` samples, and does not depend on how the input is cut
    into blocks. ``preset`` is "default" (16 ms), "low-latency" (8 ms) or "small" (16 ms, for
    microcontrollers). A copy or a pickle continues from the same sample.

    ``references`` is the number of columns of ``air``, which the first block sets if it is None.
    ``voice_in_air`` is False, for all of them or for each, where one holds none of the wearer's
    voice. The body sensor may have up to three ``axes``, and a ``body_rate`` below ``rate``.
    ``air_delay`` is the seconds by which the references lag it, or negative if they lead.
    """

    _AIR_IS_PRIMARY = False

    def __init__(
        self,
        rate: int,
        *,
        preset: str = "default",
        max_attenuation: float | None = None,
        references: int | None = None,
        voice_in_air: bool | Sequence[bool] = True,
        axes: int = 1,
        body_rate: int | None = None,
        air_delay: float = 0,
    ) -> None:
        checks.one_of(preset, "preset", PRESETS)
        self.rate = checks.rate(rate)
        self.preset = preset
        self.axes = checks.whole(axes, "axes", 1, MAX_AXES)
        self.body_rate = checks.whole(
            rate if body_rate is None else body_rate, "body_rate", MIN_BODY_RATE, self.rate
        )
        if not isinstance(air_delay, numbers.Real) or not abs(float(air_delay)) <= 1:
            raise ValueError(f"air_delay is {air_delay!r}, but must be from -1 to 1 seconds.")
        self.air_delay: float = float(air_delay)
        self._voice_in_air: NDArray[np.bool_] = np.asarray(voice_in_air)
        if self._voice_in_air.dtype != bool or self._voice_in_air.ndim > 1:
            raise ValueError("voice_in_air must be True or False, or one for each reference.")
        if references is None and self._voice_in_air.ndim == 1:
            references = len(self._voice_in_air)
        self._settings: _Settings = _Settings()
        self._dtype: type = np.float32
        self._warned: set[int] = set()
        self._lock: threading.Lock = threading.Lock()  # Processing releases the GIL.
        self.references: int | None = None
        self._stream: Any = None
        self._open(references)
        self.max_attenuation = max_attenuation

    @abstractmethod
    def _create(self, *plan: int) -> Any:
        """The native stream, with the subclass's stage and weights."""

    @property
    def latency(self) -> int:
        """The samples by which the output lags the input."""
        return int(self._stream.latency())

    @property
    def voice(self) -> float:
        """The probability that the wearer is speaking."""
        with self._lock:
            return float(self._stream.voice())

    @property
    def attenuation(self) -> float:
        """The decibels by which the last tenth of a second was lowered."""
        with self._lock:
            return float(self._stream.attenuation())

    def body_frames(self, count: int) -> int:
        """The length of ``body`` that goes with the next ``count`` samples of ``air``."""
        with self._lock:
            return int(self._stream.body_frames(checks.whole(count, "count", 0, 2**40)))

    def process(self, body: ArrayLike, air: ArrayLike) -> Floats:
        """As many samples as ``air`` has. NaN or infinity is a missing sample."""
        body, air = _frames(body, "body"), _frames(air, "air")
        out = np.empty(len(air), np.float32)
        with self._lock:
            self._check(body, air)
            status = self._stream.process(_single(body), _single(air), out)
        if status and status not in self._warned:
            self._warned = self._warned | {status}
            self._warn(status)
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
            output = self.process(*(pair[::-1] if self._AIR_IS_PRIMARY else pair))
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
        """Begins a new recording from a state saved at the same rate, preset and sensors."""
        with self._lock:
            self._stream.restore(bytes(state), False)
            self.references = self.references or 1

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
        Stream.__init__(self, state["rate"], references=1)  # An older pickle lacks the sensors.
        vars(self).update(state, _lock=self._lock, _warned=set())
        self._open(self.references)
        self._stream.restore(state["_stream"], True)

    def _open(self, references: int | None) -> None:
        count = 1 if references is None else references
        count = checks.whole(count, "The number of references", 1, MAX_REFERENCES)
        if self._voice_in_air.shape not in ((), (count,)):
            raise ValueError(f"voice_in_air must have one value for each of {count} references.")
        voiceless = int(np.sum(~self._voice_in_air << np.arange(count)))
        sensors = count, voiceless, self.axes, self.body_rate, round(self.air_delay * self.rate)
        self._stream = self._create(self.rate, PRESETS.index(self.preset), *sensors)
        self._stream.set(*self._settings)
        self.references = references and count

    def _check(self, body: Floats, air: Floats) -> None:
        if body.shape[1] != self.axes:
            raise ValueError(
                f"body has shape {body.shape}, but axes is {self.axes}. A microphone is one "
                "channel; for an accelerometer, set axes to the number of columns."
            )
        due = self._stream.body_frames(len(air))
        if len(body) != due:
            advice = f"At these rates, body_frames asks for {due}."
            if self.body_rate == self.rate:
                advice = "Give blocks of one length."
            raise ValueError(f"body has {len(body)} samples and air has {len(air)}. {advice}")
        if self.references is None:
            self._open(air.shape[1])
        if air.shape[1] != self.references:
            raise ValueError(f"air has shape {air.shape}, but references is {self.references}.")

    def _warn(self, status: int) -> None:
        message = f"The audio is passing through untouched. {native.describe(status)}"
        if status == Cause.IDENTICAL_CHANNELS:
            warnings.warn(native.describe(status), RuntimeWarning, stacklevel=3)
        else:
            warnings.warn(message, PassedThroughWarning, stacklevel=3)

    def _change(self, **settings: Any) -> None:
        with self._lock:
            self._settings = self._settings._replace(**settings)
            self._stream.set(*self._settings)


class Denoiser(Stream):
    """A `Stream` that gives the body channel without its noise.

    It takes that class's options. A ``model`` is accepted, but only whole recordings use one.
    """

    def __init__(self, rate: int, model: SpeechModel | None = None, **options: Any) -> None:
        if not isinstance(model, SpeechModel | None):
            raise ValueError(f"model must be a SpeechModel, not {model!r}. See SpeechModel.load.")
        super().__init__(rate, **options)

    def _create(self, *plan: int) -> Any:
        return native.Stream.denoiser(native.online_weights(), *plan)


class Enhancer(Stream):
    """A `Stream` that gives the wearer's voice as the air microphone would hear it in quiet.

    Its output, its bypass and its limit on attenuation go with that channel, its one reference.
    """

    _AIR_IS_PRIMARY = True

    def _create(self, *plan: int) -> Any:
        return native.Stream.enhancer(native.enhancer_weights(), *plan)


def _frames(value: ArrayLike, name: str) -> Floats:
    """As `checks.audio`, but it lets missing samples through, and always has columns."""
    samples = np.asarray(value)
    few_columns = samples.ndim == 2 and 1 <= samples.shape[1] <= MAX_REFERENCES
    if samples.dtype.kind != "f" or not (samples.ndim == 1 or few_columns):
        samples = checks.audio(samples, name)
    return samples[:, None] if samples.ndim == 1 else samples


def _single(samples: Floats) -> Floats:
    if samples.dtype == np.float32:
        return samples if samples.flags.carray else samples.copy()
    with np.errstate(over="ignore"):  # What overflows is missing, like infinity.
        return samples.astype(np.float32, order="C")


def stream(
    body: Floats, air: Floats, rate: int, model: SpeechModel | None = None, preset: str = "default"
) -> Floats:
    """A new `Denoiser` run over a whole recording, with its latency taken out."""
    return Denoiser(rate, model, preset=preset).whole(body, air)
