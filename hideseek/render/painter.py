"""The top-down picture of a scene. Points in the plane are complex numbers, in metres."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pygame
from pygame import Color, Surface

from hideseek.replay import AGENT, BOX, MARKER, NOBODY, PILLAR, RAMP, WALL, Scene, Setting

# Blue and vermilion first: they stay distinct under each common colour blindness.
TEAMS = [Color(name) for name in ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9")]
PAPER, FLOOR, GRID = Color("#ffffff"), Color("#f4f2ed"), Color("#e7e4dc")
INK, FAINT, WALL_COLOUR = Color("#22262c"), Color("#757c87"), Color("#454c57")
BOX_COLOUR, MARKER_COLOUR = Color("#f0c24b"), Color("#5dbb63")
RAMP_LOW, RAMP_HIGH = Color("#e6dcef"), Color("#7a5c9e")

SUPERSAMPLE = 2
CONE_RADIUS = 1.8
"""How far a cone is drawn, m. Sight itself has no limit."""
MARGIN = 0.15
BAR_SHARE = 0.125
"""Height of the bar above the arena, as a share of the width."""

Body = Any


def _centre(body: Body) -> complex:
    return complex(body["x"], body["y"])


def _heading(body: Body) -> complex:
    return complex(body["cos"], body["sin"])


def _corners(body: Body, start: float = -1, stop: float = 1) -> list[complex]:
    """Return the corners of a body, or of its part between two shares of its half length."""
    half_x, half_y = float(body["half_x"]), float(body["half_y"])
    parts = ((start, -1), (stop, -1), (stop, 1), (start, 1))
    return [_centre(body) + _heading(body) * complex(x * half_x, y * half_y) for x, y in parts]


def _team_colour(team: int) -> Color:
    return TEAMS[team % len(TEAMS)]


class Painter:
    def __init__(self, setting: Setting, width: int = 640) -> None:
        pygame.font.init()
        self.setting = setting
        self.size = (width, 2 * round(width * (1 + BAR_SHARE) / 2))  # Video needs even sides.
        self._canvas = Surface((self.size[0] * SUPERSAMPLE, self.size[1] * SUPERSAMPLE))
        self._width = self._canvas.get_width()
        self._frame(np.zeros(0))
        self._font = pygame.Font(None, round(self._width * 0.04))

    def _frame(self, centres: np.ndarray) -> None:
        """Show the arena, and draw back as far as needed for bodies that have left it."""
        size, edge = self.setting.size, 0.25 + 0.25j
        places = np.concatenate([[0, size * (1 + 1j)], centres - edge, centres + edge])
        low, high = (complex(end(places.real), end(places.imag)) for end in (np.min, np.max))
        side = max((high - low).real, (high - low).imag) + 2 * MARGIN
        self._scale, self._corner = self._width / side, (low + high - side * (1 + 1j)) / 2

    def point(self, place: complex) -> tuple[float, float]:
        """Return where a place is on the supersampled canvas. y runs up."""
        offset = (complex(place) - self._corner) * self._scale
        return offset.real, self._canvas.get_height() - offset.imag

    def draw(self, scene: Scene) -> Surface:
        bodies = scene.bodies
        agents = sorted(np.flatnonzero(bodies["kind"] == AGENT), key=lambda at: bodies[at]["z"])
        moving = bodies[np.isin(bodies["kind"], (AGENT, BOX, RAMP))]
        self._frame(moving["x"] + 1j * moving["y"].astype(float))
        self._floor()
        for index in agents:
            self._cone(bodies[index], bodies)
        for kind, draw in ((MARKER, self._marker), (BOX, self._box), (RAMP, self._ramp)):
            for body in bodies[bodies["kind"] == kind]:
                draw(body)
        for body in bodies[bodies["kind"] == WALL]:
            self._polygon(WALL_COLOUR, _corners(body))
        for body in bodies[bodies["kind"] == PILLAR]:
            self._disc(WALL_COLOUR, _centre(body), body["half_x"])
        for body in bodies[bodies["lock_team"] != NOBODY]:
            self._padlock(body)
        for index in agents:
            self._links(scene, int(index))
        for index in agents:
            self._agent(bodies[index])
        self._bar(scene)
        return pygame.transform.smoothscale(self._canvas, self.size)

    def _polygon(self, colour: Color, places: Iterable[complex]) -> None:
        pygame.draw.polygon(self._canvas, colour, [self.point(place) for place in places])

    def _disc(self, colour: Color, place: complex, radius: float) -> None:
        pygame.draw.circle(self._canvas, colour, self.point(place), float(radius) * self._scale)

    def _line(self, colour: Color, start: complex, stop: complex, width: float) -> None:
        if start != stop:
            side = 0.5j * width * (stop - start) / abs(stop - start)
            self._polygon(colour, [start - side, start + side, stop + side, stop - side])

    def _outline(self, body: Body) -> None:
        locked = body["lock_team"] != NOBODY
        colour, width = (_team_colour(body["lock_team"]), 0.045) if locked else (FAINT, 0.012)
        corners = _corners(body)
        for start, stop in zip(corners, [*corners[1:], corners[0]], strict=True):
            self._line(colour, start, stop, width)
            self._disc(colour, start, width / 2)

    def _floor(self) -> None:
        size = self.setting.size
        self._canvas.fill(PAPER)
        self._polygon(FLOOR, [0, size, size * (1 + 1j), size * 1j])
        for metre in range(1, min(math.ceil(size), 100)):
            self._line(GRID, complex(metre, 0), complex(metre, size), 0.012)
            self._line(GRID, complex(0, metre), complex(size, metre), 0.012)

    def _cone(self, agent: Body, bodies: Any) -> None:
        """Tint the floor in front of an agent, less the shadows of what stands above its eye."""
        eye, radius = _centre(agent), CONE_RADIUS * self._scale
        layer = Surface((2 * radius, 2 * radius), pygame.SRCALPHA)

        def fill(colour: Color, offsets: Iterable[complex]) -> None:
            points = [
                (radius + z.real * self._scale, radius - z.imag * self._scale) for z in offsets
            ]
            pygame.draw.polygon(layer, colour, points)

        half = math.radians(self.setting.view_degrees) / 2
        arc = CONE_RADIUS * _heading(agent) * np.exp(1j * np.linspace(-half, half, 32))
        tint = _team_colour(agent["team"])
        fill(Color(tint.r, tint.g, tint.b, 30), [0j, *arc])
        eye_height = agent["z"] + agent["height"] / 2
        solid = np.isin(bodies["kind"], (BOX, RAMP, WALL, PILLAR)) & (bodies["height"] > eye_height)
        for body in bodies[solid]:
            start = 2 * eye_height / body["height"] - 1 if body["kind"] == RAMP else -1
            corners = [corner - eye for corner in _corners(body, start)]
            if body["kind"] == PILLAR:
                corners = list(_centre(body) - eye + body["half_x"] * 1j ** (np.arange(16) / 4))
            for first, second in zip(corners, [*corners[1:], corners[0]], strict=True):
                far = [z / (abs(z) + 1e-6) for z in (second, first)]
                far.insert(1, sum(far) / (abs(sum(far)) + 1e-6))
                fill(Color(0, 0, 0, 0), [first, second, *(z * 2 * self.setting.size for z in far)])
        x, y = self.point(eye)
        self._canvas.blit(layer, (x - radius, y - radius))

    def _marker(self, body: Body) -> None:
        """One with a value, such as food, is a disc. One without, such as a site, is a patch."""
        if body["value"] > 0:
            self._disc(MARKER_COLOUR, _centre(body), body["half_x"])
        else:
            self._polygon(MARKER_COLOUR.lerp(FLOOR, 0.55), _corners(body))

    def _box(self, body: Body) -> None:
        self._polygon(BOX_COLOUR, _corners(body))
        self._outline(body)

    def _ramp(self, body: Body) -> None:
        """Darker is higher."""
        bands = 8
        for band in range(bands):
            colour = RAMP_LOW.lerp(RAMP_HIGH, band / (bands - 1))
            self._polygon(colour, _corners(body, 2 * band / bands - 1))
        self._outline(body)

    def _padlock(self, body: Body) -> None:
        colour, centre = _team_colour(body["lock_team"]), _centre(body)
        self._disc(PAPER, centre, 0.125)
        self._disc(colour, centre + 0.03j, 0.052)
        self._disc(PAPER, centre + 0.03j, 0.03)
        corners = (-0.065 - 0.075j, 0.065 - 0.075j, 0.065 + 0.02j, -0.065 + 0.02j)
        self._polygon(colour, [centre + corner for corner in corners])

    def _links(self, scene: Scene, index: int) -> None:
        """Draw an agent's grip, and a dashed line to each opponent that it sees."""
        agent = scene.bodies[index]
        if agent["held"] != NOBODY:
            held = _centre(scene.bodies[agent["held"]])
            self._line(INK, _centre(agent), held, 0.04)
            self._disc(INK, held, 0.04)
        for other in scene.bodies[scene.sees[index]] if agent["active"] else ():
            if other["kind"] == AGENT and other["team"] != agent["team"]:
                start, offset = _centre(agent), _centre(other) - _centre(agent)
                dashes = min(math.ceil(abs(offset) / 0.16), 200)
                for dash in range(dashes):
                    begin, end = (start + offset * (dash + part) / dashes for part in (0, 0.5))
                    self._line(_team_colour(agent["team"]), begin, end, 0.022)

    def _agent(self, agent: Body) -> None:
        """A raised agent is drawn larger, above its shadow. One that cannot act is pale."""
        centre, height = _centre(agent), min(float(agent["z"]), 1.5)
        radius = agent["half_x"] * (1 + 0.6 * height)
        if height > 0.02:
            self._disc(FAINT, centre + height * (0.15 - 0.15j), agent["half_x"])
        colour = _team_colour(agent["team"]).lerp(FLOOR, 0 if agent["active"] else 0.55)
        self._disc(PAPER, centre, radius + 0.015)
        self._disc(colour, centre, radius)
        for side in (-0.36j, 0.36j):
            self._disc(PAPER, centre + _heading(agent) * radius * (0.45 + side), radius * 0.27)
            self._disc(INK, centre + _heading(agent) * radius * (0.55 + side), radius * 0.13)

    def _bar(self, scene: Scene) -> None:
        setting, canvas, width = self.setting, self._canvas, self._width
        left, right, row = 0.04 * width, 0.96 * width, 0.04 * width
        canvas.fill(PAPER, (0, 0, width, canvas.get_height() - width))

        def write(text: str, colour: Color, **anchor: tuple[float, float]) -> pygame.Rect:
            image = self._font.render(text[:80].replace("\0", " "), True, colour)
            return canvas.blit(image, image.get_rect(**anchor))

        write(setting.title, INK, topleft=(left, 0.5 * row))
        preparing = scene.step <= setting.prep_steps and setting.prep_steps
        phase = f"{'preparation, ' if preparing else ''}step {scene.step} of {setting.steps}"
        write(phase, FAINT, topright=(right, 1.5 * row))
        x = left
        for team, name in enumerate(setting.teams):
            members = scene.bodies[(scene.bodies["kind"] == AGENT) & (scene.bodies["team"] == team)]
            text = f"{name} {members['earned'].mean():+.3g}" if len(members) else name
            x = max(
                write(text, _team_colour(team), topleft=(x, 1.5 * row)).right + row, x + 5 * row
            )
        for colour, steps in (
            (GRID, setting.steps),
            (GRID.lerp(FAINT, 0.35), setting.prep_steps),
            (INK, scene.step),
        ):
            canvas.fill(colour, (left, 2.6 * row, (right - left) * steps / setting.steps, row / 6))


def pixels(surface: Surface) -> np.ndarray:
    """Return [height, width, 3] uint8 RGB."""
    data = np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), np.uint8)
    return data.reshape(surface.get_height(), surface.get_width(), 3)
