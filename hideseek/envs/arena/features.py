"""Writing what each agent perceives, and the critic's view of everything.

Values are in metres and seconds, along the world's axes. docs/environments.md lists them.
"""

import math

from hideseek.envs.physics.bodies import Array, Body, World, gap_to, length, to_local, to_world
from hideseek.envs.physics.rays import scan
from hideseek.envs.physics.rules import ONE, ZERO, f32, rule
from hideseek.replay import AGENT, BOX, EMPTY, NOBODY, RAMP

MOTION = ("x", "y", "z", "cos", "sin", "vx", "vy", "vz", "spin")
CLOCK = ("clock", "prep_progress", "preparing")
_ROLE = ("team", "active", "holds_box", "holds_ramp")
SELF = (*MOTION, *_ROLE, *CLOCK)

_SEEN = (*MOTION, "offset_x", "offset_y", "ahead", "left", "closeness")
_SEEN_OBJECT = (*_SEEN, "length", "width", "locked_by_me", "locked_by_team", "locked", "held_by_me")
OBSERVED = {
    "agents": (*_SEEN, "team", "teammate"),
    "boxes": _SEEN_OBJECT,
    "ramps": _SEEN_OBJECT,
    "markers": (*_SEEN, "size", "value"),
}
OBSERVED_WIDTH = len(_SEEN_OBJECT)


def _offset_to(landmark: str) -> list[str]:
    return [f"{landmark}_{part}" for part in ("offset_x", "offset_y", "closeness")]


_TOKEN = (*MOTION, *_offset_to("wall"), *_offset_to("door"), *_offset_to("object"))
_OBJECT_TOKEN = (
    *_TOKEN,
    "length",
    "width",
    "lockable",
    "locked_by_first_team",
    "locked_by_other_team",
)
TOKENS = {
    "agents": (*_TOKEN, *_ROLE, "sees_opponent", "seen_by_opponent", *_offset_to("spawn")),
    "boxes": _OBJECT_TOKEN,
    "ramps": _OBJECT_TOKEN,
    "markers": (*_TOKEN, "size", "value"),
    "doors": _TOKEN,
}
TOKEN_WIDTH = len(TOKENS["agents"])

# Where each group of features starts.
_AFTER_MOTION, _AFTER_ROLE = len(MOTION), len(MOTION) + len(_ROLE)
_AFTER_SEEN, _AFTER_TOKEN = len(_SEEN), len(_TOKEN)


@rule
def observe(
    world: World, source: int, own: Array, lidar: Array, entities: Array, visible: Array
) -> None:
    """Write one agent's observation. What it does not see is all zeros.

    Args:
        entities: [row, OBSERVED_WIDTH] the other agents, then boxes, ramps and markers.
        visible: [row] bool.
    """
    info, eye = world.info, world.bodies[source]
    _write_motion(eye, own)
    _write_role(world, eye, own, _AFTER_MOTION)
    write_clock(world, own, _AFTER_ROLE)
    scan(world, source, lidar)
    for row in range(len(visible)):
        target = row + 1 if row >= source else row
        if target >= info.first_wall:
            target += info.first_marker - info.first_wall
        out = entities[row]
        visible[row] = world.sees[source, target]
        for feature in range(OBSERVED_WIDTH):
            out[feature] = ZERO
        if world.sees[source, target]:
            _write_seen(world, source, target, out)


@rule
def _write_seen(world: World, source: int, target: int, out: Array) -> None:
    eye, body = world.bodies[source], world.bodies[target]
    _write_motion(body, out)
    x, y, closeness = _compress(body.x - eye.x, body.y - eye.y)
    at = _AFTER_MOTION
    out[at], out[at + 1] = x, y
    out[at + 2], out[at + 3] = to_local(eye, x, y)
    out[at + 4] = closeness
    at = _AFTER_SEEN
    if body.kind == AGENT:
        out[at], out[at + 1] = body.team, body.team == eye.team
    elif _write_shape(body, out, at):
        locked = body.lock_team != NOBODY
        out[at + 2] = locked and body.lock_agent == source
        out[at + 3] = body.lock_team == eye.team
        out[at + 4], out[at + 5] = locked, eye.held == target


