"""What can be wrong with the microphones: too few, dead, copies of each other, or at fault."""

from collections.abc import Iterable

import numpy as np

from sottovoce.checks import Complexes, Floats
from sottovoce.separation.analysis import Estimate
from sottovoce.separation.smoothing import box
from sottovoce.solvers.demixing import MAX_CHANNELS
from sottovoce.stft import frame_sizes, stft

COPY_TOLERANCE = 1e-7  # 1 - correlation. Real microphones' own noise keeps them above it.
MONO_SPREAD = 0.01  #: Microphones 2 cm apart, with a talker straight ahead, show twice this.
MONO_BALANCE = 1.5
FAINT = 0.05

PAUSE = 1e-3  #: Of the power of speech.
USUAL_SHARE = 0.2  #: Of the time in which all are running, faults are taken to fill less.
STOPPED = 1e-6  #: Of its peak. A microphone that is running changes by more.
IMBALANCE = 12  #: dB beyond the usual range
COHERENT = 0.5
COHERENCE_REACH, FAULT_REACH = 6, 12  #: frames of 16 ms on either side


def check_count(channels: int, name: str) -> None:
    if channels < 2:
        raise ValueError(
            f"{name} has one channel, but separation needs two microphones or more. "
            "Give a recording with two or more channels."
        )
    if channels > MAX_CHANNELS:
        raise ValueError(
            f"{name} has {channels} channels, but the limit is {MAX_CHANNELS}. Choose some of "
            "them (--channels on the command line), or transpose an array of (channels, samples)."
        )


def check_signals(mixture: Floats, sources: int, references: Iterable[int]) -> None:
    """``references`` are the microphones at which the sources are to be heard."""
    centred = mixture - mixture.mean(axis=0, dtype=np.float64)
    gram = centred.T @ centred
    norms = np.sqrt(np.diag(gram))
    dead = np.flatnonzero(norms == 0)
    copies = np.triu(np.abs(gram) > (1 - COPY_TOLERANCE) * np.outer(norms, norms), 1)
    faults = [f"channel {c} is silent" for c in dead] + [
        f"channel {c} is identical to channel {copies[:, c].argmax()}, or a scaled copy"
        for c in np.flatnonzero(copies.any(axis=0))
    ]
    if (usable := len(gram) - len(faults)) < sources:
        advice = (
            f"ask for {usable} sources" if usable > 1 else "use the original if it is a downmix"
        )
        raise ValueError(
            f"{sources} sources need as many different microphones, but {' and '.join(faults)}. "
            f"Check the recording, or {advice}."
        )
    if silent := [c for c in references if c in dead]:
        raise ValueError(
            f"The sources would be given as microphone {silent[0]} hears them, but its channel is "
            "silent. Choose another microphone."
        )


def check_not_mono(
    mixture: Floats, levels: Floats, rate: int, found: Estimate | None = None
) -> None:
    """Refuses channels that share one sound, in step and at nearly equal ``levels``.

    Talkers who are panned only a little look the same, but a separation has ``found`` them.
    """
    is_mono = levels.max() < MONO_BALANCE * levels.min() and _spread(mixture, rate) < MONO_SPREAD
    if is_mono and (found is None or _is_unseparated(found.framing.spectra(found.signals))):
        raise ValueError(
            "The recording is nearly mono: its channels hold the same sound, as in most edited "
            "video, so its talkers cannot be told apart. Use the microphones' original recording."
        )


def _spread(mixture: Floats, rate: int) -> float:
    """How far the sound that the channels share differs between them, in phase or level.

    What they do not share, such as a codec's noise, does not count.
    """
    spectra = stft(mixture, rate)
    powers = (np.abs(spectra) ** 2).sum(axis=2, dtype=float) + 1e-20
    cross = (spectra[1:] * spectra[0].conj()).sum(axis=2, dtype=complex)
    cross *= np.sign(cross.real.sum(axis=1, keepdims=True))
    # Even distant microphones agree at low frequencies, where most of the power is.
    weights = np.abs(cross) ** 4.5 / (powers[0] * powers[1:]) ** 2 + 1e-20
    differences = np.angle(cross) ** 2 + np.log(powers[1:] / powers[0]) ** 2 / 4
    return float(np.average(differences, 1, weights).max())


def _is_unseparated(outputs: Complexes) -> bool:
    """Whether each bin of these spectra has gone to one output, with no moment of another."""
    powers = np.abs(outputs) ** 2
    strongest = powers[powers.sum(axis=2).argmax(axis=0), np.arange(powers.shape[1])].sum(axis=0)
    return bool((powers.sum(axis=(0, 1)) - strongest).max() < FAINT * strongest.max())


def sound_samples(mixture: Floats, rate: int) -> Floats:
    """1 for each sample, but 0 while a microphone drops out or is knocked.

    A source reaches every microphone. A fault takes one of them far out of its usual balance with
    the others, and leaves it incoherent with them. The solvers would fit that before all else.
    """
    window = frame_sizes(rate)[0] // 2
    peaks = np.array([np.abs(channel).max(initial=0) for channel in mixture.T])
    if np.count_nonzero(peaks) < 2 or len(mixture) < 16 * window:
        return np.ones(len(mixture), np.float32)
    live = np.array(mixture.T[peaks > 0] / peaks[peaks > 0, None], np.float32)
    starts = np.arange(0, len(mixture), window // 2)
    powers = np.add.reduceat(live**2, starts, axis=1)
    running = np.add.reduceat(np.abs(np.diff(live, append=0)) > STOPPED, starts, axis=1).all(axis=0)
    # In pauses, digital or not, the balance is the usual one.
    powers = box(powers, 1, 1) + PAUSE * np.quantile(powers, 0.75, axis=1, keepdims=True) + 1e-20
    balance = 10 * np.log10(powers / np.roll(powers, 1, axis=0))
    usual = balance[:, running] if running.mean() > 0.25 else balance
    low, high = np.quantile(usual, [USUAL_SHARE, 1 - USUAL_SHARE], axis=1, keepdims=True)
    odd = (balance < low - IMBALANCE) | (balance > high + IMBALANCE)
    if not odd.any():
        return np.ones(len(mixture), np.float32)

    spectra = stft(live.T, rate, window=window)[..., : odd.shape[1]]
    cross = np.abs(box(spectra * np.roll(spectra, 1, axis=0).conj(), COHERENCE_REACH, 2))
    amplitudes = np.sqrt(box(np.abs(spectra) ** 2, COHERENCE_REACH, 2))
    others = np.roll(amplitudes, 1, axis=0)
    coherence = np.average(cross / (amplitudes * others + 1e-20), 1, amplitudes + others + 1e-20)
    faults = (odd & (coherence < COHERENT)).any(axis=0).astype(np.float32)
    sound = box((box(faults, FAULT_REACH, 0) == 0).astype(np.float32), 1, 0)
    sound[[0, -1]] = sound[[1, -2]]
    frames = np.arange(len(mixture)) / (window // 2) - 0.5
    return np.asarray(np.interp(frames, np.arange(len(sound)), sound), np.float32)
