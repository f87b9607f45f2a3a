"""Gradient descent on a network."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from tqdm import trange

from training.network import Network

SCALE = 1.0  #: A trial run shortens every stage by this.


def scaled(count: int) -> int:
    return math.ceil(count * SCALE)


def fit(
    network: Network, lessons: Sequence[Iterator[Tensor]], steps: int, rate: float, end: float = 0
) -> None:
    """Each step takes one batch from each of ``lessons``. The learning rate falls to ``end``."""
    torch.set_flush_denormal(True)
    steps = scaled(steps)
    fall = (1 - end / rate) / steps
    named = dict(network.named_parameters())
    hidden = [p for name, p in named.items() if "weight" in name and min(p.shape) >= 16]
    rest = [p for p in named.values() if all(p is not other for other in hidden)]
    optimisers = [
        torch.optim.Muon(hidden, rate, 0.02, momentum=0.92, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(rest, rate / 2),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda step: min((step + 1) / 40, 1.01 - fall * step))
        for o in optimisers
    ]
    mean = 0.0
    bar = trange(steps, mininterval=20)
    for step in bar:
        network.zero_grad()
        for lesson in lessons:
            loss = next(lesson)
            torch.autograd.backward(loss)
            mean += (loss.nan_to_num(mean).item() - mean) / len(lessons) / min(step + 1, 150)
        if not torch.nn.utils.clip_grad_norm_(network.parameters(), 5).isfinite():
            bar.write(f"Step {step} overflowed, and is left out.")
            continue
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        bar.set_postfix(loss=f"{mean:.2f}", refresh=False)
