"""An empty floor on which tests place bodies by hand and drive them through the normal step."""

import math

import torch

import hideseek
from hideseek.envs import arena
from hideseek.envs.arena.env import ArenaEnv
from hideseek.envs.arena.handling import lock

IDLE = (5, 5, 5, 0, 0)


def nothing(world, game):
    pass


def act(x=0, y=0, turn=0, grab=False, lock=False):
    """Return an action from levels of -5 to 5."""
    return (x + 5, y + 5, turn + 5, int(grab), int(lock))


class Stage:
    """Agent slots 0 to 2 are the first team, and 3 to 5 the second."""

    def __init__(self, physics="batched", **changes):
        sizes = {"boxes": 5, "ramps": 2, "walls": 10, "doors": 2, "markers": 2}
        scenario = arena.Scenario(
            teams={"hiders": 3, "seekers": 3},
            steps=10_000,
            **{"lay_out": nothing, "score": nothing, **sizes, **changes},
        )
        self.env = ArenaEnv(scenario, 1, torch.device("cpu"), physics)
        self.env.reset(0)
        self.world = self.env.world(0)

    @classmethod
    def of_game(cls, name, physics="batched", seed=0, **options):
        """Take over one world of a real game."""
        stage = cls.__new__(cls)
        stage.env = hideseek.batch_env(name, physics=physics, **options)
        stage.env.reset(seed)
        stage.world = stage.env.world(0)
        return stage

    def _put(self, index, x, y, degrees):
        body = self.world.bodies[index]
        arena.move_to(body, x, y)
        body.cos, body.sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return body

    def agent(self, x, y, degrees=0, slot=0, z=0):
        body = self._put(
            arena.add_agent(self.world, slot, int(2 * slot >= self.env.spec.agents > 1)),
            x,
            y,
            degrees,
        )
        body.z = z
        return body

    def thing(self, kind, x, y, degrees=0, locked_by=None):
        if kind == "ramp":
            index = arena.add_ramp(self.world)
        else:
            index = arena.add_box(self.world, *{"cube": (0.5, 0.5), "long": (1.65, 0.15)}[kind])
        body = self._put(index, x, y, degrees)
        if locked_by is not None:
            lock(self.world, index, locked_by)
        return body

    def wall(self, door=arena.NOBODY, **options):
        """Add a wall along x = 3.1. A door at cell 14 is open from y = 2.65 to 3.35."""
        arena.add_wall(self.world, False, 15, 0, 29, door, **options)

    def index(self, body):
        return next(i for i, other in enumerate(self.world.bodies) if other == body)

    def sees(self, agent, body):
        self.env.refresh()
        return bool(self.world.sees[self.index(agent), self.index(body)])

    def step(self, action=IDLE, times=1, others=None):
        """Step with `action` for slot 0, and `others` as a map from slot to action."""
        self.env.refresh()
        actions = [
            [({0: action} | (others or {})).get(slot, IDLE) for slot in range(self.env.spec.agents)]
        ]
        for _ in range(times):
            step = self.env.step(actions)
        return step

    def stats(self, step):
        assert step.ended.all()
        return dict(zip(self.env.spec.stats, step.stats[0].tolist(), strict=True))

    def moves(self, body, action, steps):
        """Return how far `body` goes in each of some steps, m."""
        distances = []
        for _ in range(steps):
            x, y = float(body.x), float(body.y)
            self.step(action)
            distances.append(math.hypot(body.x - x, body.y - y))
        return distances
