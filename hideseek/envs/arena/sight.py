"""Who sees what. Rewards, observations, reach and replays all read this one result."""

import math

from hideseek.envs.physics.bodies import World, length
from hideseek.envs.physics.rays import is_blocked
from hideseek.envs.physics.rules import f32, rule
from hideseek.replay import AGENT, EMPTY, WALL

VIEW_DEGREES = 135.0
_EDGE_COSINE = f32(math.cos(math.radians(VIEW_DEGREES / 2)))


@rule
def look(world: World) -> None:
    """Fill `world.sees`. An agent does not see itself, and senses walls only by lidar."""
    for source in range(world.info.first_box):
        eye = world.bodies[source]
        for target in range(world.info.first_door):
            goal = world.bodies[target]
            seen = False
            if eye.kind == AGENT and goal.kind != EMPTY and goal.kind != WALL and target != source:
                x, y = goal.x - eye.x, goal.y - eye.y
                in_cone = x * eye.cos + y * eye.sin >= _EDGE_COSINE * length(x, y)
                seen = goal.always_seen != 0 or (in_cone and not is_blocked(world, source, target))
            world.sees[source, target] = seen
