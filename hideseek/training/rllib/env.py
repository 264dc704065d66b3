"""Registering our environments with RLlib."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from ray import tune
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from hideseek import plugins
from hideseek.envs import registry
from hideseek.envs.parallel import WorldEnv
from hideseek.training.rllib.rows import Rows


class RowEnv(WorldEnv):
    """One world whose observations are `Rows`: whole, or only the part that a policy may see."""

    def __init__(self, name: str, options: Mapping[str, Any], critic_view: bool) -> None:
        batch = registry.batch_env(name, 1, "cpu", **options)
        super().__init__(batch, name, None)
        self.spec, self._rows = batch.spec, Rows(batch.spec)
        self._runner = getattr(options, "worker_index", 0)
        self._width = self._rows.size if critic_view else self._rows.own_size
        space: Any = spaces.Box(-np.inf, np.inf, (self._width,), np.float32)
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        # RLlib seeds with the runner's number plus the world's, so runners would share layouts.
        return super().reset(None if seed is None else seed + (self._runner << 32), options)

    def _observe(self, agents: list[str]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        rows = self._rows.pack(self._view)[:, : self._width]
        observations = {agent: rows[self._slots[agent]] for agent in agents}
        return observations, {agent: {} for agent in agents}


class _RllibEnv(MultiAgentEnv):
    """RLlib's own PettingZoo wrapper knows only the agents that are there at the start."""

    def __init__(self, world: RowEnv) -> None:
        super().__init__()
        self._world = world
        self.possible_agents = self.agents = list(world.possible_agents)
        self.observation_spaces = dict(world.observation_spaces.items())
        self.action_spaces = dict(world.action_spaces.items())

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self._world.reset(seed, options)

    def step(self, action_dict: Any) -> Any:
        observations, rewards, terminated, truncated, infos = self._world.step(action_dict)
        over, cut_off = not self._world.agents, any(truncated.values())
        terminated["__all__"], truncated["__all__"] = over and not cut_off, over and cut_off
        return observations, rewards, terminated, truncated, infos

    def close(self) -> None:
        self._world.close()


def register_env(name: str, critic_view: bool = False) -> str:
    """Register any environment that hideseek can find, and return its name under RLlib.

    RLlib's `env_config` gives its options. Each agent observes one flat vector.

    Args:
        critic_view: append what `AgentModule` needs for its critic. Any other network would let
            its policy see the whole world.
    """
    name, factory = plugins.absolute(name), registry.find(name)
    # Runners are other processes, which know nothing of what `hideseek.register` did in this one.
    carried = None if plugins.is_reference(name) or name in registry.BUILT_IN else factory

    def create(options: Mapping[str, Any]) -> _RllibEnv:
        if carried:
            registry.register(name, carried)
        return _RllibEnv(RowEnv(name, options, critic_view))

    registered = f"hideseek/{name}{'/critic_view' if critic_view else ''}"
    tune.register_env(registered, create)
    return registered
