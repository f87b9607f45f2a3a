"""Both experiments of Liu, Naqvi, Wang, Jackson and Chambers, on held-out clips."""

from collections import defaultdict
from itertools import product

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import welch

import sottovoce as sv
from bench.quality import faces, pages
from bench.quality.faces import RATE, TALKERS
from sottovoce.evaluation import spectral_match
from sottovoce.lips.talker import frames, paper

SELECTED, ALL_FRAMES = "Paper: PCHIP, frame selection", "Paper: PCHIP, all frames"
LINEAR_SELECTED, LINEAR = "Paper: linear, frame selection", "Paper: linear, all frames"
PAPER = {
    SELECTED: {},
    LINEAR_SELECTED: {"interpolation": "linear"},
    ALL_FRAMES: {"select_frames": False},
    LINEAR: {"interpolation": "linear", "select_frames": False},
}
DEFAULT = "Default `rescale`"
SYSTEMS = {name: {"method": "paper", **options} for name, options in PAPER.items()} | {
    "Average spectrum, no lips": {"method": "paper", "select_frames": False, "use_lips": False},
    DEFAULT: {},
}
SNRS = 0, 10, 20, 30, 40
TRIALS = 20


def rescaled(signal, lips, talker):
    return {k: sv.rescale(signal, RATE, lips, faces.model(talker), **v) for k, v in SYSTEMS.items()}


def first_experiment():
    """{system: P by (talker, trial)}"""
    scores = defaultdict(lambda: np.empty((len(TALKERS), TRIALS)))
    for (row, talker), number in product(enumerate(TALKERS), range(TRIALS)):
        [(dry, lips)] = faces.unseen(talker, np.random.default_rng(number))
        heard = faces.distorted(dry)
        for name, output in ({"No scaling": heard} | rescaled(heard, lips, talker)).items():
            scores[name][row, number] = spectral_match(dry, output, RATE)
    return scores


def second_experiment():
    """{system: P by (talker, SNR, trial)}"""
    scores = defaultdict(lambda: np.empty((len(TALKERS), len(SNRS), TRIALS)))
    for row, column, number in np.ndindex(len(TALKERS), len(SNRS), TRIALS):
        trial = faces.trial(number, TALKERS[row], TALKERS[1 - row], "kemar", SNRS[column])
        ica = sv.pham_ica(spectra := sv.stft(trial.mixture, RATE, window=320, hop=80))
        unscaled, least_distorted, projected = (
            sv.istft(ica.apply(spectra, scaling), RATE, len(trial.dry), window=320, hop=80)
            for scaling in ("none", "minimal-distortion", "microphone")
        )
        # The paper does not pick an output, so its systems are told which is the talker's.
        k = np.argmax([faces.preference(trial, output) for output in projected.T])
        outputs = {"No scaling": unscaled[:, k], "Minimal distortion": least_distorted[:, k]}
        outputs |= rescaled(projected[:, k], trial.lips, trial.talker)
        inputs = RATE, trial.lips, faces.model(trial.talker)
        try:
            heard = sv.extract(trial.mixture, *inputs, undo_colouring=False)
        except sv.NoMatchError:
            heard = trial.mixture[:, 0]
        outputs["Default separation, paper's gain"] = sv.rescale(
            heard, *inputs, **SYSTEMS[ALL_FRAMES]
        )
        outputs["Default `extract`"] = sv.rescale(heard, *inputs)
        for name, output in outputs.items():
            scores[name][row, column, number] = spectral_match(trial.dry, output, RATE)
    return scores


def overall_gains(talker):
    """Frequencies, and {system: the distortion times its correction} on the training speech."""
    dry, lips = faces.joined(faces.clips(talker)[: faces.TRAINING_CLIPS])
    outputs = rescaled(faces.distorted(dry), lips, talker)
    outputs[DEFAULT] *= dry.std() / outputs[DEFAULT].std()
    frequencies, reference = welch(dry, RATE, nperseg=320, detrend=False)
    return frequencies, {
        name: np.sqrt(welch(outputs[name], RATE, nperseg=320, detrend=False)[1] / reference)
        for name in (SELECTED, ALL_FRAMES, DEFAULT)
    }


def training_lips(talker):
    """(frames, 2) lips, and which frames are selected."""
    takes = faces.clips(talker)[: faces.TRAINING_CLIPS]
    lips = [frames.Frames.of(samples, RATE, track).lips for samples, track in takes]
    return np.concatenate(lips), np.concatenate([paper.steady(each) for each in lips])


