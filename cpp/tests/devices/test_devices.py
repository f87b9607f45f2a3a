"""Installs the library for each processor, builds a separate project on it, and runs that."""

import functools
import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sottovoce as sv
from sottovoce.cli.export import c_source
from sottovoce.denoising.stream import PRESETS
from sottovoce.evaluation import snr, synthetic

HERE = Path(__file__).parent
CPP = HERE.parents[1]
SCENE = CPP.parents[1] / "shared/scenes/fixed0-0/noisy.flac"
RATE = 16_000
STREAMS = [sv.Denoiser, sv.Enhancer]  # in the order of scene.c and of the plug-in
BOARDS = {"cortex-m7": "mps2-an500", "cortex-m4f": "mps2-an386", "cortex-m33": "mps2-an505"}
AS_SUBDIRECTORY = "cortex-m4f", "cortex-m33"
RUNS = [
    *itertools.product(["host", "aarch64", "cortex-m7"], PRESETS, [sv.Denoiser]),
    *itertools.product(AS_SUBDIRECTORY, ["small"], [sv.Denoiser]),
    *itertools.product(["host", "aarch64", "cortex-m7"], ["default", "small"], [sv.Enhancer]),
]
QEMU = ["qemu-system-arm", "-nographic", "-nic", "none", "-icount", "shift=0", "-M"]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, timeout=300, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")[-4000:]
    return result.stdout


@pytest.fixture(scope="module")
def model():
    return sv.SpeechModel.train([synthetic.murmur(10, seed=1)], RATE, iterations=30)


@pytest.fixture(scope="module")
def pcm():
    """A recorded scene if there is one, and otherwise a synthetic one."""
    noisy = soundfile.read(SCENE)[0] if SCENE.exists() else synthetic.scene().noisy
    return (noisy / abs(noisy).max(axis=0) * 30_000).astype(np.int16)[: 7 * RATE]


@pytest.fixture(scope="module")
def built(tmp_path_factory, model, pcm):
    """The folder in which a target's package is installed and its programs are built."""

    @functools.cache
    def build(target):
        folder = tmp_path_factory.mktemp(target)
        (folder / "model.h").write_text(c_source(model, "sottovoce_model"))
        pcm[:, 0].tofile(folder / "body.raw")
        pcm[:, 1].tofile(folder / "air.raw")
        cmake = ["cmake", "-DCMAKE_BUILD_TYPE=Release"]
        if target != "host":
            cmake.append(f"-DCMAKE_TOOLCHAIN_FILE={CPP}/cmake/{target}.cmake")
        if target in AS_SUBDIRECTORY:
            user = "-DSUBDIRECTORY=ON"
        else:
            user = f"-DCMAKE_PREFIX_PATH={folder}/prefix"
            run(*cmake, "-S", CPP.parent, "-B", folder / "library", "-DCMAKE_INSTALL_LIBDIR=lib")
            run("cmake", "--build", folder / "library")
            run("cmake", "--install", folder / "library", "--prefix", folder / "prefix")
        run(*cmake, "-S", HERE, "-B", folder, user, f"-DMODEL_DIR={folder}")
        run("cmake", "--build", folder)
        return folder

    return build


def run_scene(folder, target, kind, preset):
    arguments = [STREAMS.index(kind), PRESETS.index(preset)]
    if target in BOARDS:
        semihosting = "enable=on,arg=scene" + "".join(f",arg={value}" for value in arguments)
        command = [*QEMU, BOARDS[target], "-semihosting-config", semihosting, "-kernel", "scene"]
    else:
        emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"] if target == "aarch64" else []
        command = [*emulator, "./scene", *arguments]
    return json.loads(run(*command, cwd=folder, stdin=subprocess.DEVNULL))


@pytest.mark.parametrize(("target", "preset", "kind"), RUNS)
def test_output_and_saved_state_match_pythons(built, pcm, target, preset, kind):
    folder = built(target)
    cost = run_scene(folder, target, kind, preset)
    stream = kind(RATE, preset=preset)
    agreement = snr(stream.process(*pcm.T), np.fromfile(folder / "out.raw", np.int16) / 32768)
    assert agreement > 50

    outputs = []
    for state in stream.save_state(), (folder / "state.bin").read_bytes():
        stream.restore_state(state)
        outputs.append(stream.process(*pcm[:RATE].T))
    assert snr(*outputs) > 50

    cost["instructions"] = round(cost["instructions"] * RATE / len(pcm))
    print(f"\n{kind.__name__}, {target}, {preset}: {agreement:.0f} dB, {cost}, saved {len(state)}")
    if (kind, preset) != (sv.Denoiser, "small"):
        return
    assert cost["memory"] <= 58_500
    if target in BOARDS:
        statics = sum(sections(folder / "bare")[1:])
        assert cost["memory"] + cost["stack"] + statics <= 64_000
        assert 1e6 < cost["instructions"] <= 60e6


