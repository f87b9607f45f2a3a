"""The races' results as Markdown."""

from bench.quality.pages import table

HEADER = ["What", "Case", "Time", "Against peers", "Against NumPy reference", "Memory", "GFLOP/s"]


def blocks(cpu, results):
    """`results` maps an instruction set to its float32 peak and its rows."""
    headline, rest = [], []
    for isa, (peak, rows) in results.items():
        title = f"{cpu}, `{isa}`: one core's measured peak is {peak:.0f} GFLOP/s in float32."
        for section, wanted in ((headline, True), (rest, False)):
            chosen = sorted(
                (row for row in rows if row["headline"] == wanted), key=lambda r: r["subject"]
            )
            section += [title, table(HEADER, [cells(row, peak) for row in chosen])]
    return {"speed-headline": "\n\n".join(headline), "speed-all": "\n\n".join(rest)}


def cells(row, peak):
    ratios = {name: seconds / row["seconds"] for name, seconds in row["peers"].items()}
    reference = ratios.pop("reference", None)
    rate = ""
    if row["flops"]:
        gflops = row["flops"] / row["seconds"] / 1e9
        limit = peak * row["threads"] / (2 if row["double"] else 1)
        rate = f"{gflops:.0f} ({gflops / limit:.0%})"
    threads = (
        f", {row['threads']} threads" if row["threads"] > 1 and "thread" not in row["case"] else ""
    )
    return [
        f"`{row['subject']}`",
        row["case"] + threads,
        duration(row["seconds"]),
        ", ".join(f"{times(ratio)} {name}" for name, ratio in ratios.items()),
        times(reference) if reference else "",
        f"{row['bytes'] / 1e6:.1f} MB",
        rate,
    ]


def times(ratio):
    return f"{ratio:.{0 if ratio >= 20 else 1 if ratio >= 2 else 2}f}×"


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"
