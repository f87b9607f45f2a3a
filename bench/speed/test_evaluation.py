"""Scores and mixing beside the libraries that they wrap or match; `evaluate` beside a bare loop."""

import os
import shutil

import fast_bss_eval
import mir_eval
import numpy as np
import pystoi
import pytest
import scipy.signal
import soundfile

import sottovoce as sv
from sottovoce import evaluation as ev

RATE = 16000
# A race runs its corpus about five times. Ask for 1000 when there are a few minutes to spare.
FILES = int(os.getenv("SOTTOVOCE_BENCH_FILES", "100"))


@pytest.fixture(scope="module")
def recording(shared):
    folder = shared / "scenes" / "restaurant0-0"
    return soundfile.read(folder / "noisy.flac")[0], soundfile.read(folder / "clean.flac")[0]


@pytest.fixture(params=[1, 5, 50])
def pair(request, recording):
    noisy, clean = recording
    length = request.param * RATE
    return f"{request.param} s", np.resize(clean[RATE:], length), np.resize(noisy[RATE:, 0], length)


def test_snr(race, pair):
    case, s, y = pair
    formula = {"NumPy": lambda: 10 * np.log10(np.sum(s**2) / np.sum((y - s) ** 2))}
    race("snr", case, lambda: ev.snr(s, y), formula)


def test_si_sdr(race, pair):
    case, s, y = pair
    peers = {"fast_bss_eval": lambda: fast_bss_eval.sdr(s[None], y[None], filter_length=1)}
    race("si_sdr", case, lambda: ev.si_sdr(s, y), peers)


def test_segmental_snr(race, pair):
    case, s, y = pair
    race("segmental_snr", case, lambda: ev.segmental_snr(s, y, RATE))


def test_spectral_match(race, pair):
    case, s, y = pair

    def with_scipy():
        a, b = (np.abs(scipy.signal.stft(x, window="hamming", nperseg=320)[2]) for x in (s, y))
        return -10 * np.log10(np.linalg.norm(a / np.linalg.norm(a) - b / np.linalg.norm(b)))

    race("spectral_match", case, lambda: ev.spectral_match(s, y, RATE), {"SciPy": with_scipy})


@pytest.mark.parametrize("pair", [1, 5], indirect=True)
def test_stoi(race, pair):
    case, s, y = pair
    race(
        "stoi",
        case,
        lambda: ev.stoi(s, y, RATE),
        {"pystoi, wrapped": lambda: pystoi.stoi(s, y, RATE)},
    )


@pytest.mark.parametrize("pair", [5], indirect=True)
def test_pesq(race, pair):
    case, s, y = pair
    library = pytest.importorskip("pesq")
    race(
        "pesq",
        case,
        lambda: ev.pesq(s, y, RATE),
        {"pesq, wrapped": lambda: library.pesq(RATE, s, y)},
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("pair", [5], indirect=True)
def test_bss_eval(race, pair):
    case, s, y = pair
    sources, estimates = np.stack([s, y - s]), np.stack([y + y[::-1], y - s + s[::-1]])
    peers = {
        "fast_bss_eval, wrapped": lambda: fast_bss_eval.bss_eval_sources(sources, estimates),
        "mir_eval": lambda: mir_eval.separation.bss_eval_sources(sources, estimates),
    }
    race("bss_eval", f"{case}, 2 sources", lambda: ev.bss_eval(sources.T, estimates.T), peers)


@pytest.mark.parametrize("taps", [64, 6000])
def test_convolve(race, pair, taps):
    case, s, _ = pair
    response = np.random.default_rng(0).normal(size=(taps, 2))
    peers = {
        "SciPy oaconvolve": lambda: scipy.signal.oaconvolve(s[None], response.T, axes=1),
        "SciPy fftconvolve": lambda: scipy.signal.fftconvolve(s[None], response.T, axes=1),
    }
    race("convolve", f"{case}, {taps} taps", lambda: ev.convolve(s, response), peers)


@pytest.fixture(scope="module")
def corpus(recording, tmp_path_factory):
    """Makes folders of that many noisy and clean files of 5 s, all linked to one pair."""
    root = tmp_path_factory.mktemp("corpus")
    for name, samples in zip(("noisy", "clean"), recording, strict=True):
        soundfile.write(root / f"{name}.wav", samples[: 5 * RATE], RATE)

    def make(count):
        folders = [root / str(count) / name for name in ("noisy", "clean")]
        for folder in (folder for folder in folders if not folder.exists()):
            folder.mkdir(parents=True)
            for number in range(count):
                (folder / f"{number}.wav").hardlink_to(root / f"{folder.name}.wav")
        return folders

    yield make
    shutil.rmtree(root)


def evaluation(folders, method, output, **options):
    """A whole run from nothing: finding the files, cleaning, scoring and every report."""

    def run():
        scenes = ev.pair_folders(*folders)
        results = ev.evaluate(scenes, method, output, **{"resume": False, "jobs": 1} | options)
        assert not results.failures

    return run


def test_headline_corpus(race, corpus, tmp_path_factory):
    folders, loop, report = corpus(FILES), *map(tmp_path_factory.mktemp, ("loop", "report"))

    def bare_loop():
        for path in folders[0].iterdir():
            noisy, rate = soundfile.read(path, dtype="float32")
            soundfile.write(loop / path.name, sv.denoise(*noisy.T, rate), rate)

    ours = evaluation(folders, "auto", report)
    race("evaluate", f"{FILES} files of 5 s", ours, {"bare loop, wrapped": bare_loop})


def test_headline_corpus_on_two_cores(race, corpus, tmp_path):
    two, one = (evaluation(corpus(FILES), "auto", tmp_path, jobs=jobs) for jobs in (2, 1))
    race("evaluate", f"{FILES} files of 5 s, two jobs", two, {"one job": one})


def test_corpus_ten_times_as_large(race, corpus, tmp_path):
    """The method does nothing here, so that any faster growth in the runner's own work shows."""
    small, large = (evaluation(corpus(n), untouched, tmp_path / str(n)) for n in (50, 500))
    peers = {"50 files ten times": lambda: [small() for _ in range(10)]}
    race("evaluate", "500 files of 5 s, runner alone", large, peers)


def test_rerun(race, corpus, tmp_path):
    rerun = evaluation(corpus(FILES), "auto", tmp_path, resume=True)
    rerun()
    race("evaluate", f"{FILES} files of 5 s, all reused", rerun)


def test_mix_corpus(race, corpus, shared, tmp_path):
    speech, noise = corpus(FILES)[1], shared / "data" / "noise" / "city.flac"
    options = {"simulate_body": True, "force": True}
    race(
        "mix",
        f"{FILES} files of 5 s, all cores",
        lambda: ev.mix_corpus(speech, noise, [0], tmp_path, **options),
    )


def untouched(body, air, rate):
    return body
