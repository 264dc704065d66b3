"""Outside environments with awkward spaces and habits. They know nothing of hideseek."""

import os

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

SCOUT_SEES = spaces.Dict(
    picture=spaces.Box(0, 255, (3, 12, 10), np.uint8),
    pair=spaces.Tuple([spaces.Discrete(3, start=5), spaces.MultiBinary(2)]),
    dials=spaces.MultiDiscrete([2, 3]),
)
SCOUT_DOES = spaces.Dict(
    aim=spaces.Box(np.float32([2, -np.inf, 0]), np.float32([4, np.inf, np.inf])),
    moves=spaces.Tuple([spaces.Discrete(4, start=-1), spaces.MultiDiscrete([2, 6], start=[1, 1])]),
    switches=spaces.MultiBinary(2),
)


class Party(ParallelEnv):
    """scout_0 plays throughout. guard_0 dies at step 2. guard_1 joins at 1 and is cut off at 3."""

    def __init__(self):
        self.metadata, self.possible_agents = {}, ["guard_0", "scout_0", "guard_1"]
        self.state_space = spaces.Box(0, 9, (1,))

    def observation_space(self, agent):
        return SCOUT_SEES if agent == "scout_0" else spaces.Box(0, 9, (1,))

    def action_space(self, agent):
        return SCOUT_DOES if agent == "scout_0" else spaces.Discrete(3)

    def state(self):
        return np.float32([self.time])

    def _show(self, agents):
        scout = {
            "picture": np.arange(360, dtype=np.uint8).reshape(3, 12, 10),
            "pair": (6, np.int8([0, 1])),
            "dials": np.array([1, self.time % 3]),
        }
        mask = {"action_mask": np.int8([1, 0, self.time % 2])}
        return (
            {agent: scout if agent == "scout_0" else self.state() for agent in agents},
            {agent: {} if agent == "scout_0" else mask for agent in agents},
        )

    def reset(self, seed=None, options=None):
        self.time, self.agents = 0, ["guard_0", "scout_0"]
        return self._show(self.agents)

    def step(self, actions):
        assert set(actions) == set(self.agents)
        for agent, action in actions.items():
            assert self.action_space(agent).contains(action), action
            assert agent == "scout_0" or action in (0, 2 * (self.time % 2))
        self.time += 1
        agents = self.agents + ["guard_1"] * (self.time == 1)
        terminated = {a: (a, self.time) in (("guard_0", 2), ("scout_0", 4)) for a in agents}
        truncated = {a: (a, self.time) == ("guard_1", 3) for a in agents}
        self.agents = [a for a in agents if not (terminated[a] or truncated[a])]
        observations, infos = self._show(agents)
        return observations, dict.fromkeys(agents, 1.0), terminated, truncated, infos


class Flawed(gymnasium.Env):
    observation_space, action_space = spaces.Box(-np.inf, np.inf, (2,)), spaces.Discrete(2)

    def __init__(self, flaw="none"):
        self.flaw = flaw

    def _observe(self):
        random = np.random.default_rng() if self.flaw == "unseeded" else self.np_random
        values = random.random(1 if self.flaw == "shape" else 2)
        return values if self.flaw == "dtype" else values.astype(np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self._observe(), {}

    def step(self, action):
        self.time += 1
        if self.flaw == "chatty":
            print("stepping")
        if self.flaw == "raises" and self.time == 9:
            return {}["gravity"]
        if self.flaw == "exits" and self.time == 9 and os.getsid(0) == os.getpid():
            os._exit(3)
        reward = np.nan if self.flaw == "nan" and self.time == 3 else float(action)
        return self._observe(), reward, False, self.time == 10 and self.flaw != "endless", {}