def sections(path):
    """The bytes of code and constants, of initialised data, and of zeroed data."""
    return [int(size) for size in run("arm-none-eabi-size", "-t", path).split()[-6:-3]]


def test_firmware_links_with_no_heap_exceptions_rtti_threads_or_globals(built):
    folder = built("cortex-m7")
    symbols = run("arm-none-eabi-nm", "-C", folder / "bare").decode()
    assert "sottovoce_process" in symbols
    for forbidden in ("alloc", "sbrk", "operator new", "__cxa", "Unwind", "typeinfo", "thread"):
        assert forbidden not in symbols
    assert sections(folder / "prefix/lib/libsottovoce.a")[1:] == [0, 0]
    code, data, zeroed = sections(folder / "bare")
    print(f"\nFlash with a model: {code + data}. The C library's own RAM: {data + zeroed}.")
    assert code + data <= 200_000


def test_aarch64_uses_neon(built):
    code = run("aarch64-linux-gnu-objdump", "-d", built("aarch64") / "prefix/lib/libsottovoce.a")
    assert code.count(b"fmla\tv") > 100


def compile_with_pkg_config(folder, compiler, source, package):
    environment = os.environ | {"PKG_CONFIG_PATH": f"{folder}/prefix/lib/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", package, env=environment).decode().split()
    run(*compiler, CPP / "examples" / source, "-o", folder / package, *flags)
    return folder / package


def test_the_c_example_through_find_package_and_pkg_config(built, pcm):
    folder = built("host")
    denoiser = sv.Denoiser(RATE)
    expected = np.concatenate([denoiser.process(*pcm[:20_001].T), denoiser.flush()])
    compiled = compile_with_pkg_config(folder, ["cc", "-std=c99"], "filter.c", "sottovoce")
    for program in folder / "filter", compiled:
        out = np.frombuffer(run(program, RATE, input=pcm[:20_001].tobytes()), np.int16)
        assert snr(expected, out / 32768) > 50


@pytest.mark.parametrize("kind", STREAMS)
@pytest.mark.parametrize("limit", [None, 6])
def test_the_plug_in_through_sox(built, pcm, kind, limit):
    plugin = built("host") / "prefix/lib/ladspa/sottovoce.so"
    label = kind.__name__.lower().removesuffix("r")
    raw = ["-t", "raw", "-r", RATE, "-e", "signed", "-b", 16, "-c"]
    effect = ["ladspa", "-l", plugin, label, *([limit] if limit else [])]
    out = run("sox", "-D", *raw, 2, "-", *raw, 1, "-", *effect, input=pcm.tobytes())
    out = np.frombuffer(out, np.int16) / 32768
    assert 0 <= len(pcm) - len(out) <= 256  # SoX drains only part of the latency.
    expected = kind(RATE, max_attenuation=limit).whole(*pcm.T)
    assert snr(expected[: 6 * RATE], out[: 6 * RATE]) > 50


def test_the_solvers_through_find_package_and_pkg_config(built):
    folder = built("host")
    run("cmake", folder, "-DSOLVERS=ON", "-DCMAKE_BUILD_TYPE=None")
    run("cmake", "--build", folder, "--target", "solvers")
    compiled = compile_with_pkg_config(
        folder, ["c++", "-std=c++17"], "solvers.cpp", "sottovoce-solvers"
    )
    for program in folder / "solvers", compiled:
        assert run(program).decode().splitlines() == [
            "PCHIP at 1.5: 3.00",
            "GMM means: 1.00 22.00",
            "NTF's last cell: 12.00",
            "Semi-BSS's d12: -0.5",
        ]


def test_fuzzing_the_model_reader(tmp_path):
    seeds = tmp_path / "seeds"
    seeds.mkdir()
    for rate, window, rank in (16_000, 16, 2), (4_000, 256, 1), (48_000, 8, 5):
        templates = np.random.default_rng(0).random((window // 2 + 1, rank))
        sv.SpeechModel(templates, rate, window, window // 2).save(seeds / str(rate))
    eigen = run("pkg-config", "--cflags", "eigen3").decode().split()
    sources = [HERE / "fuzz_model.cpp"]
    sanitize = "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"
    fuzzer = tmp_path / "fuzzer"
    includes = f"-I{CPP}", f"-I{CPP}/include", *eigen
    run("clang++", "-std=c++17", "-O1", "-DNDEBUG", *sanitize, *includes, *sources, "-o", fuzzer)
    run(fuzzer, "-seed=1", "-max_total_time=30", "-timeout=10", seeds, cwd=tmp_path)
    assert len(list(seeds.iterdir())) > 20  # It keeps each input that reached new code.
