"""Who sees what. Rewards, observations, reach and replays all read this one result."""

import math

from hideseek.envs.physics.bodies import World, length
from hideseek.envs.physics.rays import is_blocked
from hideseek.envs.physics.rules import f32, rule
from hideseek.replay import AGENT, EMPTY

VIEW_DEGREES = 135.0
_EDGE_COSINE = f32(math.cos(math.radians(VIEW_DEGREES / 2)))


@rule
def look(world: World) -> None:
    """Fill `world.sees`. An agent does not see itself, and senses walls only by lidar."""
    info = world.info
    for source in range(info.first_box):
        eye = world.bodies[source]
        for target in range(info.first_door):
            goal, seen = world.bodies[target], False
            is_wall = info.first_wall <= target < info.first_marker
            if eye.kind == AGENT and goal.kind != EMPTY and not is_wall and target != source:
                x, y = goal.x - eye.x, goal.y - eye.y
                in_cone = x * eye.cos + y * eye.sin >= _EDGE_COSINE * length(x, y)
                seen = goal.always_seen != 0 or (in_cone and not is_blocked(world, source, target))
            world.sees[source, target] = seen


@rule
def lose_sight_of(world: World, target: int) -> None:
    """Make a body unseen until the next step. Call it when `score` removes or moves a marker."""
    for source in range(world.info.first_box):
        world.sees[source, target] = False
