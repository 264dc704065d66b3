"""Our distribution over actions, behind RLlib's interface."""

import itertools
from typing import Any

import torch
from ray.rllib.core.distribution.distribution import Distribution as RllibDistribution
from torch import Tensor

from hideseek.agents.actions import Distribution
from hideseek.envs.spec import Actions


def as_logits(distribution: Distribution) -> Tensor:
    """Return [..., column]: every option's log probability, the means, the log deviations."""
    groups, mean, log_deviation, shape = distribution
    columns = [*(group.flatten(0, 1) for group in groups), mean, log_deviation.expand_as(mean)]
    return torch.cat(columns).T.reshape(*shape, -1)


class ActionDistribution(RllibDistribution):
    """Built from the output of `as_logits`."""

    def __init__(self, ours: Distribution, greedy: bool = False) -> None:
        self._ours, self._greedy = ours, greedy

    @classmethod
    def from_logits(cls, logits: Tensor, *, actions: Actions, **_: Any) -> "ActionDistribution":  # type: ignore[override]
        runs = [(len(list(run)), options) for options, run in itertools.groupby(actions.choices)]
        sizes = [count * options for count, options in runs] + 2 * [actions.continuous]
        *parts, mean, log_deviation = logits.flatten(0, -2).T.split(sizes)
        groups = [part.unflatten(0, run) for part, run in zip(parts, runs, strict=True)]
        return cls(Distribution(groups, mean, log_deviation, logits.shape[:-1]))

    @staticmethod
    def required_input_dim(space: Any, *, actions: Actions, **_: Any) -> int:  # type: ignore[override]
        return sum(actions.choices) + 2 * actions.continuous

    def to_deterministic(self) -> "ActionDistribution":
        return ActionDistribution(self._ours, greedy=True)

    def sample(self, **_: Any) -> Tensor:
        ours = self._ours
        actions = ours.mode()
        if not self._greedy:
            actions = ours.sample(torch.rand_like(actions))
        return actions if len(ours.mean) else actions.long()

    rsample = sample  # Continuous values are already a differentiable function of the noise.

    def logp(self, value: Any, **_: Any) -> Tensor:
        return self._ours.log_probability(value)

    def entropy(self, **_: Any) -> Tensor:
        # Ours takes one deviation for all rows. Here each row has its own, which may be detached.
        deviations = self._ours.log_deviation
        at_unit = self._ours._replace(log_deviation=torch.zeros_like(deviations[:, :1])).entropy()
        return at_unit + deviations.sum(0).view_as(at_unit)

    def kl(self, other: Any, **_: Any) -> Tensor:
        ours, theirs = self._ours, other._ours
        log_ratio = ours.log_deviation - theirs.log_deviation
        shift = (ours.mean - theirs.mean) / theirs.log_deviation.exp()
        total = (((2 * log_ratio).exp() + shift.square() - 1) / 2 - log_ratio).sum(0)
        for own, others in zip(ours.log_probabilities, theirs.log_probabilities, strict=True):
            total = total + (own.exp() * (own - others)).sum((0, 1))
        return total.view(ours.shape)
