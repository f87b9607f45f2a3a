"""The C library, built for the instruction set that is being timed, and ways to call it."""

import ctypes
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

import sottovoce as sv
from bench.quality.places import ROOT
from sottovoce.denoising.stream import PRESETS


@cache
def library():
    build = ROOT / f"build/speed/{sv.INSTRUCTION_SET}"
    options = f"-DSOTTOVOCE_ISA={sv.INSTRUCTION_SET}", "-DCMAKE_BUILD_TYPE=Release"
    sources = Path(__file__).with_suffix(".c"), build / "cpp/libsottovoce.a", "-lm"
    for command in (
        ["cmake", "-S", ROOT, "-B", build, *options],
        ["cmake", "--build", build],
        ["cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}/cpp/include", *sources, "-o", build / "c.so"],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return ctypes.CDLL(build / "c.so")


def stream(enhancing, rate, preset, channels):
    """A run on 16-bit samples, which may be given an array for each hop's time."""
    body, air = (channels * (16384 / abs(channels).max())).astype(np.int16)
    pointers, run = [array.ctypes for array in (body, air, np.empty_like(body))], library().stream
    settings = enhancing, rate, PRESETS.index(preset)
    return lambda seconds=None: run(*settings, *pointers, len(body), seconds)


def whole(enhancing, rate, channels):
    body, air = np.ascontiguousarray(channels, np.float32)
    pointers, run = [array.ctypes for array in (body, air, np.empty_like(body))], library().whole
    return lambda: run(enhancing, rate, *pointers, len(body))
