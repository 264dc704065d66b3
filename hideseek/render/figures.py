"""How each kind of body looks."""

import cmath
from collections.abc import Sequence

from pygame import Color

from hideseek.render import style
from hideseek.render.canvas import Canvas
from hideseek.render.shapes import Shape
from hideseek.replay import AGENT, BOX, NOBODY, RAMP

TOWARD_LIGHT = cmath.rect(1, 2.9)
SHADOW_STEP = 0.42 * cmath.rect(1, -0.35)
"""How far a shadow falls for each metre of height."""
RAMP_BANDS = 10
_BLACK = Color("#151a26")


def shadow(canvas: Canvas, solid: Shape) -> None:
    feet = solid.outline()
    heads = [foot + SHADOW_STEP * solid.top_at(foot) for foot in feet]
    canvas.patch(style.SHADOW, heads)
    for at in range(len(feet)):
        if ((feet[at] - feet[at - 1]) * -1j * SHADOW_STEP.conjugate()).real > 0:
            canvas.patch(style.SHADOW, [feet[at - 1], feet[at], heads[at], heads[at - 1]])


def marker(canvas: Canvas, shape: Shape) -> None:
    """One with a value, such as food, is a disc. One without, such as a site, is a patch."""
    if shape.value > 0:
        canvas.disc(style.MARKER_COLOUR, shape.centre, shape.half_x)
        canvas.disc(style.MARKER_COLOUR.lerp(style.PAPER, 0.35), shape.centre, 0.7 * shape.half_x)
    else:
        corners = [canvas.camera.point(corner) for corner in shape.outline()]
        canvas.polygon(style.MARKER_COLOUR.lerp(style.FLOOR, 0.7), corners)
        canvas.border(style.MARKER_COLOUR, corners, 0.02)


def block(canvas: Canvas, solid: Shape) -> None:
    """Draw a box, wall, pillar or ramp. A ramp is darker where it is higher."""
    camera, feet = canvas.camera, solid.outline()
    colour = {BOX: style.BOX_COLOUR, RAMP: style.RAMP_HIGH}.get(solid.kind, style.WALL_COLOUR)
    low = [camera.point(foot) for foot in feet]
    high = [camera.point(foot, solid.top_at(foot)) for foot in feet]
    for at in range(len(feet)):
        normal = (feet[at] - feet[at - 1]) * -1j
        if camera.faces_viewer(normal):
            lit = (normal / abs(normal) * TOWARD_LIGHT.conjugate()).real
            side = [low[at - 1], low[at], high[at], high[at - 1]]
            canvas.polygon(colour.lerp(_BLACK, 0.27 - 0.17 * lit), side)
            if solid.kind in (BOX, RAMP):
                canvas.border(colour.lerp(_BLACK, 0.5), side, 0.012)
    if solid.kind == RAMP:
        for band in range(RAMP_BANDS):
            part = solid.outline(2 * band / RAMP_BANDS - 1)
            shade = style.RAMP_LOW.lerp(style.RAMP_HIGH, band / (RAMP_BANDS - 1))
            canvas.polygon(shade, [camera.point(place, solid.top_at(place)) for place in part])
    else:
        canvas.polygon(colour, high)
    if solid.lock_team != NOBODY:
        canvas.border(style.team_colour(solid.lock_team), high, 0.04)
        _padlock(canvas, solid)
    elif solid.kind in (BOX, RAMP):
        canvas.border(colour.lerp(_BLACK, 0.5), high, 0.012)


def _padlock(canvas: Canvas, solid: Shape) -> None:
    colour, scale = style.team_colour(solid.lock_team), canvas.camera.scale
    x, y = canvas.camera.point(solid.centre, solid.top_at(solid.centre))
    canvas.ball(style.PAPER, (x, y), 0.115)
    canvas.ball(colour, (x, y - 0.028 * scale), 0.05, 0.02)
    canvas.surface.fill(colour, (x - 0.06 * scale, y - 0.02 * scale, 0.125 * scale, 0.09 * scale))


def ground_under(agent: Shape, solids: Sequence[Shape]) -> float:
    under = [each for each in solids if each.kind != AGENT and each.covers(agent.centre)]
    tops = [each.top_at(agent.centre) for each in under]
    return max((top for top in tops if top < agent.middle), default=0.0)


def radius_of(canvas: Canvas, agent: Shape) -> float:
    """From straight above, only a larger size can show that an agent is raised."""
    return agent.half_x * (1 + (0 if canvas.camera.cos else 0.6 * min(max(agent.z, 0), 1.5)))


def footing(canvas: Canvas, agent: Shape, ground: float) -> None:
    """Draw an agent's shadow on what is beneath it, and a pointer the way that it faces."""
    camera, radius = canvas.camera, radius_of(canvas, agent)
    centre = agent.centre + (0 if camera.cos else SHADOW_STEP * (agent.middle - ground))
    canvas.tint(
        _BLACK, 0.2, [camera.point(centre - agent.centre + at, ground) for at in agent.outline()]
    )
    tips = (1.75, 0.9 + 0.55j, 0.9 - 0.55j)
    pointer = [agent.centre + agent.heading * radius * tip for tip in tips]
    canvas.patch(_colour_of(agent), pointer, agent.z)
    if agent.z > ground + 0.05:  # In the air.
        ends = (camera.point(agent.centre, ground), camera.point(agent.centre, agent.z))
        canvas.line(style.FAINT, *ends, 0.012)


def _colour_of(agent: Shape) -> Color:
    """One that cannot act is pale."""
    return style.team_colour(agent.team).lerp(style.FLOOR, 0 if agent.active else 0.55)


def sphere(canvas: Canvas, agent: Shape) -> None:
    camera, radius, colour = canvas.camera, radius_of(canvas, agent), _colour_of(agent)
    x, y = camera.point(agent.centre, agent.middle)
    shades = [colour.lerp(_BLACK, 0.22), colour.lerp(_BLACK, 0.1), colour]
    for shade, share in zip(
        [*shades, colour.lerp(style.PAPER, 0.14)], (1, 0.92, 0.8, 0.5), strict=True
    ):
        shift = 0.6 * (1 - share) * radius * camera.scale
        canvas.ball(shade, (x - shift, y - shift), radius * share)
    for side in (-0.34j, 0.34j):
        for shade, ahead, up, size in (
            (style.PAPER, 0.5, 0.62, 0.27),
            (style.INK, 0.6, 0.62, 0.13),
        ):
            outward = agent.heading * (ahead + side)
            point = camera.point(agent.centre + radius * outward, agent.middle + radius * up)
            canvas.ball(shade, point, radius * size)


def silhouette(canvas: Canvas, agent: Shape) -> None:
    """Draw an agent's rim, which stays visible behind a wall."""
    point = canvas.camera.point(agent.centre, agent.middle)
    canvas.ball(_colour_of(agent).lerp(_BLACK, 0.15), point, radius_of(canvas, agent), 0.02)
