"""Rays against the true shapes of bodies: spheres, cuboids, wedges and cylinders."""

import math

import numpy as np

from hideseek.envs.physics.bodies import AGENT_RADIUS, Array, Body, World, to_local, top_at
from hideseek.envs.physics.rules import HALF, ONE, TINY, ZERO, f32, rule
from hideseek.replay import AGENT, EMPTY, LIDAR_RAYS, NOBODY, PILLAR, RAMP

LIDAR_MISS = f32(6)
LIDAR_LANES = 32
"""Rays are padded to this many, so that the loops over them become whole vector instructions."""

_FAR = f32(1e6)
_ANGLES = np.arange(LIDAR_LANES) * (2 * np.pi / LIDAR_RAYS)
# The nudge keeps every component off zero, so that its inverse is finite.
_RAY_X, _RAY_Y = ((part(_ANGLES) + 1e-9).astype(np.float32) for part in (np.cos, np.sin))
_INVERSE_X, _INVERSE_Y = ONE / _RAY_X, ONE / _RAY_Y


@rule
def is_blocked(world: World, source: int, target: int) -> bool:
    """Say whether another body cuts the line from an agent's centre to a body's centre."""
    eye = world.bodies[source]
    return is_hidden_from(world, eye.x, eye.y, eye.z + AGENT_RADIUS, target, source)


@rule
def is_hidden_from(
    world: World, x: float, y: float, z: float, target: int, source: int = NOBODY
) -> bool:
    """Say whether a body other than `source` cuts the line from a point to a body's centre."""
    goal = world.bodies[target]
    goal_z = goal.z + goal.height * (f32(1 / 3) if goal.kind == RAMP else HALF)
    dx, dy, dz = goal.x - x, goal.y - y, goal_z - z
    middle_x, middle_y = x + HALF * dx, y + HALF * dy
    span_x, span_y = HALF * abs(dx), HALF * abs(dy)
    # Walls first: they are the likeliest to end the search.
    for index in range(world.info.first_wall + world.info.walls - 1, -1, -1):
        body = world.bodies[index]
        off_x, off_y = body.x - middle_x, body.y - middle_y
        if (
            (abs(off_x) < body.extent_x + span_x)
            & (abs(off_y) < body.extent_y + span_y)
            & (abs(off_x * dy - off_y * dx) < body.extent_x * abs(dy) + body.extent_y * abs(dx))
            & (index != source)
            & (index != target)
        ):
            if body.kind == AGENT:
                if _cuts_sphere(body, x, y, z, dx, dy, dz):
                    return True
            elif _cuts_solid(body, x, y, z, dx, dy, dz):
                return True
    return False


@rule
def _cuts_sphere(body: Body, x: float, y: float, z: float, dx: float, dy: float, dz: float) -> bool:
    to_x, to_y, to_z = body.x - x, body.y - y, body.z + AGENT_RADIUS - z
    share = (to_x * dx + to_y * dy + to_z * dz) / (dx * dx + dy * dy + dz * dz + TINY)
    share = min(max(share, ZERO), ONE)
    miss = (to_x - share * dx) ** 2 + (to_y - share * dy) ** 2 + (to_z - share * dz) ** 2
    return miss < AGENT_RADIUS * AGENT_RADIUS


@rule
def _cuts_solid(body: Body, x: float, y: float, z: float, dx: float, dy: float, dz: float) -> bool:
    along, across = to_local(body, x - body.x, y - body.y)
    rate_along, rate_across = to_local(body, dx, dy)
    if body.kind == PILLAR:
        rate_squared = dx * dx + dy * dy + TINY
        nearest = -(along * rate_along + across * rate_across) / rate_squared
        outside = (along * along + across * across - body.half_x**2) / rate_squared
        half_chord = math.sqrt(max(nearest * nearest - outside, ZERO))
        enter, leave = nearest - half_chord, nearest + half_chord
    else:
        enter, leave = _through_rectangle(
            along, across, body.half_x, body.half_y, _inverse(rate_along), _inverse(rate_across)
        )
    enter, leave = max(enter, ZERO), min(leave, ONE)
    # The line and the top are both straight, so the line is lowest beneath it at one end.
    return enter < leave and (
        z + enter * dz < top_at(body, along + enter * rate_along)
        or z + leave * dz < top_at(body, along + leave * rate_along)
    )


