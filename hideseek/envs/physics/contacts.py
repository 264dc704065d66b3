"""Finding where two bodies overlap in the plane.

Which side a body is on comes from where it began the substep, not from where it is now. So a fast
body that ends up deep in a thin wall, or beyond it, is still sent back the way it came.
"""

import math

from hideseek.envs.physics.bodies import (
    AGENT_RADIUS,
    Body,
    is_above,
    length,
    to_local,
    to_world,
)
from hideseek.envs.physics.rules import ONE, TINY, TWO, ZERO, clamp, rule
from hideseek.replay import AGENT, PILLAR

Contact = tuple[float, float, float, float, float]
"""Depth (none if not positive), the unit normal from the second body to the first, and a point."""

NO_CONTACT = (ZERO, ZERO, ZERO, ZERO, ZERO)


@rule
def are_near(first: Body, second: Body) -> bool:
    # One branch in place of two that the processor could not predict.
    return (abs(first.x - second.x) < first.extent_x + second.extent_x) & (
        abs(first.y - second.y) < first.extent_y + second.extent_y
    )


@rule
def find_contact(first: Body, second: Body) -> Contact:
    """Return the contact of two bodies. If only one is an agent, it must be the first."""
    if first.kind != AGENT:
        if second.kind != PILLAR:
            return _two_rectangles(first, second)
        depth, normal_x, normal_y, x, y = _disc_and_rectangle(second, first)
        return depth, -normal_x, -normal_y, x, y
    if not meet_in_plane(first, second):
        return NO_CONTACT
    if second.kind == AGENT or second.kind == PILLAR:
        return _two_discs(first, second)
    return _disc_and_rectangle(first, second)


@rule
def meet_in_plane(agent: Body, other: Body) -> bool:
    """The filter by height: whether an agent and another body can collide in the planar solve."""
    if other.kind == AGENT:
        return abs(agent.z - other.z) < TWO * AGENT_RADIUS
    return not is_above(agent, other)


@rule
def _two_discs(first: Body, second: Body) -> Contact:
    # Spheres at different heights come closer in the plane before they touch.
    rise = first.z - second.z if second.kind == AGENT else ZERO
    width_squared = (first.half_x + second.half_x) ** 2 - rise**2
    x, y = first.x - second.x, first.y - second.y
    if x * x + y * y >= width_squared:
        return NO_CONTACT
    if x * (first.last_x - second.last_x) + y * (first.last_y - second.last_y) > ZERO:
        normal_x, normal_y = x, y
    else:
        normal_x, normal_y = first.last_x - second.last_x + TINY, first.last_y - second.last_y
    scale = ONE / length(normal_x, normal_y)
    normal_x, normal_y = normal_x * scale, normal_y * scale
    depth = math.sqrt(width_squared) - x * normal_x - y * normal_y
    return (
        depth,
        normal_x,
        normal_y,
        first.x - normal_x * first.half_x,
        first.y - normal_y * first.half_x,
    )


@rule
def _disc_and_rectangle(disc: Body, solid: Body) -> Contact:
    along, across = to_local(solid, disc.x - solid.x, disc.y - solid.y)
    was_along, was_across = to_local(solid, disc.last_x - solid.last_x, disc.last_y - solid.last_y)
    side_along, side_across = math.copysign(ONE, was_along), math.copysign(ONE, was_across)
    out_along = along * side_along - solid.half_x
    out_across = across * side_across - solid.half_y
    if out_along > ZERO or out_across > ZERO:
        out_along, out_across = max(out_along, ZERO), max(out_across, ZERO)
        distance = length(out_along, out_across)
        if distance >= disc.half_x:
            return NO_CONTACT
        out_along, out_across = out_along / distance, out_across / distance
    elif abs(was_along) - solid.half_x > abs(was_across) - solid.half_y:
        distance, out_along, out_across = out_along, ONE, ZERO
    else:
        distance, out_along, out_across = out_across, ZERO, ONE
    normal_x, normal_y = to_world(solid, out_along * side_along, out_across * side_across)
    point_x, point_y = disc.x - normal_x * disc.half_x, disc.y - normal_y * disc.half_x
    return disc.half_x - distance, normal_x, normal_y, point_x, point_y


