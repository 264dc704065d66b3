"""Generalised advantage estimation."""

import torch
from torch import Tensor

from hideseek.agents.memory import decaying_sum


def advantages(
    reward: Tensor,
    value: Tensor,
    final_value: Tensor,
    terminated: Tensor,
    truncated: Tensor,
    present: Tensor,
    *,
    gamma: float,
    gae_lambda: float,
) -> Tensor:
    """Return [time, world, agent] advantages in units of reward, and 0 for empty slots.

    Args:
        reward: [time, world, agent] paid for the action at each step.
        value: [time + 1, world, agent] of the view acted on, then of the view after the last step.
        final_value: [time, world, agent] of the view before any reset; read where `truncated`.
        terminated: [time, world, agent] bool: the action ended the episode for good.
        truncated: [time, world, agent] bool: the episode was cut off after it.
        present: [time, world, agent] bool.
    """
    # Select, don't multiply: 0 * NaN from a finished agent would spread.
    future = torch.where(truncated, final_value, value[1:]).where(~terminated, 0)
    surprise = (reward + gamma * future - value[:-1]).where(present, 0)
    carries_on = present & ~terminated & ~truncated
    return decaying_sum(gamma * gae_lambda * carries_on, surprise, True)
