"""Hide-and-seek in a walled arena with one room in a corner."""

from hideseek.envs.arena import (
    CELLS,
    NOBODY,
    WHOLE_ARENA,
    Game,
    Scenario,
    World,
    add_agent,
    add_box,
    add_outer_walls,
    add_ramp,
    add_wall,
    integer,
    place,
)
from hideseek.envs.scenarios import hide_and_seek, strategies
from hideseek.envs.scenarios.hide_and_seek import HIDERS, SEEKERS, hold_seekers

MIDDLE, LAST = CELLS // 2, CELLS - 1
ANYWHERE = (WHOLE_ARENA,)
ROOM = ((MIDDLE, 1, LAST, MIDDLE - 1),)
OUTSIDE_ROOM = (
    (1, 1, MIDDLE - 1, MIDDLE - 1),
    (1, MIDDLE, MIDDLE - 1, LAST),
    (MIDDLE, MIDDLE, LAST, LAST),
)


def quadrant(
    hiders: int = 2, seekers: int = 2, boxes: int = 2, ramps: int = 1, steps: int = 80
) -> Scenario:
    """Hide-and-seek with one room, its doors, cubes inside it and a ramp that cannot be locked."""
    return Scenario(
        teams={"hiders": hiders, "seekers": seekers},
        steps=steps,
        prep_steps=int(steps * hide_and_seek.PREP_FRACTION),
        boxes=boxes,
        ramps=ramps,
        walls=8,
        doors=2,
        lay_out=lay_out,
        score=hide_and_seek.score,
        stats=hide_and_seek.STATS,
        stages=strategies.QUADRANT,
        variables={
            **hide_and_seek.variables(hiders + seekers, bounds=(0.1, 5.9), objects_bounded=True),
            "hiders": hiders,
            "seekers": seekers,
            "boxes": boxes,
            "ramps": ramps,
        },
    )


def lay_out(world: World, game: Game) -> None:
    add_outer_walls(world)
    # Half the time both walls have a door; otherwise one of the two lacks it.
    lacking = integer(world, 0, 4)
    door = NOBODY if lacking == 0 else integer(world, 1, MIDDLE - 1)
    add_wall(world, False, MIDDLE, 0, MIDDLE, door)
    door = NOBODY if lacking == 1 else integer(world, MIDDLE + 1, LAST - 1)
    add_wall(world, True, MIDDLE, MIDDLE, LAST, door)

    for slot in range(game.hiders):
        place(world, add_agent(world, slot, HIDERS), ANYWHERE)
    for slot in range(game.hiders, game.hiders + game.seekers):
        place(world, add_agent(world, slot, SEEKERS), OUTSIDE_ROOM)
    for _ in range(game.boxes):
        place(world, add_box(world), ROOM)
    for _ in range(game.ramps):
        place(world, add_ramp(world, False), ANYWHERE)
    hold_seekers(world)
