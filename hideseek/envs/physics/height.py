"""The second phase of a substep: gravity, and agents meeting the tops of things.

An agent is a sphere, and every top is a rectangle that is level or, on a ramp, tilted. Climbing,
launching, standing and sliding off an edge all follow from that one contact.
"""

import math

from hideseek.envs.physics.bodies import (
    AGENT_RADIUS,
    DT,
    FLOOR_FRICTION,
    GRAVITY,
    Body,
    World,
    gap_from,
    is_above,
    length,
    to_local,
    to_world,
    top_at,
)
from hideseek.envs.physics.contacts import NO_CONTACT, Contact
from hideseek.envs.physics.rules import HALF, ONE, TINY, TWO, ZERO, clamp, f32, rule
from hideseek.replay import AGENT, EMPTY, NOBODY, PILLAR, RAMP

FALL_DAMPING = f32(1)


@rule
def move_in_height(world: World) -> None:
    """Raise or lower each agent. Slopes and edges also change planar velocities."""
    info = world.info
    for index in range(info.first_box):
        agent = world.bodies[index]
        if agent.kind != AGENT:
            continue
        agent.vz = (agent.vz - GRAVITY * DT) / (ONE + FALL_DAMPING * DT)
        agent.support, agent.traction = NOBODY, ZERO
        # From the floor, only a ramp's top is within touch.
        raised = agent.z > ZERO
        first = info.first_box if raised else info.first_ramp
        for other in range(first, info.first_wall + (info.walls if raised else 0)):
            solid = world.bodies[other]
            if solid.kind != EMPTY and _may_touch(agent, solid) and _bear(agent, solid):
                agent.support, agent.traction = other, max(agent.friction, solid.friction)
        agent.z += agent.vz * DT
        if agent.z <= ZERO:
            agent.z, agent.vz = ZERO, ZERO
            agent.support, agent.traction = NOBODY, FLOOR_FRICTION


@rule
def _may_touch(agent: Body, solid: Body) -> bool:
    reach = f32(3) * AGENT_RADIUS  # Its radius, and more than both can travel in a substep.
    return (abs(agent.x - solid.x) < solid.extent_x + reach) & (
        abs(agent.y - solid.y) < solid.extent_y + reach
    )


@rule
def _bear(agent: Body, solid: Body) -> bool:
    """Apply the impulse that keeps the agent out of the top; say whether it stands there."""
    ahead_x = agent.x - solid.x + (agent.vx - solid.vx) * DT
    ahead_y = agent.y - solid.y + (agent.vy - solid.vy) * DT
    along, across = to_local(solid, ahead_x, ahead_y)
    along, across = along + across * solid.spin * DT, across - along * solid.spin * DT
    z = agent.z + AGENT_RADIUS + agent.vz * DT
    # The planar solve will pass over any pair that is about to be above, so it must be met here.
    if not (is_above(agent, solid) or max(z, AGENT_RADIUS) > top_at(solid, along)):
        return False
    depth, normal_along, normal_across, normal_z = _meet_top(solid, along, across, z)
    if depth <= ZERO:
        return False
    normal_x, normal_y = to_world(solid, normal_along, normal_across)
    lever = along * normal_across - across * normal_along
    mobility = (
        (agent.inverse_mass + solid.inverse_mass) * (normal_x * normal_x + normal_y * normal_y)
        + solid.inverse_inertia * lever * lever
        + normal_z * normal_z
    )
    impulse = depth / (mobility * DT)
    agent.vx += impulse * agent.inverse_mass * normal_x
    agent.vy += impulse * agent.inverse_mass * normal_y
    agent.vz += impulse * normal_z
    solid.vx -= impulse * solid.inverse_mass * normal_x
    solid.vy -= impulse * solid.inverse_mass * normal_y
    solid.spin -= impulse * solid.inverse_inertia * lever
    return normal_z > HALF


@rule
def sunk_in_slope(agent: Body, ramp: Body) -> Contact:
    """Return the move in the plane that would take an agent out of a ramp's top, as a contact.

    `_bear` counts on a free ramp giving way. A wall or a grip may then hold the ramp where it was.
    """
    along, across = to_local(ramp, agent.x - ramp.x, agent.y - ramp.y)
    depth, normal_along, normal_across, _ = _meet_top(ramp, along, across, agent.z + AGENT_RADIUS)
    level = length(normal_along, normal_across)
    if depth <= ZERO or level < HALF:
        return NO_CONTACT
    normal_x, normal_y = to_world(ramp, normal_along / level, normal_across / level)
    reach = AGENT_RADIUS * level
    return depth / level, normal_x, normal_y, agent.x - normal_x * reach, agent.y - normal_y * reach


@rule
def _meet_top(
    solid: Body, along: float, across: float, z: float
) -> tuple[float, float, float, float]:
    """Return the depth of a sphere in a solid's top, and the normal in the solid's frame."""
    rise = solid.height if solid.kind == RAMP else ZERO
    span = length(TWO * solid.half_x, rise)
    cos, sin = TWO * solid.half_x / span, rise / span
    z -= solid.height - HALF * rise
    up_slope, clearance = along * cos + z * sin, z * cos - along * sin
    past_end = up_slope - clamp(up_slope, HALF * span)
    past_side = across - clamp(across, solid.half_y)
    if solid.kind == PILLAR:
        past_end, past_side = gap_from(solid, along, across)
    if past_end == ZERO and past_side == ZERO:
        return AGENT_RADIUS - clearance, -sin, ZERO, cos
    clearance = max(clearance, ZERO)  # Just below an edge is an upright side.
    distance = math.sqrt(past_end**2 + past_side**2 + clearance**2) + TINY
    return (
        AGENT_RADIUS - distance,
        (past_end * cos - clearance * sin) / distance,
        past_side / distance,
        (past_end * sin + clearance * cos) / distance,
    )
