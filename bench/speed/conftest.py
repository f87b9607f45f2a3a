"""The `race` fixture, which every speed benchmark uses, and the table that it ends with."""

import ctypes
import json
import re
import time
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from bench.quality.places import SHARED

BUDGET = 0.3  # Seconds that each contestant is repeated for.
ROWS = []


def pytest_addoption(parser):
    parser.addoption("--rows", type=Path, help="append each race's result to this JSON Lines file")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "scenes").is_dir():
        pytest.skip("needs the recordings in ../shared")
    return SHARED


def best_time(call, budget=BUDGET):
    """The quickest of as many calls as fit in `budget` seconds."""
    times = []
    while sum(times) < budget and len(times) < 1000:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_memory(call):
    """How far a call raises this process's resident memory, in bytes, C++ included. Needs glibc."""

    def status(field):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = status("VmRSS")
    call()
    return max(status("VmHWM") - before, 0)


@pytest.fixture
def race(benchmark, request):
    """Times `ours` and each peer in one run, on equal threads.

    race("is_nmf", "513 × 1875, rank 20, float32", ours, {"scikit-learn": theirs}, flops=...)

    Every contestant is a function of no arguments. `flops` counts the operations of one call of
    `ours`, and `double` says that they are in float64. A peer named "reference" is the NumPy
    reference, which has its own column.
    """

    def run(subject, case, ours, peers=None, *, threads=1, flops=None, double=False):
        benchmark.group = subject
        with threadpool_limits(threads):
            estimate = best_time(ours, BUDGET / 4)  # Also keeps imports out of the memory.
            peak = peak_memory(ours)
            benchmark.pedantic(ours, rounds=max(2, min(1000, int(BUDGET / estimate))))
            rivals = {name: best_time(call) for name, call in (peers or {}).items()}
        row = {"subject": subject, "case": case, "seconds": benchmark.stats["min"], "peers": rivals}
        row |= {"threads": threads, "flops": flops, "double": double, "bytes": peak}
        row["headline"] = "headline" in request.node.name
        benchmark.extra_info.update(row)
        ROWS.append(row)
        if path := request.config.getoption("--rows"):
            with path.open("a") as file:
                print(json.dumps(row), file=file)

    return run


def pytest_terminal_summary(terminalreporter):
    for row in ROWS:
        ratios = ", ".join(f"{k} ×{v / row['seconds']:.1f}" for k, v in row["peers"].items())
        rate = f" {row['flops'] / row['seconds'] / 1e9:.0f} GFLOP/s" if row["flops"] else ""
        line = f"{row['subject']} [{row['case']}] {row['seconds'] * 1e3:.3f} ms{rate}  {ratios}"
        terminalreporter.write_line(line)
