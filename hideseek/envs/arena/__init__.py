"""Physical scenarios: everything that one needs to import. See docs/plugins.md."""

from hideseek.envs.arena.chance import integer, uniform
from hideseek.envs.arena.handling import lock, unlock
from hideseek.envs.arena.layout import (
    CELL,
    CELLS,
    ROUGH,
    WHOLE_ARENA,
    add_agent,
    add_box,
    add_marker,
    add_outer_walls,
    add_pillar,
    add_ramp,
    add_wall,
    agents,
    boxes,
    markers,
    move_to,
    place,
    ramps,
    redraw,
)
from hideseek.envs.arena.scenario import Game, Scenario
from hideseek.envs.arena.sight import lose_sight_of
from hideseek.envs.physics.bodies import Body, World, length, to_world
from hideseek.envs.physics.rays import is_hidden_from
from hideseek.envs.physics.rules import rule
from hideseek.envs.stages import Evidence, Stage
from hideseek.replay import AGENT, EMPTY, NOBODY

__all__ = [
    "AGENT",
    "CELL",
    "CELLS",
    "EMPTY",
    "NOBODY",
    "ROUGH",
    "WHOLE_ARENA",
    "Body",
    "Evidence",
    "Game",
    "Scenario",
    "Stage",
    "World",
    "add_agent",
    "add_box",
    "add_marker",
    "add_outer_walls",
    "add_pillar",
    "add_ramp",
    "add_wall",
    "agents",
    "boxes",
    "integer",
    "is_hidden_from",
    "length",
    "lock",
    "lose_sight_of",
    "markers",
    "move_to",
    "place",
    "ramps",
    "redraw",
    "rule",
    "to_world",
    "uniform",
    "unlock",
]
