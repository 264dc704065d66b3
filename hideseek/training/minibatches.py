"""Dealing a rollout into minibatches, which may hold only the more telling part of it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from hideseek.envs.contract import View
from hideseek.training.model import Model
from hideseek.training.rollout import Rollout

PRIORITY_FLOOR = 0.2
"""Added to a sequence's root mean square advantage, so that no weight can grow large."""


class Sequences(NamedTuple):
    """For one policy: chunks of single agents' play, as [time, sequence, ...]."""

    view: View
    starts: Tensor
    actions: Tensor
    log_probability: Tensor
    advantage: Tensor
    weight: Tensor
    """How many of the rollout's steps this one stands for; 0 if its action did not count."""
    memory: Tensor
    """[sequence, size] before the first step."""


class Minibatch(NamedTuple):
    sequences: list[Sequences]
    """One for each policy."""
    view: View
    """For the critic: single world-steps, as [row, ...]."""
    target: Tensor
    """[row, agent] returns, in the critic's normalised units."""


def priority_sample(
    priority: Tensor, count: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Return `count` indices in random order, and weights that make sums over them unbiased.

    This is priority sampling (Duffield, Lund and Thorup, 2007). A count beyond the items of
    positive priority takes them all at weight 1, and is filled up with weight 0.
    """
    size = len(priority)
    priority = torch.cat([priority, priority.new_zeros(max(count + 1 - size, 0))])
    draws = 1 - torch.rand(len(priority), generator=generator, device=priority.device)
    ranks, indices = (priority / draws).topk(count + 1)
    indices = indices[torch.randperm(count, generator=generator, device=priority.device)]
    chosen = priority[indices]
    return indices % size, (ranks[-1] / chosen).clamp(min=1).where(chosen > 0, 0)


def deal(
    model: Model,
    rollout: Rollout,
    advantage: Tensor,
    target: Tensor,
    minibatches: int,
    share: float,
    generator: torch.Generator,
) -> Iterator[Minibatch]:
    """Yield one pass over `share` of a rollout, in minibatches that all have the same shapes.

    Args:
        advantage: [time, world, agent], normalised.
        target: [time, world, agent].
    """

    def sample(priority: Tensor) -> list[tuple[Tensor, ...]]:
        each = math.ceil(share * len(priority) / minibatches)
        indices, weights = priority_sample(priority, minibatches * each, generator)
        return list(zip(indices.split(each), weights.split(each), strict=True))

    by_chunk = (len(rollout.memory), -1)
    active = rollout.view.active
    size = advantage.where(active, 0).unflatten(0, by_chunk).square().mean(1).sqrt()
    priority = (size + PRIORITY_FLOOR) * active.unflatten(0, by_chunk).any(1)
    numbers = torch.arange(priority.numel(), device=priority.device).view_as(priority)
    hands = [
        [
            (numbers[..., slots].flatten()[indices], weights)
            for indices, weights in sample(priority[..., slots].flatten())
        ]
        for slots in model.slots
    ]
    order = torch.randperm(target.shape[:2].numel(), generator=generator, device=target.device)
    each = math.ceil(share * len(order) / minibatches)
    # A few rows come twice if the minibatches do not divide the rollout.
    for number, rows in enumerate(order.repeat(2)[: minibatches * each].split(each)):
        sequences = [_sequences(rollout, advantage, *hand[number]) for hand in hands]
        yield Minibatch(sequences, *_world_steps(model, rollout.view, target, rows))


def _world_steps(model: Model, view: View, target: Tensor, rows: Tensor) -> tuple[View, Tensor]:
    def pick(tensor: Tensor) -> Tensor:
        return tensor.flatten(0, 1).index_select(0, rows)

    read = view if model.critic.observer else view._replace(observations={})
    return read.map(pick), pick(target)


def _sequences(rollout: Rollout, advantage: Tensor, numbers: Tensor, weights: Tensor) -> Sequences:
    """Copy out some sequences. They are numbered by start time, then world, then agent."""
    length, seats = len(advantage) // len(rollout.memory), advantage[0].numel()
    times = numbers // seats * length + torch.arange(length, device=numbers.device)[:, None]
    rows = times * seats + numbers % seats

    def pick(tensor: Tensor) -> Tensor:
        return tensor.flatten(0, 2).index_select(0, rows.flatten()).unflatten(0, rows.shape)

    view = rollout.view._replace(state={}).map(pick)
    return Sequences(
        view,
        pick(rollout.starts),
        pick(rollout.actions),
        pick(rollout.log_probability),
        pick(advantage),
        weights * view.active,
        rollout.memory.flatten(0, 2)[numbers],
    )
