"""One way to play the three kinds of outside environment."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium
from pettingzoo import AECEnv, ParallelEnv

from hideseek.errors import InputError


class Moment(NamedTuple):
    observations: Mapping[Any, Any]
    """Of agents who act next, and of those who have just been cut off."""
    infos: Mapping[Any, Any]
    present: list[Any]
    active: list[Any]
    rewards: Mapping[Any, float] = {}
    terminated: Mapping[Any, bool] = {}
    truncated: Mapping[Any, bool] = {}


class ParallelDriver:
    takes_turns = False

    def __init__(self, env: Any) -> None:
        self.env = env
        if not hasattr(env, "possible_agents"):
            raise InputError("The environment needs `possible_agents`: every agent that may play.")
        self.agents = list(env.possible_agents)

    def spaces(self, agent: Any) -> tuple[Any, Any]:
        return self.env.observation_space(agent), self.env.action_space(agent)

    def reset(self, seed: int) -> Moment:
        observations, infos = self.env.reset(seed=seed)
        return Moment(observations, infos, list(self.env.agents), list(self.env.agents))

    def step(self, actions: dict[Any, Any]) -> Moment:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        left = [a for a in self.env.agents if not (terminated.get(a) or truncated.get(a))]
        return Moment(observations, infos, left, left, rewards, terminated, truncated)


class TurnDriver(ParallelDriver):
    """One step is one agent's turn. The others are present but not active, and observe nothing."""

    takes_turns = True

    def reset(self, seed: int) -> Moment:
        self.env.reset(seed=seed)
        return self._moment({}, {}, {}, {})

    def step(self, actions: dict[Any, Any]) -> Moment:
        env = self.env
        env.step(actions[env.agent_selection])
        rewards, terminated, truncated = (
            dict(env.rewards),
            dict(env.terminations),
            dict(env.truncations),
        )
        last_looks = {agent: env.observe(agent) for agent in env.agents if truncated[agent]}
        while env.agents and (terminated[env.agent_selection] or truncated[env.agent_selection]):
            env.step(None)  # PettingZoo's way to let a finished agent go.
        return self._moment(last_looks, rewards, terminated, truncated)

    def _moment(self, observations: Any, rewards: Any, terminated: Any, truncated: Any) -> Moment:
        env = self.env
        present = [a for a in env.agents if not (terminated.get(a) or truncated.get(a))]
        active = [env.agent_selection] if present else []
        observations |= {agent: env.observe(agent) for agent in active}
        return Moment(observations, env.infos, present, active, rewards, terminated, truncated)


class SingleDriver(ParallelDriver):
    def __init__(self, env: Any) -> None:
        self.env, self.agents = env, ["agent"]

    def spaces(self, agent: Any) -> tuple[Any, Any]:
        return self.env.observation_space, self.env.action_space

    def reset(self, seed: int) -> Moment:
        observation, info = self.env.reset(seed=seed)
        return Moment({"agent": observation}, {"agent": info}, self.agents, self.agents)

    def step(self, actions: dict[Any, Any]) -> Moment:
        observation, *outcome, info = self.env.step(actions["agent"])
        left = [] if outcome[1] or outcome[2] else self.agents
        by_agent = ({"agent": part} for part in outcome)
        return Moment({"agent": observation}, {"agent": info}, left, left, *by_agent)


def drive(env: Any) -> ParallelDriver:
    for kind, driver in (
        (ParallelEnv, ParallelDriver),
        (AECEnv, TurnDriver),
        (gymnasium.Env, SingleDriver),
    ):
        if isinstance(env, kind):
            return driver(env)
    raise InputError(
        "An environment's factory must return a Scenario, a BatchEnv, or a PettingZoo or "
        f"Gymnasium environment, not a {type(env).__name__}."
    )
