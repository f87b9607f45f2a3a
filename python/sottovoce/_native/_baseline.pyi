# Written by .ci/run stubs. The module of each instruction set has these functions.
from __future__ import annotations

import typing

import numpy
import numpy.typing

__all__: list[str] = [
    "Denoised",
    "Enhanced",
    "Stream",
    "WearerModel",
    "auxiva",
    "cacgmm",
    "describe",
    "enhancer_weights",
    "fca",
    "fit_gmm",
    "guided_ica",
    "ilrma",
    "is_copy",
    "is_nmf",
    "is_ntf",
    "istft",
    "offline_weights",
    "online_weights",
    "order_bins",
    "pchip",
    "pham_ica",
    "project_back",
    "score_gmm",
    "semi_bss",
    "stft",
    "trace_enhancer",
    "track_leaks",
    "wpe",
]

class Stream:
    @staticmethod
    def denoiser(
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        arg1: int,
        arg2: int,
        arg3: int,
        arg4: int,
        arg5: int,
        arg6: int,
        arg7: int,
    ) -> Stream: ...
    @staticmethod
    def enhancer(
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        arg1: int,
        arg2: int,
        arg3: int,
        arg4: int,
        arg5: int,
        arg6: int,
        arg7: int,
    ) -> Stream: ...
    def attenuation(self) -> float: ...
    def body_frames(self, arg0: int) -> int: ...
    def flush(self, out: numpy.typing.NDArray[numpy.float32]) -> None: ...
    def latency(self) -> int: ...
    def process(
        self,
        body: numpy.typing.NDArray[numpy.float32],
        air: numpy.typing.NDArray[numpy.float32],
        out: numpy.typing.NDArray[numpy.float32],
    ) -> int: ...
    def reset(self) -> None: ...
    def restore(self, arg0: bytes, arg1: bool) -> None: ...
    def save(self, arg0: bool) -> bytes: ...
    def set(self, arg0: bool, arg1: bool, arg2: float) -> None: ...
    def trace(
        self,
        body: numpy.typing.NDArray[numpy.float32],
        air: numpy.typing.NDArray[numpy.float32],
        seen: numpy.typing.NDArray[numpy.float32],
        predicted: numpy.typing.NDArray[numpy.float32],
    ) -> None: ...
    def voice(self) -> float: ...

class WearerModel:
    def __init__(self) -> None: ...
    def features(
        self,
        observations: numpy.typing.NDArray[numpy.float32],
        air_is_primary: bool,
        seconds: float,
        out: numpy.typing.NDArray[numpy.float32],
    ) -> None: ...
    def verdicts(
        self,
        weights: numpy.typing.NDArray[numpy.float32],
        inputs: numpy.typing.NDArray[numpy.float32],
        shares: numpy.typing.NDArray[numpy.float32],
        voice: numpy.typing.NDArray[numpy.float32],
    ) -> None: ...

