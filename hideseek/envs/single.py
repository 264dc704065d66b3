"""One world of a single-agent environment, as a Gymnasium `Env`."""

from typing import Any

import gymnasium

from hideseek.envs.parallel import Observation, WorldEnv
from hideseek.errors import InputError


class SingleAgentEnv(gymnasium.Env):
    def __init__(self, world: WorldEnv) -> None:
        if len(world.possible_agents) != 1:
            raise InputError(f"{world.metadata['name']} has several agents; use parallel_env.")
        self._world, (self._agent,) = world, world.possible_agents
        self.metadata, self.render_mode = world.metadata, world.render_mode
        self.observation_space = world.observation_space(self._agent)
        self.action_space = world.action_space(self._agent)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**62))
        observations, infos = self._world.reset(seed)
        return observations[self._agent], infos[self._agent]

    def step(self, action: Any) -> Any:
        return tuple(part[self._agent] for part in self._world.step({self._agent: action}))

    def render(self) -> Any:
        return self._world.render()

    def close(self) -> None:
        self._world.close()
