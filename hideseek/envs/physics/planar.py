"""The last phase of a substep: move bodies in the plane, then mend grips and contacts.

The solver is position-based: it corrects positions, and takes velocities from the net movement.
Walls and locked objects always come last and are never given way to.
"""

from hideseek.envs.physics.bodies import DT, Body, World, is_above, length, to_local, to_world, turn
from hideseek.envs.physics.contacts import Contact, are_near, find_contact
from hideseek.envs.physics.height import sunk_in_slope
from hideseek.envs.physics.rules import ONE, TINY, ZERO, clamp, f32, rule
from hideseek.replay import AGENT, EMPTY, NOBODY, RAMP

ROUNDS = 3
SETTLED = f32(0.004)
"""A round that corrects less than this many metres is the last."""
TOLERANCE = f32(0.02)
"""The deepest that a body may be left in a wall or a locked object, m."""
ROUNDING = f32(2e-6)
MAX_SPEED = f32(14)
"""Above the 11.7 m/s that an agent can reach, so that it only trims the solver's own kicks."""
MAX_SHIFT = f32(0.25)
"""The furthest a body moves in a substep, m: too little to jump clear over any wall."""


@rule
def move_in_plane(world: World) -> None:
    movers = world.bodies[: world.info.first_wall]
    for body in movers:
        _coast(body)
    for _ in range(ROUNDS):
        error = max(_solve_grips(world), _solve_pairs(world))
        for index in range(len(movers)):
            if movers[index].moving:
                _leave_fixed_bodies(world, movers[index])
        if error < SETTLED:
            break
    for body in movers:
        if body.moving:
            _take_velocity(body)


@rule
def _coast(body: Body) -> None:
    body.last_x, body.last_y, body.turned = body.x, body.y, ZERO
    body.last_cos, body.last_sin = body.cos, body.sin
    body.moving = (body.vx != ZERO) | (body.vy != ZERO) | (body.spin != ZERO) | (body.vz != ZERO)
    if body.moving:
        body.x += body.vx * DT
        body.y += body.vy * DT
        turn(body, body.spin * DT)


@rule
def _take_velocity(body: Body) -> None:
    vx, vy = (body.x - body.last_x) / DT, (body.y - body.last_y) / DT
    if vx * vx + vy * vy > MAX_SPEED * MAX_SPEED:
        kept = MAX_SPEED / length(vx, vy)
        vx, vy = vx * kept, vy * kept
    body.vx, body.vy = vx, vy
    body.spin = clamp(body.turned / DT, MAX_SPEED / body.extent_x)


@rule
def _solve_grips(world: World) -> float:
    error = ZERO
    for agent in world.bodies[: world.info.first_box]:
        if agent.held != NOBODY and (agent.moving or world.bodies[agent.held].moving):
            error = max(error, _weld(agent, world.bodies[agent.held]))
    return error


@rule
def _weld(agent: Body, held: Body) -> float:
    """Restore the gripped pose with the least movement; return how far it was off, m."""
    cos, sin = to_local(agent, held.cos, held.sin)
    twist = sin * agent.grip_cos - cos * agent.grip_sin
    along, across = to_local(agent, held.x - agent.x, held.y - agent.y)
    mobility = agent.inverse_mass + held.inverse_mass
    if held.inverse_mass == ZERO:
        agent_turn = twist
    else:
        # The pair turns as one rigid body would, keeping its angular momentum.
        swing = (agent.grip_x * across - agent.grip_y * along) / mobility
        inertia = (agent.grip_x**2 + agent.grip_y**2) / mobility
        inertia += ONE / agent.inverse_inertia + ONE / held.inverse_inertia
        agent_turn = (swing + twist / held.inverse_inertia) / inertia
        turn(held, agent_turn - twist)
        held.moving = True
    turn(agent, agent_turn)
    arm_x, arm_y = to_world(agent, agent.grip_x, agent.grip_y)
    pull_x, pull_y = (held.x - agent.x - arm_x) / mobility, (held.y - agent.y - arm_y) / mobility
    agent.x += pull_x * agent.inverse_mass
    agent.y += pull_y * agent.inverse_mass
    held.x -= pull_x * held.inverse_mass
    held.y -= pull_y * held.inverse_mass
    agent.moving = True
    return length(along - agent.grip_x, across - agent.grip_y) + abs(twist) * held.half_x


