"""The full game of hide-and-seek: random rooms, long boxes and ramps that can be locked."""

from typing import Literal

from hideseek.envs.arena import (
    CELL,
    CELLS,
    NOBODY,
    ROUGH,
    Game,
    Scenario,
    World,
    add_agent,
    add_box,
    add_outer_walls,
    add_ramp,
    integer,
    place,
    rule,
    uniform,
)
from hideseek.envs.scenarios import hide_and_seek, rooms, strategies
from hideseek.envs.scenarios.hide_and_seek import HIDERS, SEEKERS, hold_seekers
from hideseek.errors import InputError

LONG, NARROW = 1.65, 0.15
TEAM_SPREAD = 3
"""Cells between a team's first member and the others."""
LAST = CELLS - 1


def full(
    hiders: int = 2,
    seekers: int = 2,
    random_teams: bool = False,
    min_boxes: int = 3,
    max_boxes: int = 9,
    min_long_boxes: int = 3,
    random_shapes: bool = True,
    random_spawns: bool = True,
    spawn_quarter: bool = False,
    ramps: int = 2,
    max_rooms: int = 4,
    outer_wall_chance: float = 0.5,
    lock_rule: Literal["team", "anyone_lock_wins", "anyone_unlock_wins", "owner"] = "team",
    reward: Literal["joint_zero_sum", "joint_mean", "selfish"] = "joint_zero_sum",
    steps: int = 240,
) -> Scenario:
    """Hide-and-seek in random rooms, with 3 to 9 boxes and two ramps that can be locked.

    Args:
        random_teams: draw each team's size in each world, from 1 to `hiders` or `seekers`.
        random_shapes: draw how many boxes are long. Otherwise `min_long_boxes` are.
        random_spawns: otherwise everything starts in the same place in every episode.
        spawn_quarter: everything starts in one quarter of the arena.
    """
    if not 0 <= min_boxes <= max_boxes or min_long_boxes < 0:
        raise InputError(f"min_boxes must be from 0 to max_boxes ({max_boxes}), got {min_boxes}.")
    if not 1 <= max_rooms <= rooms.MAX_ROOMS or not 0 <= outer_wall_chance <= 1:
        raise InputError(f"max_rooms must be 1 to {rooms.MAX_ROOMS}, and outer_wall_chance 0 to 1.")
    return Scenario(
        teams={"hiders": hiders, "seekers": seekers},
        steps=steps,
        prep_steps=int(steps * hide_and_seek.PREP_FRACTION),
        boxes=max_boxes,
        ramps=ramps,
        **rooms.slots(max_rooms),  # type: ignore[arg-type]
        lock_rule=lock_rule,
        lay_out=lay_out,
        score=hide_and_seek.score,
        stats=hide_and_seek.STATS,
        stages=strategies.of_full_game((min_boxes + max_boxes) / 2),
        variables={
            **hide_and_seek.variables(hiders + seekers, (-6.0, 12.0), False, reward),
            **rooms.variables(),
            "hiders": hiders,
            "seekers": seekers,
            "random_teams": random_teams,
            "min_boxes": min_boxes,
            "max_boxes": max_boxes,
            "min_long_boxes": min_long_boxes,
            "random_shapes": random_shapes,
            "random_spawns": random_spawns,
            "last_cell": CELLS // 2 + 1 if spawn_quarter else LAST,
            "ramps": ramps,
            "max_rooms": max_rooms,
            "outer_wall_chance": float(outer_wall_chance),
        },
    )


@rule
def lay_out(world: World, game: Game) -> None:
    info = world.info
    if uniform(world, 0, 1) < game.outer_wall_chance:
        add_outer_walls(world, ROUGH)
    rooms.add_rooms(world, game, integer(world, 1, game.max_rooms + 1))
    hiders = integer(world, 1, game.hiders + 1) if game.random_teams else game.hiders
    seekers = integer(world, 1, game.seekers + 1) if game.random_teams else game.seekers
    boxes = integer(world, game.min_boxes, game.max_boxes + 1)
    long_boxes = min(game.min_long_boxes, boxes)
    if game.random_shapes:
        long_boxes = integer(world, long_boxes, boxes + 1)

    stream = (info.seed_low, info.seed_high, info.episode, info.draws)
    if not game.random_spawns:  # Place by one stream that every world and episode shares.
        info.seed_low, info.seed_high, info.episode, info.draws = 0, 0, info.redraws, 0
    area = ((1, 1, int(game.last_cell), int(game.last_cell)),)
    _add_team(world, game, HIDERS, 0, hiders)
    _add_team(world, game, SEEKERS, game.hiders, seekers)
    add_boxes(world, long_boxes, boxes - long_boxes, area)
    for _ in range(game.ramps):
        place(world, add_ramp(world), area)
    if not game.random_spawns:
        info.seed_low, info.seed_high, info.episode, info.draws = stream
    hold_seekers(world)


@rule
def add_boxes(
    world: World, long_boxes: int, cubes: int, regions: tuple[tuple[int, int, int, int], ...]
) -> None:
    for number in range(long_boxes + cubes):
        long, wide = (LONG, NARROW) if number < long_boxes else (0.5, 0.5)
        place(world, add_box(world, long, wide, integer(world, 0, 2) == 0), regions)


@rule
def _add_team(world: World, game: Game, team: int, first_slot: int, size: int) -> None:
    last = int(game.last_cell)
    region = (1, 1, last, last)
    for slot in range(first_slot, first_slot + size):
        index = add_agent(world, slot, team)
        place(world, index, (region,))
        if slot == first_slot and index != NOBODY:
            leader = world.bodies[index]
            x, y = int((leader.x - leader.half_x) / CELL), int((leader.y - leader.half_y) / CELL)
            # Teams too large for that huddle get more room. A block is two cells wide.
            near = max(TEAM_SPREAD, size - 1)
            region = (
                max(x - near, 1),
                max(y - near, 1),
                min(x + near + 3, last),
                min(y + near + 3, last),
            )
