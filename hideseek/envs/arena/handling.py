"""What actions do: drive, grab and lock."""

from hideseek.envs.arena.chance import integer
from hideseek.envs.physics.bodies import (
    AGENT_RADIUS,
    Array,
    Body,
    World,
    gap_to,
    set_free,
    to_local,
)
from hideseek.envs.physics.rules import ZERO, f32, rule
from hideseek.replay import NOBODY

FORCE_X, FORCE_Y, TORQUE, GRAB, LOCK = range(5)
CHOICES = (11, 11, 11, 2, 2)
NEUTRAL = 5
"""The level of force or torque that means none."""
PER_LEVEL = f32(18)
"""N, or N·m."""
REACH = f32(0.25)

LOCK_RULES = ("team", "anyone_lock_wins", "anyone_unlock_wins", "owner")
_TEAM, _LOCK_WINS, _UNLOCK_WINS, _OWNER = range(4)
_FAR = f32(1e6)


@rule
def take_actions(world: World, actions: Array) -> None:
    """Apply [agent, 5] actions. An inactive agent's count for nothing."""
    for index in range(world.info.first_box):
        agent = world.bodies[index]
        strength = PER_LEVEL if agent.active else ZERO
        agent.force_x = strength * f32(actions[index, FORCE_X] - NEUTRAL)
        agent.force_y = strength * f32(actions[index, FORCE_Y] - NEUTRAL)
        agent.torque = strength * f32(actions[index, TORQUE] - NEUTRAL)
        grabs = agent.active and actions[index, GRAB] == 1
        _grip(world, agent, _nearest_in_reach(world, index) if grabs else NOBODY)
    for index in range(world.info.first_box, world.info.first_wall):
        if world.bodies[index].lockable:
            _vote_on_lock(world, index, actions)


@rule
def _distance_squared(world: World, source: int, target: int) -> float:
    """From an agent's centre to an object's cuboid; far if the agent did not see it."""
    if not world.sees[source, target]:
        return _FAR
    agent, solid = world.bodies[source], world.bodies[target]
    along, across = gap_to(solid, agent.x, agent.y)
    above = max(agent.z + AGENT_RADIUS - solid.height, ZERO)
    return along * along + across * across + above * above


@rule
def _nearest_in_reach(world: World, source: int) -> int:
    nearest, least = NOBODY, REACH * REACH
    for index in range(world.info.first_box, world.info.first_wall):
        distance = _distance_squared(world, source, index)
        if distance <= least:
            nearest, least = index, distance
    return nearest


@rule
def _grip(world: World, agent: Body, target: int) -> None:
    if target != NOBODY and target != agent.held:
        held = world.bodies[target]
        agent.grip_x, agent.grip_y = to_local(agent, held.x - agent.x, held.y - agent.y)
        agent.grip_cos, agent.grip_sin = to_local(agent, held.cos, held.sin)
    agent.held = target


@rule
def _vote_on_lock(world: World, target: int, actions: Array) -> None:
    """The lock bit is a level, not a toggle: each agent in reach votes for locked or for free."""
    body, lock_rule = world.bodies[target], world.info.lock_rule
    last_team = 0 if body.lock_agent == NOBODY else world.bodies[body.lock_agent].team
    lockers, locker, vetoed = 0, NOBODY, False
    for index in range(world.info.first_box):
        agent = world.bodies[index]
        if not agent.active or _distance_squared(world, index, target) > REACH * REACH:
            continue
        if actions[index, LOCK] == 1:
            lockers += 1
            if lockers == 1 or integer(world, 0, lockers) == 0:  # Each is equally likely to own it.
                locker = index
        elif lock_rule == _TEAM:
            vetoed |= agent.team == last_team
        else:
            vetoed |= lock_rule != _OWNER or index == body.lock_agent
    if vetoed and not (lock_rule == _LOCK_WINS and lockers > 0):
        unlock(body)
    elif lockers > 0 and body.lock_team == NOBODY:
        lock(world, target, locker)


@rule
def unlock(body: Body) -> None:
    body.lock_team = NOBODY
    set_free(body)


@rule
def lock(world: World, target: int, owner: int) -> None:
    """Freeze an object in the name of the agent `owner`."""
    body = world.bodies[target]
    body.lock_agent, body.lock_team = owner, world.bodies[owner].team
    body.inverse_mass = body.inverse_inertia = body.vx = body.vy = body.spin = ZERO
