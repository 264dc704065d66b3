"""A view as one float32 row for each agent.

RLlib copies, stacks and pads every array of every agent's step in Python, so that one array goes
much faster than a dictionary of them.
"""

import numpy as np
import torch
from torch import Tensor

from hideseek.envs.contract import Tensors, View, blank_view
from hideseek.envs.spec import Spec

_FLAGS = 3
"""Columns for whether the agent is present, whether it is active, and its slot."""


def _own_parts(view: View) -> Tensors:
    mask = {} if view.action_mask is None else {"action_mask": view.action_mask}
    return view.observations | mask


def _split(columns: Tensor, like: Tensors) -> Tensors:
    """Cut [..., column] into tensors with the shapes and types of `like`."""
    parts = columns.split([tensor.numel() for tensor in like.values()], -1)
    return {
        name: part.unflatten(-1, tensor.shape).to(tensor.dtype)
        for (name, tensor), part in zip(like.items(), parts, strict=True)
    }


class Rows:
    """A row holds the agent's observation and action mask, its flags, and the critic's view."""

    def __init__(self, spec: Spec) -> None:
        blank = blank_view(spec, torch.device("cpu"))
        self._agents, self._slots = spec.agents, np.arange(spec.agents)[:, None]
        self._own = {name: tensor[0, 0] for name, tensor in _own_parts(blank).items()}
        self._state = {name: tensor[0] for name, tensor in blank.state.items()}
        self._critic_observes = "agents" not in spec.state
        self.own_size = sum(tensor.numel() for tensor in self._own.values())
        self._state_size = sum(tensor.numel() for tensor in self._state.values())
        self.size = self.pack(blank).shape[-1]

    def pack(self, view: View) -> np.ndarray:
        """Return [agent, size] for the view of a lone world."""
        parts, present = _own_parts(view), view.present.numpy().T
        own = np.concatenate(
            [parts[name].numpy().reshape(self._agents, -1) for name in self._own], 1, dtype="f4"
        )
        own[~present[:, 0]] = 0  # An empty slot may hold NaN.
        shared = [present, *(view.state[name].numpy() for name in self._state)]
        world = np.concatenate([*shared, own] if self._critic_observes else shared, None)
        flags = (present, view.active.numpy().T, self._slots)
        return np.concatenate([own, *flags, world[None].repeat(self._agents, 0)], 1, dtype="f4")

    def own_view(self, rows: Tensor) -> View:
        """Return all that a policy may see of [..., size] rows, shaped [..., 1 agent, ...]."""
        rows = rows[..., None, :]
        observations = _split(rows[..., : self.own_size], self._own)
        mask = observations.pop("action_mask", None)
        present, active = rows[..., self.own_size : self.own_size + 2].bool().unbind(-1)
        return View(observations, {}, present, active, mask)

    def slots(self, rows: Tensor) -> Tensor:
        """Return [..., 1]: the slot of the agent whose row this is."""
        return rows[..., self.own_size + _FLAGS - 1, None].long()

    def world_columns(self, rows: Tensor) -> Tensor:
        """Return the part that is the same for all agents of a world."""
        return rows[..., self.own_size + _FLAGS :]

    def world_view(self, columns: Tensor) -> View:
        """Return what the critic reads, given `world_columns`."""
        present, state, own = columns.tensor_split(
            [self._agents, self._agents + self._state_size], -1
        )
        observations = (
            _split(own.unflatten(-1, (self._agents, -1)), self._own) if own.shape[-1] else {}
        )
        fields = _split(state, self._state) if self._state else {}
        return View(observations, fields, present.bool(), present.bool())
