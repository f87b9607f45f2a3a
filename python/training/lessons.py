"""The ways in which the product runs the network, as batches with a loss."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from sottovoce.checks import Floats
from sottovoce.solvers.wearer import BANDS, OBSERVED, WearerModel
from training import losses
from training.network import Memory, Network

FRAMES_IN_A_BATCH = 2300  #: More would leave the cache, and cost half as much again a frame.
MOST_DANGER = 4
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Lesson:
    examples: Tensor  #: (takes, frames, 16, bands), as `examples` makes them
    seconds: float  #: between frames
    air_is_primary: bool = False
    quality: Callable[[losses.Output], Tensor] = losses.fidelity
    #: If given, how likely each take is to be chosen. `causal` raises those that it gets wrong,
    #: since a rare failure would otherwise count as just one clipped step.
    odds: Floats | None = None

    def causal(self, network: Network, random: Generator) -> Iterator[Tensor]:
        """Forwards once, as a stream does. Some takes go on, so that long runs are learned too."""
        memory: Memory = None, None
        while True:
            chosen = self._choose(random, FRAMES_IN_A_BATCH // self.examples.shape[1])
            batch = self._batch(random, chosen)
            models = [WearerModel() for _ in batch]
            if random.random() < 0.85:  # Otherwise it must get over another take's memory.
                memory = None, None
            while True:
                seen, answers = _planes(batch)
                logits, voice, after = network(self._features(models, batch), memory)
                memory = _detached(after[0]), _detached(after[1])
                output = losses.Output(logits, answers)
                if self.odds is not None:
                    danger = losses.danger(output).detach().nan_to_num(0).clamp(max=MOST_DANGER)
                    self.odds[chosen] = (self.odds[chosen] + 1 + danger.numpy()) / 2
                yield losses.steering(logits, voice, seen, answers) + self.quality(output)
                if random.random() < 0.75:
                    break
                batch = batch.roll(int(random.integers(batch.shape[1])), 1)

    def both_ways(self, network: Network, random: Generator) -> Iterator[Tensor]:
        """Backwards with no filters, and then forwards with them, as a whole file is treated."""
        while True:
            frames = self.examples.shape[1]
            if random.random() < 0.15:
                frames = int(random.uniform(0.3, 2.5) / self.seconds)
            chosen = self._choose(random, min(FRAMES_IN_A_BATCH // 2 // frames, 32))
            batch = self._batch(random, chosen, frames)
            seen, answers = _planes(batch)
            plain = batch[:, :, :OBSERVED].clone()
            plain[:, :, 4:6] = plain[:, :, [int(self.air_is_primary)]]
            plain[:, :, 6:] = 0
            models = [WearerModel() for _ in batch]
            self._features(models, plain)
            logits, voice, memory = network(self._features(models, plain.flip(1)), (None, None))
            first = logits[:2].flip(1)
            loss = losses.steering(first, voice.flip(0), seen, answers)

            features = self._features(models, batch)
            features[..., -1] = first[int(self.air_is_primary)].detach().sigmoid()
            logits, voice, _ = network(features, memory)
            loss = loss + 0.3 * losses.steering(logits, voice, seen, answers)
            yield loss + self.quality(losses.Output(logits, answers))

    def _choose(self, random: Generator, size: int) -> Indices:
        chances = None if self.odds is None else self.odds / self.odds.sum()
        return random.choice(len(self.examples), size, p=chances)

    def _batch(self, random: Generator, chosen: Indices, frames: int | None = None) -> Tensor:
        batch = self.examples[chosen].float()
        if frames is not None:
            batch = torch.stack([_around_speech(take, frames, random) for take in batch])
        for take in batch:
            if random.random() < 0.15:  # A lower rate, or the small preset.
                take[..., int(random.choice([48, 52, 52, 56, 56, 59])) :] = 0
            elif random.random() < 0.06 and not self.air_is_primary:  # A slow accelerometer.
                take[:, [0, 2, 3, 4, 5, 8, *range(10, 16)], int(random.integers(15, 48)) :] = 0
        return batch

    def _features(self, models: list[WearerModel], batch: Tensor) -> Tensor:
        """(frames, takes, bands, features)"""
        features = [
            torch.from_numpy(model.features(seen.numpy(), self.seconds, self.air_is_primary)).mT
            for model, seen in zip(models, batch[:, :, :OBSERVED], strict=True)
        ]
        return torch.stack(features, dim=1)


def _planes(batch: Tensor) -> tuple[Tensor, Tensor]:
    """The channels' powers and the answers, each as (planes, frames, takes, bands)."""
    planes = batch.permute(2, 1, 0, 3)
    return planes[:2].contiguous(), planes[OBSERVED:].contiguous()


def _around_speech(take: Tensor, frames: int, random: Generator) -> Tensor:
    """People keep the clips in which they speak."""
    spoken = (take[:, 0] * take[:, OBSERVED]).sum(1).double().numpy() + 1e-20
    middle = random.choice(len(spoken), p=spoken / spoken.sum())
    start = int(np.clip(middle - random.integers(frames), 0, len(take) - frames))
    return take[start : start + frames].view(frames, -1, BANDS)


def _detached(state: tuple[Tensor, Tensor] | None) -> tuple[Tensor, Tensor] | None:
    return state and (state[0].detach(), state[1].detach().clamp(-100, 100))
