"""The first phase of a substep: drive, damping and friction with what lies underfoot."""

import math

from hideseek.envs.physics.bodies import (
    AGENT_RADIUS,
    DT,
    FLOOR_FRICTION,
    GRAVITY,
    Body,
    World,
    length,
)
from hideseek.envs.physics.rules import ONE, TINY, ZERO, f32, rule
from hideseek.replay import AGENT, NOBODY, RAMP

AGENT_DAMPING = f32(10)
AGENT_INERTIA = f32(0.4) * AGENT_RADIUS * AGENT_RADIUS
BOX_DAMPING, RAMP_DAMPING = f32(0.01), f32(0.1)

# Damping is integrated implicitly, which makes an agent that much heavier to the solver. This is
# what lets a light agent swing a box: its stiff turning damper acts as inertia.
AGENT_INVERSE_MASS = ONE / (ONE + AGENT_DAMPING * DT)
AGENT_INVERSE_INERTIA = ONE / (AGENT_INERTIA + AGENT_DAMPING * DT)


@rule
def apply_forces(world: World) -> None:
    """Update every body's planar velocity and spin for one substep."""
    for index in range(world.info.first_wall):
        body = world.bodies[index]
        if body.kind == AGENT:
            _drive(world, body)
        elif body.vx != ZERO or body.vy != ZERO or body.spin != ZERO:
            _slide(body)


@rule
def _drive(world: World, agent: Body) -> None:
    ground_x, ground_y, traction = ZERO, ZERO, agent.traction
    if agent.support != NOBODY:
        if agent.support == agent.held:
            # The grip takes the shear, and the rider's weight adds to the object's floor friction.
            traction = FLOOR_FRICTION
        else:
            ground_x, ground_y = world.bodies[agent.support].vx, world.bodies[agent.support].vy
    slip_x = agent.vx + agent.force_x * DT - ground_x
    slip_y = agent.vy + agent.force_y * DT - ground_y
    kept = max(ZERO, ONE - traction * GRAVITY * DT / (length(slip_x, slip_y) + TINY))
    agent.vx = (ground_x + slip_x * kept) * AGENT_INVERSE_MASS
    agent.vy = (ground_y + slip_y * kept) * AGENT_INVERSE_MASS
    agent.spin = (agent.spin * AGENT_INERTIA + agent.torque * DT) * AGENT_INVERSE_INERTIA
    if abs(agent.spin) < f32(1e-3):  # Come to rest, rather than decay through denormal numbers.
        agent.spin = ZERO


@rule
def _slide(body: Body) -> None:
    # The floor's grip acts at the corners and is shared between sliding and spinning.
    corner_squared = body.half_x * body.half_x + body.half_y * body.half_y
    speed = math.sqrt(body.vx * body.vx + body.vy * body.vy + corner_squared * body.spin**2)
    lost = FLOOR_FRICTION * GRAVITY * DT / (speed + TINY)
    damping = (RAMP_DAMPING if body.kind == RAMP else BOX_DAMPING) * DT
    kept = max(ZERO, ONE - lost - damping)
    body.vx *= kept
    body.vy *= kept
    body.spin *= max(ZERO, ONE - (lost * corner_squared + damping) * body.inverse_inertia)