class Denoised:
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        arg2: int,
        arg3: int,
        arg4: bytes,
        arg5: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ) -> None: ...
    def causes(self) -> numpy.typing.NDArray[numpy.int8]: ...
    def estimate(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def hop(self) -> int: ...
    def places(self) -> numpy.typing.NDArray[numpy.int64]: ...
    def seen(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def speech(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def voice(self) -> numpy.typing.NDArray[numpy.float32]: ...

class Enhanced:
    def __init__(
        self,
        arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        arg2: int,
        arg3: int,
        arg4: bytes,
        arg5: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        arg6: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ) -> None: ...
    def causes(self) -> numpy.typing.NDArray[numpy.int8]: ...
    def clean_body(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def estimate(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def hop(self) -> int: ...
    def places(self) -> numpy.typing.NDArray[numpy.int64]: ...
    def seen(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def speech(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def voice(self) -> numpy.typing.NDArray[numpy.float32]: ...

@typing.overload
def auxiva(
    spectra: numpy.typing.NDArray[numpy.complex64],
    demixing: numpy.typing.NDArray[numpy.complex64],
    iterations: int,
    threads: int,
    sources: int,
) -> None: ...
@typing.overload
def auxiva(
    spectra: numpy.typing.NDArray[numpy.complex128],
    demixing: numpy.typing.NDArray[numpy.complex128],
    iterations: int,
    threads: int,
    sources: int,
) -> None: ...
def cacgmm(
    spectra: numpy.typing.NDArray[numpy.complex64],
    covariances: numpy.typing.NDArray[numpy.complex64],
    shares: numpy.typing.NDArray[numpy.float32],
    iterations: int,
    threads: int,
) -> None: ...
def describe(arg0: int) -> str: ...
def enhancer_weights() -> numpy.typing.NDArray[numpy.float32]: ...
def fca(
    spectra: numpy.typing.NDArray[numpy.complex64],
    covariances: numpy.typing.NDArray[numpy.complex64],
    variances: numpy.typing.NDArray[numpy.float32],
    scores: numpy.typing.NDArray[numpy.complex64],
    over_frames: float,
    over_bins: float,
    over_sources: float,
    iterations: int,
    threads: int,
) -> None: ...
@typing.overload
def fit_gmm(
    points: numpy.typing.NDArray[numpy.float32],
    weights: numpy.typing.NDArray[numpy.float32],
    means: numpy.typing.NDArray[numpy.float32],
    variances: numpy.typing.NDArray[numpy.float32],
    chances: numpy.typing.NDArray[numpy.float64],
    iterations: int,
    tolerance: float,
    variance_floor: float,
    threads: int,
) -> numpy.typing.NDArray[numpy.float64]: ...
@typing.overload
def fit_gmm(
    points: numpy.typing.NDArray[numpy.float64],
    weights: numpy.typing.NDArray[numpy.float64],
    means: numpy.typing.NDArray[numpy.float64],
    variances: numpy.typing.NDArray[numpy.float64],
    chances: numpy.typing.NDArray[numpy.float64],
    iterations: int,
    tolerance: float,
    variance_floor: float,
    threads: int,
) -> numpy.typing.NDArray[numpy.float64]: ...
@typing.overload
def guided_ica(
    spectra: numpy.typing.NDArray[numpy.complex64],
    demixing: numpy.typing.NDArray[numpy.complex64],
    iterations: int,
    threads: int,
    guides: numpy.typing.NDArray[numpy.float32],
    spread: int,
) -> None: ...
@typing.overload
def guided_ica(
    spectra: numpy.typing.NDArray[numpy.complex128],
    demixing: numpy.typing.NDArray[numpy.complex128],
    iterations: int,
    threads: int,
    guides: numpy.typing.NDArray[numpy.float64],
    spread: int,
) -> None: ...
@typing.overload
def ilrma(
    spectra: numpy.typing.NDArray[numpy.complex64],
    demixing: numpy.typing.NDArray[numpy.complex64],
    iterations: int,
    threads: int,
    templates: numpy.typing.NDArray[numpy.float32],
    activations: numpy.typing.NDArray[numpy.float32],
) -> None: ...
@typing.overload
def ilrma(
    spectra: numpy.typing.NDArray[numpy.complex128],
    demixing: numpy.typing.NDArray[numpy.complex128],
    iterations: int,
    threads: int,
    templates: numpy.typing.NDArray[numpy.float64],
    activations: numpy.typing.NDArray[numpy.float64],
) -> None: ...
def is_copy(
    body: numpy.typing.NDArray[numpy.float32], air: numpy.typing.NDArray[numpy.float32], rate: int
) -> bool: ...
@typing.overload
def is_nmf(
    power: numpy.typing.NDArray[numpy.float32],
    templates: numpy.typing.NDArray[numpy.float32],
    activations: numpy.typing.NDArray[numpy.float32],
    frozen: numpy.typing.NDArray[numpy.bool],
    iterations: int,
    tolerance: float,
    threads: int,
    fast: bool,
    progress: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
@typing.overload
def is_nmf(
    power: numpy.typing.NDArray[numpy.float64],
    templates: numpy.typing.NDArray[numpy.float64],
    activations: numpy.typing.NDArray[numpy.float64],
    frozen: numpy.typing.NDArray[numpy.bool],
    iterations: int,
    tolerance: float,
    threads: int,
    fast: bool,
    progress: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
@typing.overload
def is_ntf(
    powers: numpy.typing.NDArray[numpy.float32],
    gains: numpy.typing.NDArray[numpy.float32],
    templates: numpy.typing.NDArray[numpy.float32],
    activations: numpy.typing.NDArray[numpy.float32],
    speech_rank: int,
    frozen_gains: numpy.typing.NDArray[numpy.bool],
    frozen_templates: numpy.typing.NDArray[numpy.bool],
    iterations: int,
    tolerance: float,
    threads: int,
    fast: bool,
    progress: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
@typing.overload
def is_ntf(
    powers: numpy.typing.NDArray[numpy.float64],
    gains: numpy.typing.NDArray[numpy.float64],
    templates: numpy.typing.NDArray[numpy.float64],
    activations: numpy.typing.NDArray[numpy.float64],
    speech_rank: int,
    frozen_gains: numpy.typing.NDArray[numpy.bool],
    frozen_templates: numpy.typing.NDArray[numpy.bool],
    iterations: int,
    tolerance: float,
    threads: int,
    fast: bool,
    progress: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
def istft(
    spectra: numpy.typing.NDArray[numpy.complex64],
    taper: numpy.typing.NDArray[numpy.float32],
    hop: int,
    signals: numpy.typing.NDArray[numpy.float32],
) -> None: ...
def offline_weights() -> numpy.typing.NDArray[numpy.float32]: ...
def online_weights() -> numpy.typing.NDArray[numpy.float32]: ...
@typing.overload
def order_bins(
    spectra: numpy.typing.NDArray[numpy.complex64],
    order: numpy.typing.NDArray[numpy.int64],
    threads: int,
) -> None: ...
@typing.overload
def order_bins(
    spectra: numpy.typing.NDArray[numpy.complex128],
    order: numpy.typing.NDArray[numpy.int64],
    threads: int,
) -> None: ...
@typing.overload
def pchip(
    knots: numpy.typing.NDArray[numpy.float64],
    curves: numpy.typing.NDArray[numpy.float64],
    queries: numpy.typing.NDArray[numpy.float64],
    values: numpy.typing.NDArray[numpy.float64],
    outside: int,
    threads: int,
) -> bool: ...
@typing.overload
def pchip(
    knots: numpy.typing.NDArray[numpy.float32],
    curves: numpy.typing.NDArray[numpy.float32],
    queries: numpy.typing.NDArray[numpy.float32],
    values: numpy.typing.NDArray[numpy.float32],
    outside: int,
    threads: int,
) -> bool: ...
@typing.overload
def pham_ica(
    spectra: numpy.typing.NDArray[numpy.complex64],
    demixing: numpy.typing.NDArray[numpy.complex64],
    iterations: int,
    threads: int,
    sources: int,
    block: int,
) -> None: ...
@typing.overload
def pham_ica(
    spectra: numpy.typing.NDArray[numpy.complex128],
    demixing: numpy.typing.NDArray[numpy.complex128],
    iterations: int,
    threads: int,
    sources: int,
    block: int,
) -> None: ...
@typing.overload
def project_back(
    demixing: numpy.typing.NDArray[numpy.complex64],
    microphones: numpy.typing.NDArray[numpy.int64],
    threads: int,
) -> None: ...
@typing.overload
def project_back(
    demixing: numpy.typing.NDArray[numpy.complex128],
    microphones: numpy.typing.NDArray[numpy.int64],
    threads: int,
) -> None: ...
@typing.overload
def score_gmm(
    points: numpy.typing.NDArray[numpy.float32],
    weights: numpy.typing.NDArray[numpy.float32],
    means: numpy.typing.NDArray[numpy.float32],
    variances: numpy.typing.NDArray[numpy.float32],
    log_likelihoods: numpy.typing.NDArray[numpy.float32],
    posteriors: numpy.typing.NDArray[numpy.float32],
    threads: int,
) -> None: ...
@typing.overload
def score_gmm(
    points: numpy.typing.NDArray[numpy.float64],
    weights: numpy.typing.NDArray[numpy.float64],
    means: numpy.typing.NDArray[numpy.float64],
    variances: numpy.typing.NDArray[numpy.float64],
    log_likelihoods: numpy.typing.NDArray[numpy.float64],
    posteriors: numpy.typing.NDArray[numpy.float64],
    threads: int,
) -> None: ...
@typing.overload
def semi_bss(
    spectra: numpy.typing.NDArray[numpy.complex64],
    speech: numpy.typing.NDArray[numpy.complex64],
    demixing: numpy.typing.NDArray[numpy.complex64],
    iterations: int,
    step: float,
    threads: int,
) -> None: ...
@typing.overload
def semi_bss(
    spectra: numpy.typing.NDArray[numpy.complex128],
    speech: numpy.typing.NDArray[numpy.complex128],
    demixing: numpy.typing.NDArray[numpy.complex128],
    iterations: int,
    step: float,
    threads: int,
) -> None: ...
def stft(
    signals: numpy.typing.NDArray[numpy.float32],
    taper: numpy.typing.NDArray[numpy.float32],
    hop: int,
    spectra: numpy.typing.NDArray[numpy.complex64],
) -> None: ...
def trace_enhancer(
    arg0: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    arg1: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    arg2: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
) -> None: ...
def track_leaks(
    outputs: numpy.typing.NDArray[numpy.complex64],
    stiffness: numpy.typing.NDArray[numpy.float32],
    spread: int,
    iterations: int,
    threads: int,
) -> None: ...
@typing.overload
def wpe(
    spectra: numpy.typing.NDArray[numpy.complex64],
    dry: numpy.typing.NDArray[numpy.complex64],
    taps: int,
    delay: int,
    iterations: int,
    shared_power: bool,
    threads: int,
) -> None: ...
@typing.overload
def wpe(
    spectra: numpy.typing.NDArray[numpy.complex128],
    dry: numpy.typing.NDArray[numpy.complex128],
    taps: int,
    delay: int,
    iterations: int,
    shared_power: bool,
    threads: int,
) -> None: ...