def first_plot(gains):
    figure = Figure(figsize=(10, 6), layout="constrained")
    for (above, below), talker in zip(figure.subplots(2, 2).T, TALKERS, strict=True):
        frequencies, by_system = gains[talker]
        above.semilogy(
            frequencies, faces.distortion(frequencies), ":", c="grey", label="Distortion"
        )
        for name, gain in by_system.items():
            above.semilogy(frequencies, gain, label=name.replace("`", ""))
        above.set(title=f"Talker {talker}", xlabel="Frequency (Hz)", ylabel="Overall gain")
        above.set_yticks([0.2, 0.5, 1, 2, 5], ["0.2", "0.5", "1", "2", "5"])
        above.minorticks_off()
        lips, steady = training_lips(talker)
        below.plot(*lips[~steady].T, ".", ms=2, c="silver", label="Left out")
        below.plot(*lips[steady].T, ".", ms=2, label="Selected")
        below.set_title(f"{steady.mean():.0%} selected; the paper kept 34%")
        below.set(xlabel="Width / median width", ylabel="Height / median width")
    figure.legend(*above.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    below.legend(fontsize="small", markerscale=4)
    return figure


def second_plot(scores):
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplots()
    for name, values in reversed(scores.items()):
        style = "o-" if "Default" in name else ".--" if "linear" in name else ".-"
        axes.plot(SNRS, values.mean(axis=(0, 2)), style, label=name.replace("`", ""))
    axes.set(xlabel="SNR (dB)", ylabel="P (dB)", xticks=SNRS)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def verdicts(gains, scores):
    def for_each(text):
        return "; ".join(f"{talker}: {text(talker)}" for talker in TALKERS)

    selected = {talker: gains[talker][1][SELECTED] for talker in TALKERS}
    roughness = {
        talker: [
            abs(np.diff(20 * np.log10(gains[talker][1][k]))).sum() for k in (SELECTED, ALL_FRAMES)
        ]
        for talker in TALKERS
    }
    selection = (scores[SELECTED] - scores[ALL_FRAMES]).mean()
    cubic = (scores[SELECTED] - scores[LINEAR_SELECTED]).mean()
    by_snr = dict(zip(SNRS, scores[SELECTED].mean(axis=(0, 2)), strict=True))
    unscaled = (scores[SELECTED] - scores["No scaling"]).mean()
    return [
        (
            "With frame selection the overall gain ends between 0.4 and 1.2",
            all(gain.min() >= 0.4 and gain.max() <= 1.2 for gain in selected.values()),
            for_each(lambda t: f"{selected[t].min():.2f} to {selected[t].max():.2f}"),
        ),
        (
            "That gain is smoother than without selection",
            all(with_it < without for with_it, without in roughness.values()),
            "Total rise and fall for "
            + for_each(
                lambda t: "{:.0f} dB with selection and {:.0f} dB without".format(*roughness[t])
            ),
        ),
        ("Scaling from the lips beats no scaling", unscaled > 0, f"{unscaled:+.2f} dB"),
        ("Frame selection gains 0.75 dB", selection > 0.75 / 2, f"{selection:+.2f} dB"),
        ("PCHIP gains a further 0.09 dB", cubic > 0.09 / 2, f"{cubic:+.2f} dB"),
        (
            "P falls again above 20 dB SNR",
            by_snr[30] < by_snr[20],
            f"{by_snr[20]:.1f}, {by_snr[30]:.1f} and {by_snr[40]:.1f} dB at 20, 30 and 40 dB",
        ),
    ]


def table(first, second):
    rows = [
        [name, first[name].mean() if name in first else "", values.mean()]
        for name, values in second.items()
    ]
    return pages.table(["Mean P (dB)", "Known filter", "After separation"], rows)


def run():
    first, second = first_experiment(), second_experiment()
    gains = {talker: overall_gains(talker) for talker in TALKERS}
    return {
        "lips-scaling": table(first, second),
        "lips-gains": pages.figure(
            "lips-gains", first_plot(gains), "Overall gains, and selected frames"
        ),
        "lips-snr": pages.figure("lips-snr", second_plot(second), "P against SNR for each system"),
        "lips-claims": pages.claims(verdicts(gains, second)),
    }
