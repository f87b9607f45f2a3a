"""Every denoiser on the 33 standard scenes."""

from bench.quality import contest, pages
from bench.quality.contest import OURS, PAPER, PEERS, UNPROCESSED
from bench.quality.places import SHARED
from sottovoce import evaluation as ev


def run():
    scores = ["snr", "si_sdr", "stoi"]
    results = contest.run("scenes", SHARED / "scenes", OURS | PAPER | PEERS, scores)
    voiced = [name for name in results.conditions if name.startswith("voiced")]
    soft = [name for name in results.conditions if name not in voiced]

    def table(columns):
        rows = [
            [m, *(results.mean(m, "snr", c).mean for c in columns.values())]
            for m in results.methods
        ]
        return pages.table(["SNR (dB)", *columns], contest.best_in_bold(rows))

    def summary(method):
        worst = results.per_scene(method) - results.per_scene(UNPROCESSED)
        lead = results.difference("auto", method, "snr", soft)
        return [
            method,
            results.mean(method, "si_sdr", soft).mean,
            *(f"{results.mean(method, 'stoi', group).mean:.3f}" for group in (soft, voiced)),
            f"{worst.min():+.1f}",
            contest.with_margin(lead) if method != "auto" else "",
        ]

    header = ["", "SI-SDR, murmur", "STOI, murmur", "STOI, voiced", "Worst scene's gain (dB)"]
    shown = [UNPROCESSED, "auto", "stream", "ntf", "SpeexDSP", "RNNoise"]
    chart = ev.bar_chart(results, methods=shown, conditions=results.conditions)
    return {
        "scenes-plot": pages.figure("scenes", chart, "Output SNR by condition and method"),
        "scenes-murmur": table({name: name for name in soft} | {"mean": soft}),
        "scenes-voiced": table({name: name for name in voiced}),
        "scenes-other": pages.table(
            [*header, "Lead of auto, murmur"], map(summary, results.methods)
        ),
    }
