"""The network of network.hpp in PyTorch, over whole sequences."""

import numpy as np
import torch
from torch import Tensor, nn

from sottovoce.checks import Floats
from sottovoce.reference.wearer import LAYOUT, WearerModel

#: The hidden and cell states of the two LSTMs.
Memory = tuple[tuple[Tensor, Tensor] | None, tuple[Tensor, Tensor] | None]
_FIRST_ESTIMATE_FEATURE = 17
#: Where the processor has it, it saves a third of the time and moves a gain by about 0.003.
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.group = nn.Linear(22, 16), nn.Linear(64, 32, bias=False)
        self.context, self.summary = nn.Linear(32, 32), nn.Linear(128, 32)
        self.frame_lstm, self.broadcast = nn.LSTM(32, 32), nn.Linear(32, 128)
        self.group_lstm, self.ungroup = nn.LSTM(32, 24), nn.Linear(24, 64)
        self.skip = nn.Linear(16, 16, bias=False)
        self.output, self.voice = nn.Linear(16, 4), nn.Linear(32, 1)

        groups = torch.arange(16.0)
        regions = torch.exp(-(((groups - torch.tensor([[1.5], [4.5], [8], [12.5]])) / 3) ** 2))
        self.group_bias = nn.Parameter(torch.zeros(16, 32))
        self.across = nn.Parameter(0.4 * torch.exp(-(((groups - groups[:, None]) / 2) ** 2)))
        self.pool, self.unpool = nn.Parameter(regions / 3), nn.Parameter(regions.T.clone())
        with torch.no_grad():
            # The first stage has no linear filters, and later ones must begin where it ended.
            self.embed.weight[:, _FIRST_ESTIMATE_FEATURE:] = 0
            for lstm in self.frame_lstm, self.group_lstm:
                lstm.bias_hh_l0.chunk(4)[1].copy_(torch.linspace(-1, 4, lstm.hidden_size))

    def forward(self, features: Tensor, memory: Memory) -> tuple[Tensor, Tensor, Memory]:
        """From (frames, takes, bands, features) to logits: of each band's four, and of a voice."""
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            logits, voice, memory = self._run(features, memory)
        return logits.float(), voice.float(), memory

    def _run(self, features: Tensor, memory: Memory) -> tuple[Tensor, Tensor, Memory]:
        frames, takes = features.shape[:2]
        bands = self.embed(features).relu_()
        groups = self.group(bands.view(frames, takes, 16, 64)).add_(self.group_bias).relu_()
        groups = groups + self.context(_mixed(self.across, groups)).relu_()
        summary = self.summary(_mixed(self.pool, groups).flatten(2)).relu_()
        frame, frame_memory = self.frame_lstm(summary, memory[0])
        groups = groups + _mixed(self.unpool, self.broadcast(frame).view(frames, takes, 4, 32))
        remembered, group_memory = self.group_lstm(groups.view(frames, -1, 32), memory[1])
        decoded = (self.ungroup(remembered).view(bands.shape) + self.skip(bands)).relu_()
        logits = self.output.weight @ decoded.view(-1, 16).T + self.output.bias[:, None]
        voice = self.voice(frame)[..., 0]
        return logits.view(4, frames, takes, 64), voice, (frame_memory, group_memory)

    @classmethod
    def of(cls, weights: Floats) -> "Network":
        """The inverse of `weights`."""
        network = cls()
        named = {name: torch.from_numpy(part) for name, part in WearerModel(weights).w.items()}
        last = 2 * named["last_biases"]
        named |= {"output": 2 * named["output"].T, "voice": 2 * named["voice"][:, None]}
        named |= {"output_bias": last[:4], "voice_bias": last[4:5]}
        state = {name: named[name] for name, _ in network.named_parameters(recurse=False)}
        for name, module in network.named_children():
            if isinstance(module, nn.LSTM):
                matrix, bias = (named[part] / _halves(module) for part in (name, f"{name}_bias"))
                parts = *matrix.T.tensor_split([module.input_size], 1), bias, 0 * bias
            else:
                parts = named[name].T, named.get(f"{name}_bias")
            for (kind, _), part in zip(module.named_parameters(), parts, strict=False):
                state[f"{name}.{kind}"] = part
        network.load_state_dict(state)
        return network

    def weights(self) -> Floats:
        """As weights.hpp has them, where each logistic function doubles its argument."""
        named = {}
        for name, module in self.named_children():
            if isinstance(module, nn.LSTM):
                halves = _halves(module)
                named[name] = torch.cat([module.weight_ih_l0, module.weight_hh_l0], 1).T * halves
                named[f"{name}_bias"] = (module.bias_ih_l0 + module.bias_hh_l0) * halves
            elif isinstance(module, nn.Linear):
                named |= {name: module.weight.T, f"{name}_bias": module.bias}
        named |= dict(self.named_parameters(recurse=False))
        named |= {"output": self.output.weight / 2, "voice": self.voice.weight / 2}
        named["last_biases"] = torch.cat([self.output.bias, self.voice.bias, torch.zeros(11)]) / 2
        return np.concatenate([named[name].detach().numpy().ravel() for name in LAYOUT])


def _halves(lstm: nn.LSTM) -> Tensor:
    return torch.tensor([0.5, 0.5, 1, 0.5]).repeat_interleave(lstm.hidden_size)


def _mixed(matrix: Tensor, groups: Tensor) -> Tensor:
    """``matrix @ groups`` without the copies that PyTorch would make to fold the batch."""
    flat = groups.flatten(0, 1)
    return torch.bmm(matrix.expand(len(flat), -1, -1), flat).unflatten(0, groups.shape[:2])
