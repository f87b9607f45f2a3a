"""The races' results as Markdown: every row for the terminal, and their ranges for the docs."""

from bench.quality.pages import table

HEADER = ["What", "Case", "Time", "Against peers", "Against NumPy reference", "Memory", "GFLOP/s"]
README = ["denoise", "Denoiser in C", "Enhancer", "separate", "is_nmf", "ilrma", "fit_gmm"]
MANUAL = [
    *README[:3],
    "enhance",
    "separate",
    "wpe",
    "is_nmf",
    "is_nmf, to an equal fit",
    "is_ntf",
    "is_ntf, fast, to an equal fit",
    "ilrma",
    "fit_gmm",
    "pchip",
    "audio.read",
]


def every_row(peak, rows):
    return table(HEADER, [cells(row, peak) for row in sorted(rows, key=lambda r: r["subject"])])


def blocks(cpu, results):
    """`results` maps an instruction set, the widest first, to its float32 peak and its rows."""

    def ranges(subjects, sets):
        header = ["Function", "Fastest peer", *(f"Times as fast, `{isa}`" for isa in sets)]
        by_set = [results[isa][1] for isa in sets]
        return table(header, [summary(subject, by_set) for subject in subjects])

    shares = [
        f"With `{isa}`, one core of the {cpu} peaks at {peak:.0f} GFLOP/s. On a minute of sound at "
        f"rank 20, `is_nmf` reaches {share('is_nmf', peak, rows):.0%} of that and `is_ntf` "
        f"{share('is_ntf', peak, rows):.0%}."
        for isa, (peak, rows) in results.items()
    ]
    return {
        "speed-readme": ranges(README, list(results)[:1]),
        "speed": "\n\n".join([ranges(MANUAL, list(results)), "\n".join(shares)]),
    }


def summary(subject, by_set):
    """The least and the most by which it leads each case's fastest peer."""
    names, spans = {}, []
    for rows in by_set:
        ratios = []
        for row in rows:
            peers = {name: t for name, t in row["peers"].items() if name != "reference"}
            if row["subject"] == subject and peers:
                names[min(peers, key=peers.get)] = None
                ratios.append(min(peers.values()) / row["seconds"])
        spans.append(" to ".join(dict.fromkeys(map(times, (min(ratios), max(ratios))))))
    function, space, rest = subject.replace(", ", " ", 1).partition(" ")
    return [f"`{function}`{space}{rest}", " or ".join(names), *spans]


def share(subject, peak, rows):
    row = next(r for r in rows if r["subject"] == subject and r["headline"] and r["threads"] == 1)
    return row["flops"] / row["seconds"] / 1e9 / peak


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
        row["subject"],
        row["case"] + threads,
        duration(row["seconds"]),
        ", ".join(f"{times(ratio)}× {name}" for name, ratio in ratios.items()),
        f"{times(reference)}×" if reference else "",
        f"{row['bytes'] / 1e6:.1f} MB",
        rate,
    ]


def times(ratio):
    return f"{ratio:.{0 if ratio >= 10 else 1}f}"


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"
