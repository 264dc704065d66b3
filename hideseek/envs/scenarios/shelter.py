"""Build a shelter round a cylinder."""

from hideseek.envs.arena import (
    CELLS,
    WHOLE_ARENA,
    Game,
    Scenario,
    World,
    add_agent,
    add_outer_walls,
    add_pillar,
    is_hidden_from,
    place,
    uniform,
)
from hideseek.envs.scenarios.full import add_boxes

RAYS_PER_WALL = 25
RAY_COST = 0.001
RAY_HEIGHT = 0.25
LOW, HIGH = 0.16, 5.84
"""Just inside the outer walls, m."""
AWAY_FROM_WALLS = ((5, 5, CELLS - 4, CELLS - 4),)


def shelter(steps: int = 150) -> Scenario:
    """One agent surrounds a cylinder with five cubes and three long boxes."""
    return Scenario(
        teams={"hiders": 1},
        steps=steps,
        boxes=8,
        walls=5,
        lay_out=lay_out,
        score=score,
        stats=("sheltered_share",),
        variables={"cylinder": 0},
    )


def lay_out(world: World, game: Game) -> None:
    add_outer_walls(world)
    game.cylinder = add_pillar(world, uniform(world, 1.5, 2))
    place(world, game.cylinder, AWAY_FROM_WALLS)
    place(world, add_agent(world, 0, 0), (WHOLE_ARENA,))
    add_boxes(world, 3, 5, (WHOLE_ARENA,))


def score(world: World, game: Game) -> None:
    exposed = 0
    for ray in range(RAYS_PER_WALL):
        along = LOW + (HIGH - LOW) * (ray + 0.5) / RAYS_PER_WALL
        for x, y in ((along, LOW), (along, HIGH), (LOW, along), (HIGH, along)):
            exposed += not is_hidden_from(world, x, y, RAY_HEIGHT, game.cylinder)
    world.bodies[0].reward = -RAY_COST * exposed
    game.sheltered_share = 1 - exposed / (4 * RAYS_PER_WALL)
