"""A PettingZoo game in plain pymunk, which knows nothing of hideseek.

hideseek check examples/pymunk_sumo.py:Sumo
hideseek train examples/pymunk_sumo.py:Sumo --out runs/sumo --minutes 2
hideseek watch runs/sumo
"""

import numpy as np
import pymunk
from gymnasium import spaces
from pettingzoo import ParallelEnv

RING, WRESTLER = 1.0, 0.15
"""Radii, m."""
PICTURE = 200


class Sumo(ParallelEnv):
    """Two discs push each other. The first to leave the ring loses."""

    def __init__(self, steps=100, render_mode=None):
        self.metadata = {"name": "sumo", "render_modes": ["rgb_array"], "render_fps": 20}
        self.possible_agents, self.steps, self.render_mode = ["east", "west"], steps, render_mode
        self._observed = spaces.Box(-np.inf, np.inf, (8,), np.float32)
        self._forces = {
            agent: spaces.Box(-3, 3, (2,), np.float32) for agent in self.possible_agents
        }

    def observation_space(self, agent):
        return self._observed

    def action_space(self, agent):
        return self._forces[agent]

    def reset(self, seed=None, options=None):
        random = np.random.default_rng(seed)
        self.agents, self._time, self._bodies = list(self.possible_agents), 0, {}
        self._space = pymunk.Space()
        self._space.damping, self._space.collision_slop = 0.3, 0.001
        for agent, side in zip(self.agents, (1, -1), strict=True):
            body = self._bodies[agent] = pymunk.Body(1, float("inf"))
            body.position = (side * random.uniform(0.2, 0.6), random.uniform(-0.4, 0.4))
            self._space.add(body, pymunk.Circle(body, WRESTLER))
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions):
        for _ in range(2):
            for agent, force in actions.items():
                self._bodies[agent].force = tuple(map(float, force))
            self._space.step(0.025)
        self._time += 1
        out = {agent: body.position.length > RING for agent, body in self._bodies.items()}
        east_wins = float(out["west"]) - float(out["east"])
        terminated = dict.fromkeys(self.agents, any(out.values()))
        truncated = dict.fromkeys(self.agents, self._time >= self.steps)
        infos = {agent: {} for agent in self.agents}
        if terminated["east"] or truncated["east"]:
            self.agents = []
        return (
            self._observe(),
            {"east": east_wins, "west": -east_wins},
            terminated,
            truncated,
            infos,
        )

    def _observe(self):
        east, west = ([*body.position, *body.velocity] for body in self._bodies.values())
        return {"east": np.float32(east + west), "west": np.float32(west + east)}

    def render(self):
        x, y = np.meshgrid(*[np.linspace(-1.2, 1.2, PICTURE)] * 2)
        picture = np.full((PICTURE, PICTURE, 3), 255, np.uint8)
        picture[np.hypot(x, y) < RING] = (235, 222, 190)
        for body, colour in zip(self._bodies.values(), ((0, 114, 178), (213, 94, 0)), strict=True):
            picture[np.hypot(x - body.position.x, y + body.position.y) < WRESTLER] = colour
        return picture
