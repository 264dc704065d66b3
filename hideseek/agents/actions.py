"""The distribution over an agent's action: independent choices, then Gaussian values.

Inside, the batch is the last axis. Sums over a few options then run as vector operations across
agents, which on a CPU is several times faster than summing short rows.
"""

import itertools
import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hideseek.envs.spec import Actions

_ILLEGAL = -1e9


class Distribution(NamedTuple):
    log_probabilities: list[Tensor]
    """[choice, option, agent] for each run of choices with the same number of options."""
    mean: Tensor
    """[value, agent]."""
    log_deviation: Tensor
    """[value, 1]."""
    shape: torch.Size
    """The leading axes that were flattened into `agent`."""

    def sample(self, noise: Tensor) -> Tensor:
        """Turn [..., width] uniform numbers in [0, 1) into [..., width] float32 actions."""
        *uniforms, rest = self._columns(noise)
        parts = []
        for log_probability, uniform in zip(self.log_probabilities, uniforms, strict=True):
            below = log_probability.exp().cumsum(1)
            parts.append((below[:, :-1] <= (uniform * below[:, -1])[:, None]).sum(1))
        if len(self.mean):
            normal = math.sqrt(2) * (2 * rest - 1).clamp(min=-1 + 1e-7).erfinv()
            parts.append(self.mean + self.log_deviation.exp() * normal)
        return self._rows(parts)

    def mode(self) -> Tensor:
        return self._rows([*(group.argmax(1) for group in self.log_probabilities), self.mean])

    def log_probability(self, actions: Tensor) -> Tensor:
        *choices, values = self._columns(actions)
        terms = []
        for log_probability, chosen in zip(self.log_probabilities, choices, strict=True):
            options = torch.arange(log_probability.shape[1], device=chosen.device)[:, None]
            terms.append(log_probability.where(options == chosen[:, None], 0).sum((0, 1)))
        if len(self.mean):
            error = (values - self.mean) / self.log_deviation.exp()
            terms.append(-(error.square() / 2 + self.log_deviation + math.log(math.tau) / 2).sum(0))
        return sum(terms[1:], terms[0]).view(self.shape)

    def entropy(self) -> Tensor:
        gaussian = (self.log_deviation + math.log(math.tau * math.e) / 2).sum()
        terms = [-(group.exp() * group).sum((0, 1)) for group in self.log_probabilities]
        return sum(terms, gaussian.expand(self.shape.numel())).reshape(self.shape)

    def _columns(self, rows: Tensor) -> tuple[Tensor, ...]:
        sizes = [*map(len, self.log_probabilities), len(self.mean)]
        return rows.flatten(0, -2).T.split(sizes)

    def _rows(self, parts: list[Tensor]) -> Tensor:
        return torch.cat([part.float() for part in parts]).T.reshape(*self.shape, -1)


def playable(actions: Tensor, space: Actions) -> Tensor:
    """Return sampled actions as an environment takes them: whole choices, values within ±1."""
    if not space.continuous:
        return actions.to(torch.int32)
    choices, values = actions.split([len(space.choices), space.continuous], -1)
    return torch.cat([choices, values.clamp(-1, 1)], -1)


class ActionHead(nn.Module):
    def __init__(self, input_size: int, space: Actions, level_degree: int) -> None:
        super().__init__()
        self.groups = []
        """For each run of like choices: how many, their options, and outputs a choice."""
        for options, run in itertools.groupby(space.choices):
            smooth = space.ordered and 0 < level_degree < options - 1
            self.groups.append((len(list(run)), options, level_degree if smooth else options))
            if smooth:
                basis = _polynomials(options, level_degree)
                self.register_buffer(f"basis_{options}", basis, persistent=False)
        self.sizes = [count * outputs for count, _, outputs in self.groups] + [space.continuous]
        # Near zero, so that an untrained policy is uniform.
        self.weight = nn.Parameter(torch.randn(sum(self.sizes), input_size) * 1e-3)
        self.bias = nn.Parameter(torch.zeros(sum(self.sizes)))
        self.log_deviation = nn.Parameter(torch.full((space.continuous,), -0.5))

    def forward(self, features: Tensor, mask: Tensor | None) -> Distribution:
        """Args: features: [..., input_size]. mask: [..., option] bool, true where legal."""
        outputs = (self.weight @ features.flatten(0, -2).T).float() + self.bias[:, None]
        *parts, mean = outputs.split(self.sizes)
        groups, first_option = [], 0
        for (count, options, size), part in zip(self.groups, parts, strict=True):
            logits = part.view(count, size, -1)
            if size != options:
                basis = getattr(self, f"basis_{options}")
                logits = sum(basis[:, k, None] * logits[:, None, k] for k in range(size))
            if mask is not None:
                legal = mask.flatten(0, -2).T[first_option : first_option + count * options]
                logits = logits.where(legal.unflatten(0, (count, options)), _ILLEGAL)
            first_option += count * options
            groups.append(logits.log_softmax(1))
        return Distribution(groups, mean, self.log_deviation[:, None], features.shape[:-1])


def _polynomials(levels: int, degree: int) -> Tensor:
    """Return [level, degree] orthogonal polynomials of unit variance, without the constant."""
    powers = torch.linspace(-1, 1, levels, dtype=torch.float64)[:, None] ** torch.arange(degree + 1)
    basis, triangle = torch.linalg.qr(powers)
    # QR may return either sign, and a checkpoint must mean the same on every machine.
    return (basis * triangle.diagonal().sign() * math.sqrt(levels))[:, 1:].float().contiguous()
