"""Some copies of an outside environment, stepped one after another. This needs no torch."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hideseek import plugins
from hideseek.envs.foreign.drivers import Moment, drive
from hideseek.envs.foreign.layout import Arrays, Layout

MAX_FRAME_SIDE = 400
MAX_HISTORY = 10_000
"""An episode longer than this starts again on resuming, instead of being played back."""


@dataclass(frozen=True)
class Recipe:
    """How to make one copy, in this process or another."""

    name: str
    factory: Callable[..., Any] | None
    """None if `name` is a reference that each process loads for itself."""
    options: Mapping[str, Any]

    def make(self, drawn: bool = False) -> Any:
        factory, options = self.factory or plugins.load(self.name), dict(self.options)
        parameters = inspect.signature(factory).parameters.values()
        if drawn and any(p.name == "render_mode" or p.kind is p.VAR_KEYWORD for p in parameters):
            options["render_mode"] = "rgb_array"
        env = factory(**options)
        if drawn and getattr(env, "render_mode", None) != "rgb_array":
            env.unwrapped.render_mode = "rgb_array"
        return env


class Shard:
    def __init__(self, recipe: Recipe, worlds: int, drawn: bool = False) -> None:
        self._blame = lambda: plugins.blaming(recipe.name)
        with self._blame():
            self.drivers = [drive(recipe.make(drawn)) for _ in range(worlds)]
            self.layout = Layout(self.drivers[0])
        spec, self.drawn = self.layout.spec, drawn
        self._teams = list(spec.team_slots.values())
        self.view, self._final = self.layout.new_view(worlds), self.layout.new_view(worlds)
        self.last_frame: np.ndarray | None = None
        """How world 0 looked as its last episode ended."""
        self._moments: list[Moment] = [Moment({}, {}, [], [])] * worlds
        # An outside environment's state cannot be saved without pickle, so each world keeps its
        # seed and its episode's actions, from which the state can be played back.
        self._streams = np.zeros((worlds, 2), np.int64)
        self._history: list[list[np.ndarray]] = [[] for _ in range(worlds)]
        self._steps = [0] * worlds
        self._unflagged: Any = None
        self._earned = np.zeros((worlds, spec.agents))
        self._outcome = {
            "reward": np.zeros((worlds, spec.agents), np.float32),
            "terminated": np.zeros((worlds, spec.agents), bool),
            "truncated": np.zeros((worlds, spec.agents), bool),
            "ended": np.zeros(worlds, bool),
            "stats": np.zeros((worlds, len(spec.stats)), np.float32),
        }

    def restore(self, streams: np.ndarray, histories: list[np.ndarray]) -> Arrays:
        """Start each world at its [seed, episode], and play its [step, agent, width] actions."""
        self._streams[:] = streams
        with self._blame():
            for world, history in enumerate(histories):
                self._start(world)
                for rows in history:
                    moment = self._moments[world]
                    if not self._is_legal(world, rows) or not moment.present:
                        self._start(world)  # It does not repeat, so its episode starts again.
                        break
                    self._step(world, rows)
        return self.view

    def _is_legal(self, world: int, rows: np.ndarray) -> bool:
        choices = self.layout.spec.actions.choices
        options = np.cumsum([0, *choices])[:-1] + rows[:, : len(choices)].astype(int)
        legal = np.take_along_axis(self.view["legal"][world], options, 1)
        return bool(legal[self.view["active"][world]].all())

    def save(self) -> tuple[np.ndarray, list[list[np.ndarray]]]:
        return self._streams, [rows if len(rows) < MAX_HISTORY else [] for rows in self._history]

    def step(self, actions: np.ndarray) -> tuple[Arrays, Arrays, Arrays]:
        """Return the view, the outcome, and the final view if anything finished."""
        for array in self._outcome.values():
            array.fill(0)
        with self._blame():
            for world, rows in enumerate(actions):
                self._step(world, rows)
        finished = self._outcome["ended"].any() or self._outcome["truncated"].any()
        return self.view, self._outcome, self._final if finished else {}

    def _start(self, world: int) -> None:
        # Some environments take only 31-bit seeds.
        seed = int(np.random.SeedSequence(self._streams[world].tolist()).generate_state(1)[0] >> 1)
        self._history[world], self._steps[world], self._earned[world] = [], 0, 0
        self._show(world, self.drivers[world].reset(seed))

    def _show(self, world: int, moment: Moment) -> None:
        self._moments[world] = moment
        self.layout.write(self.drivers[world].env, moment, moment.present, self.view, world)

    def _step(self, world: int, rows: np.ndarray) -> None:
        layout, outcome, before = self.layout, self._outcome, self._moments[world]
        moment = self.drivers[world].step(layout.read(before.active, rows))
        self._steps[world] += 1
        if len(self._history[world]) < MAX_HISTORY:
            self._history[world].append(rows.copy())
        cut_off = False
        for agent in before.present:
            at = (world, layout.slots[agent])
            outcome["reward"][at] = reward = moment.rewards.get(agent, 0)
            self._earned[at] += reward
            if agent not in moment.present:
                truncated = bool(moment.truncated.get(agent)) and not moment.terminated.get(agent)
                outcome["truncated" if truncated else "terminated"][at] = True
                cut_off |= truncated
                if not truncated and not moment.terminated.get(agent):
                    self._unflagged = agent
        if cut_off or not moment.present:
            shown = [*before.present, *moment.present]
            layout.write(self.drivers[world].env, moment, shown, self._final, world)
        if moment.present:
            return self._show(world, moment)
        outcome["ended"][world] = True
        returns = [self._earned[world, team].mean() for team in self._teams]
        wins = [value > sorted(returns)[-2] for value in returns] if len(returns) > 1 else []
        outcome["stats"][world] = [self._steps[world], *wins]
        if self.drawn and world == 0:
            self.last_frame = self.frame()
        self._streams[world, 1] += 1
        self._start(world)

    def fault(self) -> str | None:
        """Describe a slip that stepping puts up with, but that would mislead training."""
        if self._unflagged is not None:
            return (
                f"{self._unflagged} left `agents` with neither flag set. Set terminated for a true "
                "ending, or truncated for a time limit."
            )
        for driver, moment in zip(self.drivers, self._moments, strict=True):
            for agent in moment.active:
                space, seen = driver.spaces(agent)[0], moment.observations[agent]
                if not space.contains(seen):
                    return (
                        f"{agent} observed {' '.join(repr(seen).split())[:200]}, which is not in "
                        f"{space}. Convert it to the space's dtype, or widen the space."
                    )
        return None

    def frame(self) -> np.ndarray:
        """Return world 0's own picture, thinned to at most MAX_FRAME_SIDE pixels a side."""
        with self._blame():
            pixels = np.asarray(self.drivers[0].env.render(), np.uint8)
            stride = -(-max(pixels.shape[:2]) // MAX_FRAME_SIDE)
            return pixels[::stride, ::stride, :3].copy()

    def close(self) -> None:
        for driver in self.drivers:
            driver.env.close()
