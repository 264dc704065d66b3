"""Lock four cubes in an order that only trying can reveal."""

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
    length,
    place,
    rule,
    unlock,
)
from hideseek.envs.scenarios.lock_and_return import LOCK_REWARD, PROGRESS_REWARD

CUBES = 4
LAST = CELLS - 1


def sequential_lock(steps: int = 120) -> Scenario:
    """One agent crosses three doorless rooms by ramps, locking four cubes in a hidden order."""
    return Scenario(
        teams={"hiders": 1},
        steps=steps,
        boxes=CUBES,
        ramps=3,
        walls=6,
        lay_out=lay_out,
        score=score,
        stats=("success", "boxes_locked"),
        variables={"order": [0] * CUBES, "distance": 0.0},
    )


def lay_out(world: World, game: Game) -> None:
    add_outer_walls(world)
    # One wall right across, then one across a half, each at 40 to 60% of the way.
    column, row = integer(world, 12, 18), integer(world, 12, 18)
    add_wall(world, False, column, 0, LAST)
    left, right = (0, column), (column, LAST)
    halved, whole = (left, right) if integer(world, 0, 2) == 0 else (right, left)
    add_wall(world, True, row, halved[0], halved[1])
    place(world, add_agent(world, 0, 0), (WHOLE_ARENA,))
    for number in range(CUBES):
        # Shuffled as they are added, so that the order of observed entities gives nothing away.
        other = integer(world, 0, number + 1)
        game.order[number] = game.order[other]
        game.order[other] = add_box(world)
        place(world, game.order[other], (WHOLE_ARENA,))
    for low_x, low_y, high_x, high_y in (
        (whole[0], 0, whole[1], LAST),
        (halved[0], 0, halved[1], row),
        (halved[0], row, halved[1], LAST),
    ):
        place(world, add_ramp(world, False), ((low_x + 1, low_y + 1, high_x, high_y),))
    _allow_locks(world, game, 0)


@rule
def _to_cube(world: World, game: Game, rank: int) -> float:
    if rank == CUBES:
        return 0.0
    agent, cube = world.bodies[0], world.bodies[game.order[rank]]
    return length(agent.x - cube.x, agent.y - cube.y)


@rule
def _allow_locks(world: World, game: Game, locked: int) -> None:
    """Let only the next cube be locked. Unlocking one releases all that came after it."""
    for rank in range(CUBES):
        cube = world.bodies[game.order[rank]]
        cube.lockable = rank <= locked
        if rank > locked:
            unlock(cube)
    game.boxes_locked, game.distance = locked, _to_cube(world, game, locked)


def score(world: World, game: Game) -> None:
    locked = 0
    while locked < CUBES and world.bodies[game.order[locked]].lock_team != NOBODY:
        locked += 1
    progress = game.distance - _to_cube(world, game, int(game.boxes_locked))
    reward = PROGRESS_REWARD * progress + LOCK_REWARD * (locked - game.boxes_locked)
    world.bodies[0].reward = reward + (locked == CUBES)
    game.success = locked == CUBES
    _allow_locks(world, game, locked)
