"""Set cubes exactly on marked sites."""

import math

from hideseek.envs.arena import (
    WHOLE_ARENA,
    Body,
    Game,
    Scenario,
    World,
    add_agent,
    add_box,
    add_marker,
    add_outer_walls,
    boxes,
    integer,
    length,
    markers,
    place,
    rule,
    to_world,
)

CUBES, MOST_SITES = 8, 4
MATCH = 0.1
"""How near a centre or corner must be to count as in place, m."""
SITE_REWARD, DISTANCE_COST, SHARPNESS = 3.0, 0.05, 1.5


def blueprint(steps: int = 240) -> Scenario:
    """One agent covers one to four marked sites with cubes."""
    return Scenario(
        teams={"hiders": 1},
        steps=steps,
        boxes=CUBES,
        markers=MOST_SITES,
        walls=4,
        lay_out=lay_out,
        score=score,
        stats=("success", "sites_covered"),
    )


def lay_out(world: World, game: Game) -> None:
    add_outer_walls(world)
    place(world, add_agent(world, 0, 0), (WHOLE_ARENA,))
    for _ in range(CUBES):
        place(world, add_box(world), (WHOLE_ARENA,))
    for _ in range(integer(world, 1, MOST_SITES + 1)):
        place(world, add_marker(world, 0.5, 0.0, True), (WHOLE_ARENA,))


@rule
def _corner(body: Body, number: int) -> tuple[float, float]:
    x, y = to_world(
        body, body.half_x * (2 * (number % 2) - 1), body.half_y * (2 * (number // 2) - 1)
    )
    return body.x + x, body.y + y


@rule
def _to_box_corners(world: World, x: float, y: float) -> tuple[float, float]:
    """Return the least distance from a point to any box corner, and a soft version of it."""
    least, weighted, weights = math.inf, 0.0, 0.0
    for index in boxes(world):
        for number in range(4):
            corner_x, corner_y = _corner(world.bodies[index], number)
            distance = length(corner_x - x, corner_y - y)
            weight = math.exp(-SHARPNESS * distance)
            least = min(least, distance)
            weighted += weight * distance
            weights += weight
    return least, weighted / weights


def score(world: World, game: Game) -> None:
    sites, covered, distances = world.info.markers, 0, 0.0
    for index in markers(world):
        site, matches = world.bodies[index], False
        for box in boxes(world):
            matches |= length(world.bodies[box].x - site.x, world.bodies[box].y - site.y) < MATCH
        for number in range(4):
            x, y = _corner(site, number)
            least, soft = _to_box_corners(world, x, y)
            matches &= least < MATCH
            distances += soft
        covered += matches
    done = covered == sites
    world.bodies[0].reward = SITE_REWARD * sites * done - DISTANCE_COST * distances / (4 * sites)
    world.info.done, game.success, game.sites_covered = done, done, covered / sites
