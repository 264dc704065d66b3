"""Building a world: adding bodies, and finding them free places on a grid."""

import math

import numpy as np

from hideseek.envs.arena.chance import integer, uniform
from hideseek.envs.physics.bodies import (
    AGENT_RADIUS,
    BODY,
    FLOOR_FRICTION,
    Body,
    World,
    length,
    set_free,
)
from hideseek.envs.physics.forces import AGENT_INVERSE_INERTIA, AGENT_INVERSE_MASS
from hideseek.envs.physics.rules import HALF, ONE, ZERO, f32, rule
from hideseek.replay import AGENT, BOX, DOOR, EMPTY, MARKER, NOBODY, PILLAR, RAMP, WALL

CELLS = 30
CELL = f32(0.2)
WHOLE_ARENA = (1, 1, CELLS - 1, CELLS - 1)
"""A region is its lowest x and y cells, then those at which it stops."""
TRIES = 10

SLIPPERY, ROUGH = f32(0.01), f32(1)
WALL_HALF_THICKNESS = f32(0.05)
INNER_WALL_HEIGHT, OUTER_WALL_HEIGHT = f32(0.5), f32(4)
DOOR_CELLS = 2

# `info.fault` holds the kind of body concerned, plus one of these.
NO_ROOM, NO_SLOT = 0, 16

BLANK = np.zeros(1, BODY)
for _name in ("held", "support", "lock_team", "lock_agent"):
    BLANK[_name] = NOBODY
_UNPLACED = f32(-1000)


@rule
def agents(world: World) -> range:
    """Return the index of every agent slot. In one that is not in use, `kind` is not AGENT."""
    return range(world.info.first_box)


@rule
def boxes(world: World) -> range:
    """Return the indices of this world's boxes in `world.bodies`."""
    return range(world.info.first_box, world.info.first_box + world.info.boxes)


@rule
def ramps(world: World) -> range:
    return range(world.info.first_ramp, world.info.first_ramp + world.info.ramps)


@rule
def markers(world: World) -> range:
    return range(world.info.first_marker, world.info.first_marker + world.info.markers)


@rule
def clear(world: World) -> None:
    info = world.info
    info.boxes = info.ramps = info.walls = info.markers = info.doors = 0
    info.step = info.done = info.fault = 0
    for index in range(len(world.bodies)):
        world.bodies[index] = BLANK[0]


@rule
def add_agent(world: World, slot: int, team: int) -> int:
    """Put an agent in a slot, facing -y. Like every `add_`, return the index of the new body."""
    if not _fill(world, slot, world.info.first_box, AGENT, 0.3, 0.3, 0.3):
        return NOBODY
    agent = world.bodies[slot]
    agent.team, agent.active = team, True
    agent.extent_x = agent.extent_y = AGENT_RADIUS
    agent.friction, agent.traction = SLIPPERY, FLOOR_FRICTION
    agent.inverse_mass, agent.inverse_inertia = AGENT_INVERSE_MASS, AGENT_INVERSE_INERTIA
    return slot


@rule
def add_box(world: World, long: float = 0.5, wide: float = 0.5, along_x: bool = True) -> int:
    """Add a lockable box, 0.5 m high, with its long side along x or y."""
    index = world.info.first_box + world.info.boxes
    if not _fill(world, index, world.info.first_ramp, BOX, long, wide, 0.5):
        return NOBODY
    world.info.boxes += 1
    box = world.bodies[index]
    box.friction, box.lockable = FLOOR_FRICTION, True
    if along_x:
        box.cos, box.sin = ONE, ZERO
    set_free(box)
    return index


@rule
def add_ramp(world: World, lockable: bool = True) -> int:
    """Add a 45° wedge of side 0.5 m that rises toward -y."""
    index = world.info.first_ramp + world.info.ramps
    if not _fill(world, index, world.info.first_wall, RAMP, 0.5, 0.5, 0.5):
        return NOBODY
    world.info.ramps += 1
    ramp = world.bodies[index]
    ramp.friction, ramp.lockable = SLIPPERY, lockable
    set_free(ramp)
    return index


@rule
def add_marker(world: World, size: float, value: float = 0.0, always_seen: bool = False) -> int:
    """Add something that agents observe but pass through, such as food or a target."""
    index = world.info.first_marker + world.info.markers
    if not _fill(world, index, world.info.first_door, MARKER, size, size, size):
        return NOBODY
    world.info.markers += 1
    world.bodies[index].value, world.bodies[index].always_seen = value, always_seen
    return index


@rule
def add_wall(
    world: World,
    along_x: bool,
    line: int,
    start: int,
    stop: int,
    door: int = NOBODY,
    friction: float = SLIPPERY,
    height: float = INNER_WALL_HEIGHT,
) -> None:
    """Add a wall that joins the centres of two cells, in two pieces if it has a door.

    Args:
        line: the row (if `along_x`) or column of cells that it runs in.
        start, stop: its first and last cell along that line.
        door: the first of the two cells to leave open, which makes a gap of 0.7 m.
    """
    low, high = _centre(start) - WALL_HALF_THICKNESS, _centre(stop) + WALL_HALF_THICKNESS
    gap_low = gap_high = high
    if door != NOBODY:
        gap_low = _centre(door - 1) - WALL_HALF_THICKNESS
        gap_high = _centre(door + DOOR_CELLS) + WALL_HALF_THICKNESS
        index = world.info.first_door + world.info.doors
        if _fill_line(world, index, len(world.bodies), DOOR, along_x, line, gap_low, gap_high):
            world.info.doors += 1
    for begin, end in ((low, gap_low), (gap_high, high)):
        index = world.info.first_wall + world.info.walls
        if end - begin > WALL_HALF_THICKNESS and _fill_line(
            world, index, world.info.first_marker, WALL, along_x, line, begin, end
        ):
            world.info.walls += 1
            world.bodies[index].friction, world.bodies[index].height = friction, height


