"""The state of one world. Units are m, kg, s and radians; every moving body weighs 1 kg."""

import math
from typing import Any, NamedTuple

import numpy as np

from hideseek.envs.physics.rules import HALF, ONE, TINY, TWO, ZERO, clamp, f32, rule
from hideseek.replay import PILLAR, RAMP

STEP_SECONDS = 0.075
SUBSTEPS = 6
DT = f32(STEP_SECONDS / SUBSTEPS)
GRAVITY = f32(50)
FLOOR_FRICTION = f32(0.2)
AGENT_RADIUS = f32(0.15)

Body = Any
"""One record of BODY. Its fields are attributes, in Python and in kernels alike."""
Array = Any
"""A NumPy array, or its counterpart on the GPU."""


def record(integers: str, floats: str) -> np.dtype:
    """Return a record of 4-byte fields, so that a tensor of words can hold it."""
    fields = [(name, "<i4") for name in integers.split()]
    return np.dtype(fields + [(name, "<f4") for name in floats.split()], align=True)


BODY = record(
    integers=(
        "kind "  # One of the kinds in `hideseek.replay`; EMPTY marks an unused slot.
        "moving "  # It has moved in this substep. Bodies at rest cost almost nothing.
        "team "
        "active "  # An agent's actions count.
        "held "  # The object that an agent grips, or NOBODY.
        "support "  # The body that an agent stands on, or NOBODY on the floor and in the air.
        "lockable "
        "lock_team "  # The team that has an object locked, or NOBODY.
        "lock_agent "  # The agent that locked it last.
        "always_seen"  # A marker is observed through walls and from behind.
    ),
    floats=(
        "x y z "  # Centre in the plane, and height of the underside.
        "cos sin "  # Heading. An agent faces along it, and a ramp rises along it.
        "vx vy vz spin "
        "half_x half_y height "  # Half sizes along and across the heading.
        "extent_x extent_y "  # Half sides of a world-aligned box that holds it at any heading.
        "friction "
        "inverse_mass inverse_inertia "  # As the solver sees them: 0 for walls and locked objects.
        "last_x last_y last_cos last_sin turned "  # Pose before this substep; angle turned since.
        "force_x force_y torque "  # An agent's drive.
        "traction "  # Friction coefficient under an agent's feet; 0 in the air.
        "grip_x grip_y grip_cos grip_sin "  # Pose of the held object in its holder's frame.
        "spawn_x spawn_y "
        "value "  # A marker's one number, such as the bites left in food.
        "reward earned"  # What an agent is paid in this step, and has been in this episode.
    ),
)

INFO = record(
    integers=(
        # Slots run agents, boxes, ramps, walls, markers, doors. Each kind fills from its start.
        "first_box first_ramp first_wall first_marker first_door "
        "boxes ramps walls markers doors "
        "step steps prep_steps "
        "lock_rule "
        "done "  # A scenario sets this to end the episode early.
        "fault "  # Why the layout failed; see `arena.layout`.
        "redraws "  # Failed attempts at this episode's layout.
        "seed_low seed_high episode draws"  # The world's random stream.
    ),
    floats="",
)


class World(NamedTuple):
    info: Any
    """One record of INFO."""
    bodies: Array
    """[body] records of BODY."""
    sees: Array
    """[agent, body] bool, as of the last step."""


@rule
def to_local(body: Body, x: float, y: float) -> tuple[float, float]:
    """Return a world vector's parts along and across the body's heading."""
    return body.cos * x + body.sin * y, body.cos * y - body.sin * x


@rule
def to_world(body: Body, along: float, across: float) -> tuple[float, float]:
    return body.cos * along - body.sin * across, body.sin * along + body.cos * across


@rule
def turn(body: Body, angle: float) -> None:
    """Turn by a small angle. A series, unlike sin and cos, is fast and alike on every device."""
    angle = clamp(angle, HALF)
    cos, sin = to_world(body, ONE - HALF * angle * angle, angle - angle * angle * angle / f32(6))
    length_error = f32(1.5) - HALF * (cos * cos + sin * sin)
    body.cos, body.sin = cos * length_error, sin * length_error
    body.turned += angle


@rule
def top_at(solid: Body, along: float) -> float:
    """Return the height of a solid's top at a distance along its heading from its centre."""
    if solid.kind == RAMP:
        return solid.height * (clamp(along, solid.half_x) + solid.half_x) / (TWO * solid.half_x)
    return solid.height


@rule
def is_above(agent: Body, solid: Body) -> bool:
    """Say whether an agent can only meet a solid's top, rather than its upright sides."""
    along, _ = to_local(solid, agent.x - solid.x, agent.y - solid.y)
    return agent.z + AGENT_RADIUS > top_at(solid, along)


@rule
def gap_to(solid: Body, x: float, y: float) -> tuple[float, float]:
    """Return the vector from the nearest point of a solid's footprint to (x, y), in its frame."""
    along, across = to_local(solid, x - solid.x, y - solid.y)
    return gap_from(solid, along, across)


@rule
def gap_from(solid: Body, along: float, across: float) -> tuple[float, float]:
    """Like `gap_to`, for a point that is already in the solid's frame."""
    if solid.kind == PILLAR:
        outside = max(ZERO, ONE - solid.half_x / (length(along, across) + TINY))
        return along * outside, across * outside
    return along - clamp(along, solid.half_x), across - clamp(across, solid.half_y)


@rule
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@rule
def set_free(body: Body) -> None:
    """Give an object the mass and inertia of a uniform slab."""
    body.inverse_mass = ONE
    body.inverse_inertia = f32(3) / (body.half_x * body.half_x + body.half_y * body.half_y)