@rule
def _solve_pairs(world: World) -> float:
    """Part each two free bodies that overlap; return the deepest overlap, m."""
    deepest = ZERO
    for index in range(world.info.first_wall):
        first = world.bodies[index]
        if first.inverse_mass == ZERO:
            continue
        for other in range(index + 1, world.info.first_wall):
            second = world.bodies[other]
            free = second.inverse_mass > ZERO
            if are_near(first, second) & free & (first.moving + second.moving > 0):
                on_slope = first.kind == AGENT and second.kind == RAMP and is_above(first, second)
                contact = sunk_in_slope(first, second) if on_slope else find_contact(first, second)
                depth, normal_x, normal_y, x, y = contact
                # The height phase or the grip keeps these apart, unless it is overpowered.
                if on_slope or first.held == other:
                    depth -= TOLERANCE
                if depth > ZERO:
                    _part(first, second, (depth, normal_x, normal_y, x, y))
                    first.moving = second.moving = True
                    deepest = max(deepest, depth)
    return deepest


@rule
def _leave_fixed_bodies(world: World, body: Body) -> None:
    """Push a body out of walls and locked objects, or failing that, take its move back.

    So no body ends a substep deeper in one than both TOLERANCE and where it began.
    """
    shift_squared = (body.x - body.last_x) ** 2 + (body.y - body.last_y) ** 2
    if shift_squared > MAX_SHIFT * MAX_SHIFT:
        kept = MAX_SHIFT / length(body.x - body.last_x, body.y - body.last_y)
        body.x = body.last_x + (body.x - body.last_x) * kept
        body.y = body.last_y + (body.y - body.last_y) * kept
    fixed = world.bodies[world.info.first_box : world.info.first_wall + world.info.walls]
    for _ in range(4):
        deepest = ZERO
        for solid in fixed:
            if _may_block(solid, body):
                contact = find_contact(body, solid)
                if contact[0] > ZERO:
                    _part(body, solid, contact)
                    deepest = max(deepest, contact[0])
        if deepest < TOLERANCE:
            return
    # One that was wedged already, by a lock or a fall, may still slide out.
    x, y, cos, sin = body.x, body.y, body.cos, body.sin
    for solid in fixed:
        depth = find_contact(body, solid)[0] if _may_block(solid, body) else ZERO
        if depth > TOLERANCE:
            body.x, body.y, body.cos, body.sin = (
                body.last_x,
                body.last_y,
                body.last_cos,
                body.last_sin,
            )
            if depth > find_contact(body, solid)[0] + ROUNDING:
                body.turned = ZERO
                return
            body.x, body.y, body.cos, body.sin = x, y, cos, sin


@rule
def _may_block(solid: Body, body: Body) -> bool:
    return are_near(body, solid) & (solid.inverse_mass == ZERO) & (solid.kind != EMPTY)


@rule
def _part(first: Body, second: Body, contact: Contact) -> None:
    """Remove an overlap, and as much sliding as Coulomb friction allows."""
    depth, normal_x, normal_y, x, y = contact
    first_x, first_y, second_x, second_y = x - first.x, y - first.y, x - second.x, y - second.y
    # Lever arms about each centre, for a push along the normal and for one along the surface.
    first_push, first_rub = _levers(first_x, first_y, normal_x, normal_y)
    second_push, second_rub = _levers(second_x, second_y, normal_x, normal_y)
    push = depth / _mobility(first, second, first_push, second_push)

    moved_x = first.x - first.last_x - second.x + second.last_x
    moved_y = first.y - first.last_y - second.y + second.last_y
    slip = moved_y * normal_x - moved_x * normal_y
    slip += (first.turned + push * first_push * first.inverse_inertia) * first_rub
    slip -= (second.turned - push * second_push * second.inverse_inertia) * second_rub
    friction = max(first.friction, second.friction)
    rub = clamp(-slip / _mobility(first, second, first_rub, second_rub), friction * push)

    shove_x, shove_y = push * normal_x - rub * normal_y, push * normal_y + rub * normal_x
    _shove(first, shove_x, shove_y, push * first_push + rub * first_rub)
    if second.inverse_mass > ZERO:
        _shove(second, -shove_x, -shove_y, -push * second_push - rub * second_rub)


@rule
def _levers(x: float, y: float, normal_x: float, normal_y: float) -> tuple[float, float]:
    return x * normal_y - y * normal_x, x * normal_x + y * normal_y


@rule
def _mobility(first: Body, second: Body, first_lever: float, second_lever: float) -> float:
    turning = first.inverse_inertia * first_lever**2 + second.inverse_inertia * second_lever**2
    return first.inverse_mass + second.inverse_mass + turning + TINY


@rule
def _shove(body: Body, x: float, y: float, moment: float) -> None:
    body.x += x * body.inverse_mass
    body.y += y * body.inverse_mass
    turn(body, moment * body.inverse_inertia)
