"""What the network is asked to make small. Tensors are (frames, takes, bands), and losses in dB."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, binary_cross_entropy_with_logits, normalize, softplus

from sottovoce.solvers.wearer import BAND_EDGES

WIDTHS = torch.tensor(np.diff(BAND_EDGES), dtype=torch.float32)
_THIRD_OF_BAND = np.round(3 * np.log2((BAND_EDGES[:-1] + 0.1) * 31.25 / 150))
_THIRDS = torch.tensor(_THIRD_OF_BAND[:, None] == np.arange(15)) * WIDTHS[:, None]
LOST_SPEECH = 1.4  #: Speech that is removed counts this many times as much as noise that is left.
HARM = 3  #: A decibel below the input's own SNR counts this many times more.


def steering(logits: Tensor, voice: Tensor, seen: Tensor, answers: Tensor) -> Tensor:
    """The shares of the two channels, and whether the wearer is speaking."""
    weights = seen[:2] ** 0.3
    weights /= weights.sum((1, 3), keepdim=True) + 1e-20
    shares = binary_cross_entropy_with_logits(logits[:2], answers[:2], weights, reduction="sum")
    spoken = (answers[0] * seen[0])[..., 3:] @ WIDTHS[3:]
    speaking = (spoken > 0.02 * spoken.mean(0) + 1e-6 * (seen[0] @ WIDTHS).mean(0)).float()
    return 6 * shares / len(speaking[0]) + binary_cross_entropy_with_logits(voice, speaking)


class Output:
    """The result of a gain and a blend, in powers."""

    def __init__(self, logits: Tensor, answers: Tensor) -> None:
        gain, blend = logits[2].sigmoid(), logits[3].sigmoid()
        self.voice, sp, sc, self.noise, pc, cc = answers[2:]
        left = self.noise + blend * (2 * (pc - self.noise) + blend * (self.noise - 2 * pc + cc))
        shared = 2 * (sp + blend * (sc - sp))
        lost = 1 - gain
        error = lost * (LOST_SPEECH * lost * self.voice - gain * shared) + gain * gain * left
        self.error = error.clamp(min=0)
        self._parts = gain, left, shared

    def kept(self) -> Tensor:
        """The product of the output and the voice."""
        gain, _, shared = self._parts
        return gain * (self.voice + shared / 2)

    def power(self) -> Tensor:
        gain, left, shared = self._parts
        return gain * gain * (self.voice + shared + left).clamp(min=0)


def fidelity(output: Output) -> Tensor:
    """The error of whole takes, of each second and a half, and of their faint cells too."""
    error, voice, noise = (x @ WIDTHS for x in (output.error, output.voice, output.noise))
    floor = 2e-4 * (voice.mean(0) + 5 * noise.mean(0)) + 1e-12
    whole = _decibels(error.mean(0) + floor)
    parts, noisy_parts = (
        _decibels(avg_pool1d(x.T, len(x) // 4) + 10 * floor[:, None]) for x in (error, noise)
    )
    harm = softplus(parts - noisy_parts - 1, beta=2).mean(1)

    emphasis = (output.voice + 0.03 * output.noise + 0.1 * floor[:, None]) ** -0.6
    faint, faint_voice = ((x * emphasis).mean((0, 2)) for x in (output.error, output.voice))
    faint = _decibels(faint / (faint_voice + 1e-12) + 3e-3)
    whole -= _decibels(voice.mean(0) + floor)
    parts = parts.mean(1) - _decibels(voice.mean(0) + floor)
    return (0.5 * whole + 0.25 * parts + 0.25 * faint.clamp(max=10) + HARM * harm).mean()


def cautious(output: Output) -> Tensor:
    return fidelity(output) + lost_voice(output).mean()


def lost_voice(output: Output, frames: slice = slice(None)) -> Tensor:
    """How much more of each take's voice is lost than one Wiener gain for it all would lose."""
    parts = output.kept(), output.voice, output.noise
    kept, voice, noise = ((x[frames] @ WIDTHS).mean(0) for x in parts)
    floor = 1e-2 * (voice + noise) + 1e-12
    lost = 2 * _decibels((voice + floor) / (kept.clamp(min=0) + floor))
    allowed = 0.3 + _decibels(1 + noise / (voice + floor))
    return HARM * softplus(lost - allowed, beta=8)


def danger(output: Output) -> Tensor:
    """How far each take's output has lost the voice, or is worse than its input."""
    parts = output.error, output.voice, output.noise
    error, voice, noise = ((x @ WIDTHS).mean(0) + 1e-12 for x in parts)
    return lost_voice(output) + HARM * softplus(_decibels(error / (noise + 3e-3 * voice)) + 1, 4)


def natural(output: Output) -> Tensor:
    """`fidelity`, and what listeners and recognisers mind more: loudness, and its rise and fall."""
    floor = 1e-5 * (output.voice + 0.01 * output.noise).mean((0, 2), keepdim=True) + 1e-14
    power, voice = output.power() + floor, output.voice + floor
    loudness, wanted = power**0.15, voice**0.15
    error, total = ((x.square() @ WIDTHS.sqrt()).mean(0) for x in (loudness - wanted, wanted))
    compressed = _decibels(error / total + 2e-3).clamp(max=5).mean()
    return 0.6 * fidelity(output) + 0.6 * compressed - 15 * _envelope_match(power, voice)


def _envelope_match(power: Tensor, voice: Tensor) -> Tensor:
    """As in STOI: the correlation of third-octave envelopes over stretches that hold speech."""
    size = min(len(power), 20)
    a, b = ((x @ _THIRDS).sqrt().unfold(0, size, size // 2) for x in (power, voice))
    spoken = (b.mean((2, 3)) > 0.1 * b.mean((0, 2, 3))).float()
    a, b = (normalize(x - x.mean(3, keepdim=True), dim=3, eps=1e-6) for x in (a, b))
    return ((a * b).sum(3).mean(2) * spoken).sum() / (spoken.sum() + 1)


def _decibels(power: Tensor) -> Tensor:
    return 10 * power.log10()
