"""Starting an episode with objects where bodies were left at the end of the last one.

Ordinary layouts seldom put an object where the play is, such as in a corner that agents use. These
starts do, and know nothing of any game or strategy.
"""

from hideseek.envs.arena.chance import integer, uniform
from hideseek.envs.arena.layout import move_to
from hideseek.envs.physics.bodies import AGENT_RADIUS, Array, Body, World, gap_to, length
from hideseek.envs.physics.contacts import find_contact
from hideseek.envs.physics.rules import ZERO, f32, rule
from hideseek.replay import AGENT, EMPTY

MOVE_CHANCE = f32(0.7)
"""For each object. Below 1, so that these places mix with ordinary ones."""
CLEARANCE = f32(0.002)


@rule
def leave_objects(world: World, index: int, chosen: Array, before: Array) -> None:
    """In a fresh layout, move free objects to where any agent or object was `before`."""
    if not chosen[index]:
        return
    for slot in range(world.info.first_wall - 1, world.info.first_box - 1, -1):
        body, left = world.bodies[slot], before[index, integer(world, 0, world.info.first_wall)]
        if left.kind != EMPTY and body.inverse_mass > ZERO and uniform(world, 0, 1) < MOVE_CHANCE:
            x, y, cos, sin = body.x, body.y, body.cos, body.sin
            _set_down(body, left.x, left.y, left.cos, left.sin)
            _nudge_off_walls(world, body)
            if _overlaps(world, slot):
                _set_down(body, x, y, cos, sin)


@rule
def _set_down(body: Body, x: float, y: float, cos: float, sin: float) -> None:
    move_to(body, x, y)
    body.cos = body.last_cos = cos
    body.sin = body.last_sin = sin


@rule
def _nudge_off_walls(world: World, body: Body) -> None:
    """Only walls may push it: another body could push it through one."""
    for index in range(world.info.first_wall, world.info.first_wall + world.info.walls):
        depth, normal_x, normal_y, _, _ = find_contact(body, world.bodies[index])
        if depth > ZERO:
            shift = depth + CLEARANCE
            move_to(body, body.x + normal_x * shift, body.y + normal_y * shift)


@rule
def _overlaps(world: World, slot: int) -> bool:
    body = world.bodies[slot]
    for index in range(world.info.first_marker):
        other = world.bodies[index]
        if other.kind == AGENT:
            along, across = gap_to(body, other.x, other.y)
            if length(along, across) < AGENT_RADIUS:
                return True
        elif index != slot and other.kind != EMPTY and find_contact(body, other)[0] > ZERO:
            return True
    return False