@rule
def _inverse(rate: float) -> float:
    return ONE / (rate + math.copysign(TINY, rate))


@rule
def _through_rectangle(
    x: float, y: float, half_x: float, half_y: float, inverse_x: float, inverse_y: float
) -> tuple[float, float]:
    """Return when a ray from (x, y) enters and leaves a rectangle centred on the origin."""
    slack_x, slack_y = half_x * abs(inverse_x), half_y * abs(inverse_y)
    middle_x, middle_y = -x * inverse_x, -y * inverse_y
    return max(middle_x - slack_x, middle_y - slack_y), min(middle_x + slack_x, middle_y + slack_y)


@rule
def scan(world: World, source: int, distances: Array) -> None:
    """Write [LIDAR_LANES] distances, m, along level rays from an agent's centre."""
    eye = world.bodies[source]
    x, y, z = eye.x, eye.y, eye.z + AGENT_RADIUS
    for ray in range(LIDAR_LANES):
        distances[ray] = _FAR
    for index in range(world.info.first_wall + world.info.walls):
        body = world.bodies[index]
        if body.kind == AGENT:
            radius_squared = AGENT_RADIUS * AGENT_RADIUS - (body.z - eye.z) ** 2
            if index != source and radius_squared > ZERO:
                _scan_disc(body.x - x, body.y - y, radius_squared, distances)
        elif body.kind != EMPTY and z < body.height:
            if body.kind == PILLAR:
                _scan_disc(body.x - x, body.y - y, body.half_x**2, distances)
            else:
                _scan_solid(body, x, y, z, distances)
    for ray in range(LIDAR_LANES):
        distances[ray] = distances[ray] if distances[ray] < _FAR else LIDAR_MISS


@rule
def _scan_disc(x: float, y: float, radius_squared: float, distances: Array) -> None:
    outside = x * x + y * y - radius_squared
    for ray in range(LIDAR_LANES):
        nearest = x * _RAY_X[ray] + y * _RAY_Y[ray]
        inside = nearest * nearest - outside
        hit = max(nearest - math.sqrt(abs(inside)), ZERO)
        distances[ray] = min(distances[ray], hit if min(inside, nearest) > ZERO else _FAR)


@rule
def _scan_solid(body: Body, x: float, y: float, z: float, distances: Array) -> None:
    # A level slice through a wedge is a rectangle, shortened at the low end.
    cut = body.half_x * z / body.height if body.kind == RAMP else ZERO
    cos, sin, half_x, half_y = body.cos, body.sin, body.half_x - cut, body.half_y
    x, y = x - body.x - cos * cut, y - body.y - sin * cut
    if cos == ZERO or sin == ZERO:  # Most walls, and objects not yet moved: no division needed.
        half_x, half_y = (half_y, half_x) if cos == ZERO else (half_x, half_y)
        for ray in range(LIDAR_LANES):
            span = _through_rectangle(x, y, half_x, half_y, _INVERSE_X[ray], _INVERSE_Y[ray])
            distances[ray] = min(distances[ray], _first_hit(span))
    else:
        along, across = to_local(body, x, y)
        for ray in range(LIDAR_LANES):
            inverse_along = _inverse(cos * _RAY_X[ray] + sin * _RAY_Y[ray])
            inverse_across = _inverse(cos * _RAY_Y[ray] - sin * _RAY_X[ray])
            span = _through_rectangle(along, across, half_x, half_y, inverse_along, inverse_across)
            distances[ray] = min(distances[ray], _first_hit(span))


@rule
def _first_hit(span: tuple[float, float]) -> float:
    enter = max(span[0], ZERO)
    return enter if enter < span[1] else _FAR
