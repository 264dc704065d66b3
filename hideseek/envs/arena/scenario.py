"""The description of a physical game. The engine, perception and replays come with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hideseek.envs.arena.handling import LOCK_RULES
from hideseek.envs.physics.bodies import Array, World
from hideseek.envs.stages import Stage
from hideseek.errors import InputError, unknown
from hideseek.settings import require_range

Game = Any
"""One world's record of the scenario's `stats` and `variables`, with each as an attribute."""

MAX_AGENTS = 64
MAX_OF_A_KIND = 512


@dataclass(frozen=True, kw_only=True)
class Scenario:
    teams: Mapping[str, int]
    """The most agents in each team. Slots are numbered team by team."""
    steps: int
    """Actions in an episode, unless `score` ends it early by setting `world.info.done`."""
    lay_out: Callable[[World, Game], None]
    """Fills an empty world at the start of each episode."""
    score: Callable[[World, Game], None]
    """Runs after each step, with `world.info.step` counting it. It sets each agent's `reward`."""
    filter_actions: Callable[[World, Game, Array], None] | None = None
    """May change the [agent, 5] actions before they apply."""
    prep_steps: int = 0
    """Length of the preparation phase, as observed and drawn. The hooks give it its rules."""
    time_limit_truncates: bool = False
    """The step limit is a mere cut-off, not a rule of the game."""
    lock_rule: str = "team"

    # The most bodies of each kind that one world holds. A wall with a door takes two `walls`.
    boxes: int = 0
    ramps: int = 0
    walls: int = 0
    doors: int = 0
    markers: int = 0

    stats: Sequence[str] = ()
    """Float fields of `game` that start each episode at 0 and are reported when it ends."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of `game`, with their values at the start of each episode: numbers, or
    lists of them. Settings belong here too, since changing a value needs no new compiling."""
    stages: Sequence[Stage] = ()
    """Strategies that may emerge, in order. The trainer announces each and keeps a checkpoint."""

    def __post_init__(self) -> None:
        for team, count in self.teams.items():
            if count < 1:
                raise InputError(f"{team} must be at least 1, got {count}.")
        if not 1 <= sum(self.teams.values()) <= MAX_AGENTS:
            raise InputError(f"A world holds 1 to {MAX_AGENTS} agents, got {dict(self.teams)}.")
        require_range(self, 1, 1_000_000, "steps")
        require_range(self, 0, self.steps - 1, "prep_steps")
        require_range(self, 0, MAX_OF_A_KIND, "boxes", "ramps", "walls", "doors", "markers")
        if self.lock_rule not in LOCK_RULES:
            raise unknown("lock rule", self.lock_rule, LOCK_RULES)
        if not all(isinstance(stage, Stage) for stage in self.stages):
            raise InputError("stages must be a list of Stage(name, test).")
        names = [*self.stats, *self.variables]
        for name in names:
            # In plain Python a record's own attributes, such as `size`, would hide the field.
            if names.count(name) > 1 or not name.isidentifier() or hasattr(np.record, name):
                raise InputError(f"The stat or variable {name!r} is repeated or a reserved name.")

    def new_game(self) -> np.ndarray:
        """Return [1] the record that `game` starts from, with the stats first."""
        values = dict.fromkeys(self.stats, 0.0) | dict(self.variables) or {"unused": 0}
        arrays = {name: np.asarray(value) for name, value in values.items()}
        fields = [
            (name, "<f4" if array.dtype.kind == "f" else "<i4", array.shape)
            for name, array in arrays.items()
        ]
        return np.array([tuple(arrays.values())], np.dtype(fields, align=True))