@rule
def _two_rectangles(first: Body, second: Body) -> Contact:
    # The face that they came through is the one with the least overlap before the move.
    touches, second_overlap, second_x, second_y, second_along = _entry_face(second, first)
    if not touches:
        return NO_CONTACT
    touches, first_overlap, first_x, first_y, first_along = _entry_face(first, second)
    if not touches:
        return NO_CONTACT
    if second_overlap <= first_overlap:
        return _edge_on_face(second, first, second_x, second_y, second_along)
    depth, normal_x, normal_y, x, y = _edge_on_face(first, second, first_x, first_y, first_along)
    return depth, -normal_x, -normal_y, x, y


@rule
def _entry_face(owner: Body, other: Body) -> tuple[bool, float, float, float, bool]:
    """Test the two axes of `owner`.

    Returns:
        Whether the rectangles overlap on both; then, for the face of `owner` with the lesser
        overlap before the move, that overlap, its normal and whether that is along the heading.
    """
    cos, sin = to_local(owner, other.cos, other.sin)
    reach_along = owner.half_x + other.half_x * abs(cos) + other.half_y * abs(sin)
    reach_across = owner.half_y + other.half_x * abs(sin) + other.half_y * abs(cos)
    along, across = to_local(owner, other.x - owner.x, other.y - owner.y)
    was_along, was_across = to_local(
        owner, other.last_x - owner.last_x, other.last_y - owner.last_y
    )
    side_along, side_across = math.copysign(ONE, was_along), math.copysign(ONE, was_across)
    touches = along * side_along < reach_along and across * side_across < reach_across
    overlap_along, overlap_across = reach_along - abs(was_along), reach_across - abs(was_across)
    if overlap_along < overlap_across:
        return touches, overlap_along, owner.cos * side_along, owner.sin * side_along, True
    return touches, overlap_across, -owner.sin * side_across, owner.cos * side_across, False


@rule
def _edge_on_face(
    owner: Body, other: Body, normal_x: float, normal_y: float, is_end: bool
) -> Contact:
    """Return the contact of the edge of `other` that meets a face of `owner`."""
    face, half_width = (owner.half_x, owner.half_y) if is_end else (owner.half_y, owner.half_x)
    # In the face's frame: `out` is along its normal, and `side` is along the face.
    x, y = other.x - owner.x, other.y - owner.y
    centre_out, centre_side = x * normal_x + y * normal_y, y * normal_x - x * normal_y
    cos, sin = to_local(other, normal_x, normal_y)
    along, across = -math.copysign(other.half_x, cos), -math.copysign(other.half_y, sin)
    next_along, next_across = (along, -across) if abs(cos) > abs(sin) else (-along, across)
    corner_out = centre_out + along * cos + across * sin
    corner_side = centre_side + across * cos - along * sin
    next_out = centre_out + next_along * cos + next_across * sin
    next_side = centre_side + next_across * cos - next_along * sin
    # Cut the edge to the width of the face.
    slope = (next_out - corner_out) / (next_side - corner_side)
    deep_side, shallow_side = clamp(corner_side, half_width), clamp(next_side, half_width)
    deep = face - corner_out - slope * (deep_side - corner_side)
    shallow = face - corner_out - slope * (shallow_side - corner_side)
    share = _share_of_second(owner, other, centre_side, deep_side, shallow_side, deep, shallow)
    side = deep_side + share * (shallow_side - deep_side)
    point_x = owner.x + face * normal_x - side * normal_y
    point_y = owner.y + face * normal_y + side * normal_x
    return deep + share * (shallow - deep), normal_x, normal_y, point_x, point_y


@rule
def _share_of_second(
    owner: Body,
    other: Body,
    centre: float,
    first: float,
    second: float,
    first_depth: float,
    second_depth: float,
) -> float:
    """Return the share of the push that the second of two contact points on a face must take.

    One push at that point between them clears both at once, so a box that lands flat stays flat.
    `centre` (of `other`), `first` and `second` are distances along the face from its middle.
    """
    mass = owner.inverse_mass + other.inverse_mass
    own, others = owner.inverse_inertia, other.inverse_inertia
    at_first = mass + own * first * first + others * (first - centre) ** 2
    at_second = mass + own * second * second + others * (second - centre) ** 2
    between = mass + own * first * second + others * (first - centre) * (second - centre)
    first_push = max(at_second * first_depth - between * second_depth, ZERO)
    second_push = max(at_first * second_depth - between * first_depth, ZERO)
    return second_push / (first_push + second_push + TINY)
