"""Denoisers from other projects, each as `f(body, air, rate)` like `sottovoce.denoise`.

The cancellers take the air channel as their far-end signal. All of them work on 10 ms frames at
16-bit levels, so each channel is brought to a healthy level first and the output is scaled back.
"""

import ctypes
import ctypes.util
from functools import cache

import numpy as np
import soxr

PEAK = 16384
SPEEX_ECHO_SET_SAMPLING_RATE = 24
SPEEX_PREPROCESS_SET_ECHO_STATE = 24


def speex(body, air, rate, *, preprocess=False, tail=0.128):
    """SpeexDSP's echo canceller and, if asked, its noise and residual-echo suppressor."""
    library, frame = _speexdsp(), rate // 100
    near, gain = _frames(body, frame, np.int16)
    far, _ = _frames(air, frame, np.int16)
    out = np.empty_like(near)
    canceller = library.speex_echo_state_init(frame, round(tail * rate))
    library.speex_echo_ctl(
        canceller, SPEEX_ECHO_SET_SAMPLING_RATE, ctypes.byref(ctypes.c_int(rate))
    )
    suppressor = library.speex_preprocess_state_init(frame, rate)
    library.speex_preprocess_ctl(suppressor, SPEEX_PREPROCESS_SET_ECHO_STATE, canceller)
    for near_row, far_row, out_row in zip(_rows(near), _rows(far), _rows(out), strict=True):
        library.speex_echo_cancellation(canceller, near_row, far_row, out_row)
        if preprocess:
            library.speex_preprocess_run(suppressor, out_row)
    library.speex_preprocess_state_destroy(suppressor)
    library.speex_echo_state_destroy(canceller)
    return out.ravel()[: len(body)] / gain


def aec3(body, air, rate):
    """WebRTC's AEC3."""
    from pywebrtc_audio import EchoCanceller

    near, gain = _frames(body, rate // 100, np.int16)
    far, _ = _frames(air, rate // 100, np.int16)
    return EchoCanceller(rate).process(near.ravel(), far.ravel())[: len(body)] / gain


def rnnoise(body, air, rate):
    """RNNoise, which hears the body channel alone, at 48 kHz."""
    from pyrnnoise import rnnoise as binding

    upsampled = soxr.resample(body, rate, binding.SAMPLE_RATE)
    frames, gain = _frames(np.pad(upsampled, (0, 8)), binding.FRAME_SIZE, np.float32)
    state = binding.create()
    for frame in frames:
        samples = frame.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
        binding.lib.rnnoise_process_frame(state, samples, samples)
    binding.destroy(state)
    return soxr.resample(frames.ravel(), binding.SAMPLE_RATE, rate)[: len(body)] / gain


def noisereduce(body, air, rate, *, stationary=False):
    """noisereduce's spectral gate, which hears the body channel alone."""
    from noisereduce import reduce_noise

    return reduce_noise(body, rate, stationary=stationary)


def _frames(signal, length, dtype):
    gain = PEAK / (np.abs(signal).max() or 1)
    padded = np.pad(signal * gain, (0, -len(signal) % length))
    return padded.round().astype(dtype).reshape(-1, length), gain


def _rows(frames):
    """The address of each frame: this keeps Python's share of the peer's time small."""
    start = frames.ctypes.data
    return range(start, start + frames.nbytes, frames.strides[0])


@cache
def _speexdsp():
    library = ctypes.CDLL(ctypes.util.find_library("speexdsp") or "libspeexdsp.so.1")
    pointer, integer = ctypes.c_void_p, ctypes.c_int
    library.speex_echo_state_init.restype = pointer
    library.speex_echo_ctl.argtypes = [pointer, integer, pointer]
    library.speex_echo_cancellation.argtypes = [pointer] * 4
    library.speex_echo_state_destroy.argtypes = [pointer]
    library.speex_preprocess_state_init.restype = pointer
    library.speex_preprocess_ctl.argtypes = [pointer, integer, pointer]
    library.speex_preprocess_run.argtypes = [pointer, pointer]
    library.speex_preprocess_state_destroy.argtypes = [pointer]
    return library