@rule
def add_pillar(world: World, diameter: float) -> int:
    """Add a fixed, rough cylinder as high as an inner wall. It takes a wall slot."""
    index = world.info.first_wall + world.info.walls
    if not _fill(world, index, world.info.first_marker, PILLAR, diameter, diameter, 0.5):
        return NOBODY
    world.info.walls += 1
    world.bodies[index].friction = ROUGH
    return index


@rule
def redraw(world: World) -> None:
    """Ask for the world to be laid out again, because its walls did not work out."""
    world.info.fault = NO_ROOM + WALL


@rule
def add_outer_walls(world: World, friction: float = SLIPPERY) -> None:
    """Enclose the arena. This takes four wall slots."""
    for side in range(4):
        line = (CELLS - 1) * (side % 2)
        add_wall(world, side < 2, line, 0, CELLS - 1, NOBODY, friction, OUTER_WALL_HEIGHT)


@rule
def move_to(body: Body, x: float, y: float) -> None:
    """Set a body down at (x, y), which counts as where it spawned."""
    body.x = body.last_x = body.spawn_x = x
    body.y = body.last_y = body.spawn_y = y


@rule
def place(world: World, index: int, regions: tuple[tuple[int, int, int, int], ...]) -> None:
    """Move a body to a free block of cells in one of the `regions`, each equally likely.

    After ten failed tries, the whole world is laid out again.
    """
    if index == NOBODY or world.info.fault:
        return
    body = world.bodies[index]
    half_x, half_y = _footprint(body)
    wide, deep = _cell_after(half_x + half_x), _cell_after(half_y + half_y)
    for _ in range(TRIES):
        low_x, low_y, stop_x, stop_y = regions[integer(world, 0, len(regions))]
        if stop_x - wide <= low_x or stop_y - deep <= low_y:
            continue
        x, y = integer(world, low_x, stop_x - wide), integer(world, low_y, stop_y - deep)
        if _is_free(world, index, x, y, x + wide, y + deep):
            move_to(
                body,
                uniform(world, f32(x) * CELL + half_x, f32(x + wide) * CELL - half_x),
                uniform(world, f32(y) * CELL + half_y, f32(y + deep) * CELL - half_y),
            )
            return
    world.info.fault = NO_ROOM + body.kind


@rule
def _is_free(world: World, index: int, low_x: int, low_y: int, stop_x: int, stop_y: int) -> bool:
    margin = f32(1e-4)  # Bodies in neighbouring cells may touch.
    for other in range(world.info.first_door):
        body = world.bodies[other]
        half_x, half_y = _footprint(body)
        if (
            other != index
            and body.kind != EMPTY
            and f32(low_x) * CELL + margin < body.x + half_x
            and body.x - half_x < f32(stop_x) * CELL - margin
            and f32(low_y) * CELL + margin < body.y + half_y
            and body.y - half_y < f32(stop_y) * CELL - margin
        ):
            return False
    return True


@rule
def _footprint(body: Body) -> tuple[float, float]:
    """Return the half sides of the smallest world-aligned box round a body."""
    cos, sin = abs(body.cos), abs(body.sin)
    return body.half_x * cos + body.half_y * sin, body.half_x * sin + body.half_y * cos


@rule
def _cell_after(distance: float) -> int:
    return int(math.ceil(distance / CELL - f32(1e-4)))  # noqa: RUF046  CUDA's ceil gives a float.


@rule
def _centre(cell: int) -> float:
    return (f32(cell) + HALF) * CELL


@rule
def _fill(
    world: World, index: int, stop: int, kind: int, long: float, wide: float, height: float
) -> bool:
    """Give slot `index` a shape, unless the slots of its kind `stop` before it."""
    if not 0 <= index < stop:
        world.info.fault = NO_SLOT + kind
        return False
    body = world.bodies[index]
    body.kind, body.cos, body.sin = kind, ZERO, -ONE
    body.half_x, body.half_y, body.height = HALF * f32(long), HALF * f32(wide), height
    body.extent_x = body.extent_y = length(body.half_x, body.half_y)
    move_to(body, _UNPLACED, _UNPLACED)
    return True


@rule
def _fill_line(
    world: World,
    index: int,
    stop: int,
    kind: int,
    along_x: bool,
    line: int,
    begin: float,
    end: float,
) -> bool:
    if not _fill(world, index, stop, kind, end - begin, 0.1, INNER_WALL_HEIGHT):
        return False
    body = world.bodies[index]
    middle = HALF * (begin + end)
    if along_x:
        body.cos, body.sin = ONE, ZERO
        move_to(body, middle, _centre(line))
    else:
        move_to(body, _centre(line), middle)
    body.extent_x, body.extent_y = _footprint(body)
    return True
