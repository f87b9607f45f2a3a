"""Run every race, on each wide instruction set that this machine has, and print the tables."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click

from bench.quality import pages
from bench.quality.places import ROOT
from bench.speed import report
from sottovoce import _native

HERE = Path(__file__).parent
WORK = ROOT / "build" / "speed"
MARCH = {"baseline": [], "avx2": ["-march=x86-64-v3"], "avx512": ["-march=x86-64-v4"]}
# What holds the peers to AVX2 on a machine that has more.
HELD_TO_AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def peak_gflops(isa):
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    flags = ["-std=c++17", "-O3", "-ffp-contract=fast", *MARCH[isa], *eigen, f"-I{ROOT / 'cpp'}"]
    subprocess.run(["c++", *flags, HERE / "peak.cpp", "-o", WORK / "peak"], check=True)
    return float(subprocess.check_output([WORK / "peak"]))


def run_races(isa, rows, pytest_arguments):
    # An OpenBLAS that was told its core type may run slower code than it could.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    environment["SOTTOVOCE_ISA"] = isa
    if isa != _native.AVAILABLE[-1]:
        environment |= HELD_TO_AVX2
    command = [sys.executable, "-m", "pytest", "-q", HERE, f"--rows={rows}", "--benchmark-quiet"]
    subprocess.run([*command, *pytest_arguments], env=environment, check=True, cwd=ROOT)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--docs", is_flag=True, help="Rewrite the tables in the docs.")
@click.option("--keep", is_flag=True, help="Keep the last results of the races that are not run.")
@click.argument("pytest_arguments", nargs=-1)
def main(docs, keep, pytest_arguments):
    """Race sottovoce against its peers. Other arguments, such as -k headline, go to pytest."""
    WORK.mkdir(parents=True, exist_ok=True)
    results = {}
    for isa in reversed(_native.AVAILABLE[1:] or _native.AVAILABLE):
        path = WORK / f"{isa}.jsonl"
        if not keep:
            path.write_text("")
        run_races(isa, path, pytest_arguments)
        rows = map(json.loads, path.read_text().splitlines())
        latest = {(row["subject"], row["case"], row["threads"]): row for row in rows}
        results[isa] = peak_gflops(isa), list(latest.values())
        click.echo(f"\n{isa}\n\n{report.every_row(*results[isa])}")

    if docs:
        cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        for block, markdown in report.blocks(cpu[1] if cpu else "processor", results).items():
            pages.rewrite(block, markdown)


if __name__ == "__main__":
    main()