@rule
def describe(world: World, tokens: Array, exists: Array) -> None:
    """Write the critic's [row, TOKEN_WIDTH] tokens: every body but the walls, in slot order."""
    info = world.info
    for row in range(len(exists)):
        index = row if row < info.first_wall else row + info.first_marker - info.first_wall
        body, out = world.bodies[index], tokens[row]
        exists[row] = body.kind != EMPTY
        for feature in range(TOKEN_WIDTH):
            out[feature] = ZERO
        if body.kind == EMPTY:
            continue
        _write_motion(body, out)
        at = _AFTER_MOTION
        _write_nearest(world, index, info.first_wall, info.first_wall + info.walls, True, out, at)
        doors_stop = info.first_door + info.doors
        _write_nearest(world, index, info.first_door, doors_stop, False, out, at + 3)
        _write_nearest(world, index, info.first_box, info.first_wall, False, out, at + 6)
        at = _AFTER_TOKEN
        if body.kind == AGENT:
            _write_role(world, body, out, at)
            to_spawn = _compress(body.spawn_x - body.x, body.spawn_y - body.y)
            out[at + 6], out[at + 7], out[at + 8] = to_spawn
            for other in range(info.first_box):
                if world.bodies[other].team != body.team:
                    out[at + 4] = max(out[at + 4], f32(world.sees[index, other]))
                    out[at + 5] = max(out[at + 5], f32(world.sees[other, index]))
        elif _write_shape(body, out, at):
            out[at + 2] = body.lockable
            out[at + 3], out[at + 4] = body.lock_team == 0, body.lock_team > 0


@rule
def write_clock(world: World, out: Array, at: int) -> None:
    info = world.info
    preparing = info.step < info.prep_steps
    out[at] = f32(info.step) / f32(info.steps)
    out[at + 1] = f32(info.step) / f32(info.prep_steps) if preparing else ONE
    out[at + 2] = preparing


@rule
def _write_motion(body: Body, out: Array) -> None:
    out[0], out[1], out[2], out[3], out[4] = body.x, body.y, body.z, body.cos, body.sin
    out[5], out[6], out[7], out[8] = body.vx, body.vy, body.vz, body.spin


@rule
def _write_role(world: World, agent: Body, out: Array, at: int) -> None:
    held = EMPTY if agent.held == NOBODY else world.bodies[agent.held].kind
    out[at], out[at + 1] = agent.team, agent.active
    out[at + 2], out[at + 3] = held == BOX, held == RAMP


@rule
def _write_shape(body: Body, out: Array, at: int) -> bool:
    """Write an object's length and width, or a marker's size and value; say if it is an object."""
    is_object = (body.kind == BOX) | (body.kind == RAMP)
    out[at] = body.half_x + body.half_x
    out[at + 1] = body.half_y + body.half_y if is_object else body.value
    return is_object


@rule
def _write_nearest(
    world: World, source: int, start: int, stop: int, to_surface: bool, out: Array, at: int
) -> None:
    """Write the offset to the nearest other body in some slots: to its surface or its centre."""
    body = world.bodies[source]
    least, best_x, best_y = f32(1e9), ZERO, ZERO
    for index in range(start, stop):
        other = world.bodies[index]
        x, y = other.x - body.x, other.y - body.y
        if to_surface:
            along, across = gap_to(other, body.x, body.y)
            x, y = to_world(other, -along, -across)
        distance = x * x + y * y
        if (distance < least) & (index != source) & (other.kind != EMPTY):
            least, best_x, best_y = distance, x, y
    if least < f32(1e9):
        out[at], out[at + 1], out[at + 2] = _compress(best_x, best_y)


@rule
def _compress(x: float, y: float) -> tuple[float, float, float]:
    """Shorten an offset to the square root of its length, and give a closeness from 0 to 1.

    Both spend their range on the first metre, where handling objects needs precision.
    """
    distance = length(x, y)
    scale = ONE / math.sqrt(distance + f32(0.01))
    return x * scale, y * scale, ONE / (ONE + f32(4) * distance * distance)
