"""One world of a batch environment, as a PettingZoo `ParallelEnv`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.utils import seeding
from pettingzoo import ParallelEnv

from hideseek.envs.contract import BatchEnv, View
from hideseek.envs.spec import Actions, Entities, Fields, Image, mask_name
from hideseek.errors import InputError, unknown

RENDER_MODES = ("human", "rgb_array")
Observation = dict[str, np.ndarray]


def _observation_space(fields: Fields, actions: Actions) -> spaces.Dict:
    parts: dict[str, spaces.Space] = {}
    for name, field in fields.items():
        if isinstance(field, Image):
            parts[name] = spaces.Box(0, 255, field.shape, np.uint8)
        else:
            parts[name] = spaces.Box(-np.inf, np.inf, field.shape, np.float32)
        if isinstance(field, Entities):
            parts[mask_name(name)] = spaces.MultiBinary(field.count)
    if actions.masked:
        parts["action_mask"] = spaces.MultiBinary(sum(actions.choices))
    return spaces.Dict(parts)


def _action_space(actions: Actions) -> spaces.Space:
    if not actions.continuous:
        return spaces.MultiDiscrete(list(actions.choices))
    low = [0] * len(actions.choices) + [-1] * actions.continuous
    high = [options - 1 for options in actions.choices] + [1] * actions.continuous
    return spaces.Box(np.array(low, np.float32), np.array(high, np.float32))


def _is_valid(action: Any, space: Actions) -> bool:
    try:
        values = np.asarray(action).tolist()
        return (
            len(values) == space.width
            and all(value in range(n) for value, n in zip(values, space.choices, strict=False))
            and all(map(math.isfinite, values))
        )
    except (TypeError, ValueError):
        return False


class WorldEnv(ParallelEnv):
    """Agents are named by team: "hiders" has hider_0, hider_1, and so on."""

    def __init__(self, batch: BatchEnv, name: str, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render mode", str(render_mode), RENDER_MODES)
        self.metadata: dict[str, Any] = {
            "name": name,
            "render_modes": list(RENDER_MODES),
            "render_fps": 13,
        }
        self.render_mode, self._batch, spec = render_mode, batch, batch.spec
        self.possible_agents = spec.agent_names
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: _observation_space(spec.observations, spec.actions)
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: _action_space(spec.actions) for agent in self.possible_agents}
        self._slots = {agent: slot for slot, agent in enumerate(self.possible_agents)}
        dtype = np.float32 if spec.actions.continuous else np.int64
        self._actions = np.zeros((spec.agents, spec.actions.width), dtype)
        self._action_tensor = torch.from_numpy(self._actions)[None]
        self._seeds, _ = seeding.np_random()
        self._over = False
        self._viewer: Any = None
        if render_mode and not batch.prepare_to_record():
            raise InputError(f"{name} cannot draw itself.")
        self._view = batch.reset(0)
        self.state_space = spaces.Box(-np.inf, np.inf, self.state().shape, np.float32)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        if seed is None:
            self._view = self._batch.reset(int(self._seeds.integers(2**62)))
        else:
            self._view = self._batch.reset(seed)
            self._seeds, _ = seeding.np_random(int(seed))
        self._over = False
        self.agents = self._present(self._view)
        return self._observe(self.agents)

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise InputError("No episode is in progress; call reset first.")
        self._take(actions)
        step = self._batch.advance(self._action_tensor)
        self._over = bool(step.ended)
        self._view = step.final if self._over else step.view
        (reward,), (terminated,) = step.reward.tolist(), step.terminated.tolist()
        (truncated,), slots = step.truncated.tolist(), self._slots
        staying = [] if self._over else self._present(step.view)
        agents = self.agents + [agent for agent in staying if agent not in self.agents]
        self.agents = [
            agent for agent in staying if not (terminated[slots[agent]] or truncated[slots[agent]])
        ]
        observations, infos = self._observe(agents)
        if self._over:
            for info in infos.values():
                info["stats"] = dict(
                    zip(self._batch.spec.stats, step.stats[0].tolist(), strict=True)
                )
        if self.render_mode == "human":
            self.render()
        outcomes = (
            {agent: values[slots[agent]] for agent in agents}
            for values in (reward, terminated, truncated)
        )
        return observations, *outcomes, infos

    def _take(self, actions: Mapping[str, Any]) -> None:
        """Check each agent's action and copy it in. Plain Python is faster than torch here."""
        space = self._batch.spec.actions
        for agent in actions.keys() - self._slots.keys():
            raise unknown("agent", str(agent), self._slots)
        for agent in self.agents:
            if agent not in actions:
                raise InputError(f"No action was given for {agent}.")
            if not _is_valid(actions[agent], space):
                raise InputError(
                    f"The action of {agent} must be in {self.action_spaces[agent]}, "
                    f"got {actions[agent]!r}."
                )
            self._actions[self._slots[agent]] = actions[agent]

    def _present(self, view: View) -> list[str]:
        (present,) = view.present.tolist()
        return [agent for agent, slot in self._slots.items() if present[slot]]

    def _observe(
        self, agents: list[str]
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        view, slots = self._view, self._slots
        tensors = dict(view.observations)
        if view.action_mask is not None:
            tensors["action_mask"] = view.action_mask
        # Copies, because the batch reuses its tensors.
        arrays = {
            name: tensor.numpy()[0].astype(np.int8)
            if tensor.dtype == torch.bool
            else tensor.numpy()[0].copy()
            for name, tensor in tensors.items()
        }
        (active,) = view.active.tolist()
        return (
            {
                agent: {name: rows[slots[agent]] for name, rows in arrays.items()}
                for agent in agents
            },
            {agent: {"active": active[slots[agent]]} for agent in agents},
        )

    def state(self) -> np.ndarray:
        """Return the critic's view, or without one every observation, as one flat vector."""
        tensors = self._view.state or self._view.observations
        return np.concatenate([tensor.numpy().ravel() for tensor in tensors.values()], dtype="f4")

    def render(self) -> np.ndarray | None:
        if self.render_mode is None:
            raise InputError('Give render_mode="human" or "rgb_array" to render.')
        from hideseek.render.live import LiveView

        scene = self._batch.scene(final=self._over)
        if self._viewer is None:
            setting = self._batch.setting(self.metadata["name"])
            self._viewer = LiveView(setting, in_window=self.render_mode == "human")
        return self._viewer.show(scene)

    def close(self) -> None:
        self._batch.close()
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None
