"""Physical scenarios: everything that one needs to import. See docs/scenarios.md."""

from hideseek.envs.arena.chance import integer, uniform
from hideseek.envs.arena.layout import (
    CELL,
    CELLS,
    WHOLE_ARENA,
    add_agent,
    add_box,
    add_marker,
    add_outer_walls,
    add_ramp,
    add_wall,
    agents,
    boxes,
    markers,
    move_to,
    place,
    ramps,
)
from hideseek.envs.arena.scenario import Game, Scenario
from hideseek.envs.physics.bodies import Body, World, length
from hideseek.envs.physics.rules import rule
from hideseek.replay import AGENT, NOBODY

__all__ = [
    "AGENT",
    "CELL",
    "CELLS",
    "NOBODY",
    "WHOLE_ARENA",
    "Body",
    "Game",
    "Scenario",
    "World",
    "add_agent",
    "add_box",
    "add_marker",
    "add_outer_walls",
    "add_ramp",
    "add_wall",
    "agents",
    "boxes",
    "integer",
    "length",
    "markers",
    "move_to",
    "place",
    "ramps",
    "rule",
    "uniform",
]
