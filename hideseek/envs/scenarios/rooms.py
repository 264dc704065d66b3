"""Random rooms: the arena is split again and again, and each new wall gets one door."""

from typing import Any

from hideseek.envs.arena import CELLS, ROUGH, Game, World, add_wall, integer, redraw, rule

MAX_ROOMS = 8
NARROWEST = 7
"""Cells between a new wall and the nearest one parallel to it."""
TRIES = 100
LAST = CELLS - 1

# A room is its lowest x and y cells, then its highest; so `room[axis + 2]` faces `room[axis]`.
# A cut is the axis that it divides, its cell on that axis, and its first and last cell.


def variables() -> dict[str, Any]:
    return {"rooms": [[0] * 4] * MAX_ROOMS, "cuts": [[0] * 4] * MAX_ROOMS}


def slots(rooms: int) -> dict[str, int]:
    """Return the `Scenario` counts for the outer walls and this many rooms."""
    return {"walls": 4 + 2 * (rooms - 1), "doors": rooms - 1}


@rule
def add_rooms(world: World, game: Game, count: int) -> None:
    rooms, cuts = game.rooms, game.cuts
    rooms[0, 2] = rooms[0, 3] = LAST
    made = 1
    for _ in range(TRIES):
        if made < count:
            made += _try_split(world, game, made)
    if made < count:
        redraw(world)
        return
    for cut in range(count - 1):
        door = _choose_door(world, game, cut, count - 1)
        add_wall(world, cuts[cut, 0] == 1, cuts[cut, 1], cuts[cut, 2], cuts[cut, 3], door, ROUGH)


@rule
def _try_split(world: World, game: Game, made: int) -> bool:
    rooms, cuts = game.rooms, game.cuts
    room, axis, line = integer(world, 0, made), integer(world, 0, 2), integer(world, 0, CELLS)
    if not rooms[room, axis] + NARROWEST <= line <= rooms[room, axis + 2] - NARROWEST:
        return False
    for side in range(4):
        rooms[made, side] = rooms[room, side]
    rooms[room, axis + 2] = rooms[made, axis] = line
    cuts[made - 1, 0], cuts[made - 1, 1] = axis, line
    cuts[made - 1, 2], cuts[made - 1, 3] = rooms[room, 1 - axis], rooms[room, 3 - axis]
    return True


@rule
def _choose_door(world: World, game: Game, cut: int, count: int) -> int:
    """Pick a stretch between junctions, and in it the first of a door's two cells."""
    cuts = game.cuts
    door, stretches, start = 0, 0, cuts[cut, 2]
    for cell in range(cuts[cut, 2] + 1, cuts[cut, 3] + 1):
        junction = cell == cuts[cut, 3]
        for other in range(count):
            across = cuts[other, 0] != cuts[cut, 0] and cuts[other, 1] == cell
            junction |= across and cuts[other, 2] <= cuts[cut, 1] <= cuts[other, 3]
        if junction:
            if cell - start > 3:
                stretches += 1
                if integer(world, 0, stretches) == 0:  # Each stretch is equally likely.
                    door = integer(world, start + 1, cell - 1)
            start = cell
    return door
