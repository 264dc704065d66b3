"""Find a cube in six rooms, lock it, and go back to the start."""

from hideseek.envs.arena import (
    NOBODY,
    ROUGH,
    WHOLE_ARENA,
    Game,
    Scenario,
    World,
    add_agent,
    add_box,
    add_outer_walls,
    length,
    place,
    rule,
)
from hideseek.envs.scenarios import rooms
from hideseek.errors import InputError

LOCK_REWARD = 5.0
PROGRESS_REWARD = 0.5
"""For each metre gained toward the next goal."""
HOME = 0.1
"""How near the start counts as back, m."""


def lock_and_return(room_count: int = 6, steps: int = 120) -> Scenario:
    """One agent finds a cube in six rooms, locks it, and returns to its unmarked start."""
    if not 1 <= room_count <= rooms.MAX_ROOMS:
        raise InputError(f"room_count must be from 1 to {rooms.MAX_ROOMS}, got {room_count}.")
    return Scenario(
        teams={"hiders": 1},
        steps=steps,
        boxes=1,
        **rooms.slots(room_count),  # type: ignore[arg-type]
        lay_out=lay_out,
        score=score,
        stats=("success", "locked", "steps_home"),
        variables={**rooms.variables(), "room_count": room_count, "distance": 0.0},
    )


def lay_out(world: World, game: Game) -> None:
    add_outer_walls(world, ROUGH)
    rooms.add_rooms(world, game, game.room_count)
    place(world, add_agent(world, 0, 0), (WHOLE_ARENA,))
    place(world, add_box(world), (WHOLE_ARENA,))
    game.distance = _to_goal(world, False)


@rule
def _to_goal(world: World, locked: bool) -> float:
    agent, box = world.bodies[0], world.bodies[world.info.first_box]
    x, y = (agent.spawn_x, agent.spawn_y) if locked else (box.x, box.y)
    return length(agent.x - x, agent.y - y)


def score(world: World, game: Game) -> None:
    agent = world.bodies[0]
    locked = world.bodies[world.info.first_box].lock_team != NOBODY
    agent.reward = PROGRESS_REWARD * (game.distance - _to_goal(world, game.locked > 0))
    agent.reward += LOCK_REWARD * (locked - game.locked)
    game.locked, game.distance = locked, _to_goal(world, locked)
    if locked and game.distance < HOME:
        agent.reward += 1
        game.success = 1
        game.steps_home += 1
    if world.info.step == world.info.steps and not locked:
        agent.reward -= LOCK_REWARD
