"""The picture of one scene, from either view."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pygame
from pygame import Surface

from hideseek.render import figures, overlays, style
from hideseek.render.camera import Camera
from hideseek.render.canvas import Canvas
from hideseek.render.shapes import Shape, back_to_front, butted, shapes_of
from hideseek.replay import AGENT, BOX, MARKER, PILLAR, RAMP, WALL, Scene, Setting

OVERLAYS = ("cones", "lidar", "trails", "attention", "value")
CONE_REACH = 1.8
"""How far a cone is drawn, m, unless its agent is followed. Sight itself has no limit."""
TALL, FAR_CUT, NEAR_CUT = 2.0, 0.6, 0.1
"""A wall above the first height is drawn only to the second, or in front to the third, m."""


@dataclass
class Look:
    """What a viewer has chosen to see."""

    view: str = "angled"
    overlays: set[str] = field(default_factory=lambda: {"cones"})
    followed: int | None = None
    """The slot of an agent whose perception alone is shown."""
    marked: int | None = None
    """The slot of an agent to point out."""


class Painter:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size, self.canvas = size, Canvas(size)

    def draw(
        self,
        target: Surface,
        setting: Setting,
        scene: Scene,
        look: Look,
        past: Sequence[Scene] = (),
    ) -> None:
        """Args: target: of this painter's size. past: the scenes that trails run through."""
        canvas, shapes = self.canvas, shapes_of(scene)
        agents = [shape for shape in shapes if shape.kind == AGENT]
        followed = next((agent for agent in agents if agent.index == look.followed), None)
        canvas.camera = self._camera(setting, shapes, look, followed)
        shown, perceivers = shapes, agents
        if followed:  # Walls go too: an agent knows them only by lidar.
            shown = [followed, *(shapes[at] for at in np.flatnonzero(scene.sees[followed.index]))]
            perceivers = [followed]
        solids = self._solids(shown, setting)

        self._floor(setting, solids)
        for agent in perceivers:
            if followed or ("cones" in look.overlays and agent.active):
                reach = 2 * setting.size if followed else CONE_REACH
                overlays.cone(canvas, agent, shapes, setting.view_degrees, reach)
            if followed or "lidar" in look.overlays:
                overlays.lidar(canvas, agent, shapes)
        for shape in shown:
            if shape.kind == MARKER:
                figures.marker(canvas, shape)
        for agent in perceivers if "trails" in look.overlays else ():
            overlays.trail(canvas, agent, past)
        self._bodies(solids)
        self._relations(scene, shapes, perceivers, look)
        canvas.shrink_onto(target)

    def _camera(
        self, setting: Setting, shapes: list[Shape], look: Look, followed: Shape | None
    ) -> Camera:
        """Show the arena, and draw back as far as needed for bodies that have left it."""
        places = [setting.size * corner for corner in (0j, 1 + 0j, 1 + 1j, 1j)]
        if not followed:
            moving = [shape for shape in shapes if shape.kind in (AGENT, BOX, RAMP)]
            places += [shape.centre + 0.15 * 1j**turn for shape in moving for turn in range(4)]
        return Camera(look.view, self.canvas.surface.size, places, followed and followed.centre)

    def _solids(self, shown: list[Shape], setting: Setting) -> list[Shape]:
        walls = butted(tuple(shape for shape in shown if shape.kind == WALL))
        solids = [shape for shape in shown if shape.kind in (AGENT, BOX, RAMP, PILLAR)]
        for wall in walls:
            if wall.height > TALL:
                outward = wall.centre - setting.size * (0.5 + 0.5j)
                in_front = self.canvas.camera.faces_viewer(outward)
                wall = wall._replace(height=NEAR_CUT if in_front else FAR_CUT)
            solids.append(wall)
        return solids

    def _floor(self, setting: Setting, solids: list[Shape]) -> None:
        canvas, size = self.canvas, setting.size
        point = canvas.camera.point
        canvas.surface.fill(style.PAPER)
        canvas.patch(style.FLOOR, [0, size, size * (1 + 1j), size * 1j])
        for metre in range(1, min(math.ceil(size), 100)):
            canvas.hairline(style.GRID, point(complex(metre, 0)), point(complex(metre, size)))
            canvas.hairline(style.GRID, point(complex(0, metre)), point(complex(size, metre)))
        for solid in solids:
            if solid.kind != AGENT:
                figures.shadow(canvas, solid)

    def _bodies(self, solids: list[Shape]) -> None:
        canvas = self.canvas
        grounds = {
            agent.index: figures.ground_under(agent, solids)
            for agent in solids
            if agent.kind == AGENT
        }
        on_floor = [agent for agent in solids if agent.kind == AGENT and agent.z < 0.01]
        for agent in on_floor:
            figures.footing(canvas, agent, 0.0)
        for solid in back_to_front(solids, canvas.camera):
            if solid.kind != AGENT:
                figures.block(canvas, solid)
                continue
            if solid not in on_floor:
                figures.footing(canvas, solid, grounds[solid.index])
            figures.sphere(canvas, solid)
        for agent in solids:
            if agent.kind == AGENT:
                figures.silhouette(canvas, agent)

    def _relations(
        self, scene: Scene, shapes: list[Shape], perceivers: list[Shape], look: Look
    ) -> None:
        canvas, slots = self.canvas, {agent.index for agent in perceivers}
        for source, target in overlays.sightings(scene):
            if source in slots:
                overlays.sight_line(canvas, shapes[source], shapes[target])
        for agent in perceivers:
            overlays.grip(canvas, agent, shapes)
            if "attention" in look.overlays and scene.attention is not None:
                overlays.attention(canvas, agent, shapes, scene.attention[agent.index])
            if agent.index == look.marked:
                canvas.ball(style.INK, canvas.camera.point(agent.centre, agent.middle), 0.26, 0.025)
        if "value" in look.overlays and scene.value is not None:
            for agent in perceivers:
                if math.isfinite(amount := float(scene.value[agent.index])):
                    overlays.value(canvas, agent, amount)


def pixels(surface: Surface) -> np.ndarray:
    """Return [height, width, 3] RGB."""
    flat = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
    return flat.reshape(surface.height, surface.width, 3).copy()
