"""What is drawn over the bodies: sight, grips, lidar, trails, attention and values."""

import math
from collections.abc import Sequence

import numpy as np

from hideseek.render import style
from hideseek.render.canvas import Canvas
from hideseek.render.shapes import SOLIDS, Shape, cast
from hideseek.replay import AGENT, LIDAR_RAYS, NOBODY, Scene

CONE_RAYS = 48
DASH = 0.16
_LIDAR_DIRECTIONS = np.exp(2j * np.pi * np.arange(LIDAR_RAYS) / LIDAR_RAYS)


def cone(
    canvas: Canvas, agent: Shape, shapes: Sequence[Shape], degrees: float, reach: float
) -> None:
    """Tint the floor in front of an agent, as far as level sight goes, up to `reach` metres."""
    near = [
        each
        for each in shapes
        if each.kind in SOLIDS
        and abs(each.centre - agent.centre) < reach + each.half_x + each.half_y
    ]
    # A ray passes just either side of every corner, so that edges stay sharp and steady.
    corners = [at for each in near if not each.is_round for at in each.outline()]
    bearings = np.angle((np.array(corners, complex) - agent.centre) * agent.heading.conjugate())
    half = math.radians(degrees) / 2
    bearings = bearings[np.abs(bearings) < half]
    angles = np.concatenate([np.linspace(-half, half, CONE_RAYS), bearings - 1e-4, bearings + 1e-4])
    directions = agent.heading * np.exp(1j * np.sort(angles))
    edge = agent.centre + directions * np.minimum(cast(agent, directions, near), reach)
    points = [canvas.camera.point(place) for place in (agent.centre, *edge.tolist())]
    canvas.tint(style.team_colour(agent.team), 0.15, points)


def sightings(scene: Scene) -> list[tuple[int, int]]:
    """Return each agent that can act with each opponent it sees, by the engine's own test."""
    agents = scene.bodies[: len(scene.sees)]
    rivals = (agents["team"][:, None] != agents["team"]) & (agents["kind"] == AGENT)
    seen = scene.sees[:, : len(agents)] & rivals & (agents["active"][:, None] != 0)
    return [(source, target) for source, target in np.argwhere(seen).tolist()]


def sight_line(canvas: Canvas, source: Shape, target: Shape) -> None:
    offset, rise = target.centre - source.centre, target.middle - source.middle
    length = max(abs(offset), 1e-6)
    aside = 0.025j * offset / length  # So that both lines show when two see each other.
    start = min(source.half_x / length, 0.4)
    dashes = min(math.ceil(length / DASH), 200)
    for dash in range(dashes):
        shares = (start + (1 - 2 * start) * (dash + part) / dashes for part in (0.2, 0.8))
        first, last = (
            canvas.camera.point(
                source.centre + aside + offset * share, source.middle + rise * share
            )
            for share in shares
        )
        canvas.line(style.team_colour(source.team), first, last, 0.028)


def grip(canvas: Canvas, agent: Shape, shapes: Sequence[Shape]) -> None:
    """Draw an arm from an agent to the top of what it holds."""
    if agent.held == NOBODY:
        return
    held = shapes[agent.held]
    local = (agent.centre - held.centre) * held.heading.conjugate()
    along = min(max(local.real, 0.06 - held.half_x), held.half_x - 0.06)
    across = min(max(local.imag, 0.06 - held.half_y), held.half_y - 0.06)
    place = held.centre + held.heading * complex(along, across)
    hand = complex(*canvas.camera.point(place, held.top_at(place)))
    body = complex(*canvas.camera.point(agent.centre, agent.middle))
    shoulder = body + (hand - body) * min(
        0.7 * agent.half_x * canvas.camera.scale / max(abs(hand - body), 1e-6), 1
    )
    canvas.line(style.INK, (shoulder.real, shoulder.imag), (hand.real, hand.imag), 0.035)
    canvas.ball(style.INK, (hand.real, hand.imag), 0.04)


def lidar_distances(agent: Shape, shapes: Sequence[Shape]) -> np.ndarray:
    return cast(agent, _LIDAR_DIRECTIONS, shapes)


def lidar(canvas: Canvas, agent: Shape, shapes: Sequence[Shape]) -> None:
    colour, point = style.team_colour(agent.team), canvas.camera.point
    distances = lidar_distances(agent, shapes).tolist()
    for direction, distance in zip(_LIDAR_DIRECTIONS.tolist(), distances, strict=True):
        hit = distance < math.inf
        end = point(agent.centre + direction * (distance if hit else 0.6), agent.z)
        canvas.hairline(colour.lerp(style.FLOOR, 0.6), point(agent.centre, agent.z), end)
        if hit:
            canvas.ball(colour, end, 0.03)


def trail(canvas: Canvas, agent: Shape, past: Sequence[Scene]) -> None:
    """Args: past: the last few scenes, oldest first."""
    bodies = [scene.bodies[agent.index] for scene in past]
    points = [
        canvas.camera.point(complex(body["x"], body["y"]), float(body["z"])) for body in bodies
    ]
    points.append(canvas.camera.point(agent.centre, agent.z))
    for age in range(1, len(points)):
        share = age / len(points)
        colour = style.team_colour(agent.team).lerp(style.FLOOR, 0.75 - 0.55 * share)
        canvas.line(colour, points[age - 1], points[age], 0.015 + 0.035 * share)


def attention(canvas: Canvas, agent: Shape, shapes: Sequence[Shape], weights: np.ndarray) -> None:
    """Join an agent to each body by a band as wide as its [body] weight."""
    colour, point = style.team_colour(agent.team).lerp(style.PAPER, 0.3), canvas.camera.point
    for index in np.flatnonzero(weights > 0.03).tolist():
        target, width = shapes[index], 0.1 * float(weights[index])
        end = point(target.centre, target.top_at(target.centre) if target.kind in SOLIDS else 0)
        canvas.line(colour, point(agent.centre, agent.z + agent.height), end, width)
        canvas.ball(colour, end, 0.05 + 1.5 * width, 0.01 + width / 4)


def value(canvas: Canvas, agent: Shape, amount: float) -> None:
    x, y = canvas.camera.point(agent.centre, agent.middle)
    scale = canvas.camera.scale
    place = {"midbottom": (x, y - 1.6 * agent.half_x * scale)}
    colour, text = style.team_colour(agent.team), f"{amount:+.1f}"
    box = style.write(canvas.surface, text, 0.17 * scale, colour, **place)
    canvas.surface.fill(style.PAPER, box.inflate(0.06 * scale, 0))
    style.write(canvas.surface, text, 0.17 * scale, colour, **place)
