"""Drawing in the world's coordinates. All is drawn at twice the size, then shrunk to smooth it."""

import math
from collections.abc import Iterable, Sequence

import pygame
from pygame import Color, Surface

from hideseek.render.camera import Camera, Point

SUPERSAMPLE = 2
_CIRCLE = [1j ** (step / 8) for step in range(32)]


class Canvas:
    camera: Camera

    def __init__(self, size: tuple[int, int]) -> None:
        self.surface = Surface((size[0] * SUPERSAMPLE, size[1] * SUPERSAMPLE), depth=32)
        self._layer = Surface(self.surface.size, pygame.SRCALPHA)

    def polygon(self, colour: Color, points: Sequence[Point]) -> None:
        pygame.draw.polygon(self.surface, colour, points)

    def patch(self, colour: Color, places: Iterable[complex], z: float = 0.0) -> None:
        """Fill a level polygon."""
        self.polygon(colour, [self.camera.point(place, z) for place in places])

    def disc(self, colour: Color, centre: complex, radius: float, z: float = 0.0) -> None:
        self.patch(colour, [centre + radius * direction for direction in _CIRCLE], z)

    def tint(self, colour: Color, opacity: float, points: Sequence[Point]) -> None:
        """Fill a polygon that shows what is under it."""
        area = pygame.draw.polygon(self._layer, (*colour[:3], round(255 * opacity)), points)
        self.surface.blit(self._layer, area, area)
        self._layer.fill((0, 0, 0, 0), area)

    def ball(self, colour: Color, point: Point, radius: float, rim: float = 0.0) -> None:
        """Fill a circle that faces the viewer, or only a `rim` of it. Sizes are in metres."""
        scale = self.camera.scale
        pygame.draw.circle(self.surface, colour, point, radius * scale, math.ceil(rim * scale))

    def line(self, colour: Color, start: Point, stop: Point, width: float) -> None:
        """Args: width: m."""
        first, last = complex(*start), complex(*stop)
        if first != last:
            side = (
                0.5j * max(width * self.camera.scale - 1, 0.5) * (last - first) / abs(last - first)
            )
            corners = (first - side, first + side, last + side, last - side)
            self.polygon(colour, [(corner.real, corner.imag) for corner in corners])

    def hairline(self, colour: Color, start: Point, stop: Point) -> None:
        pygame.draw.line(self.surface, colour, start, stop, SUPERSAMPLE)

    def border(self, colour: Color, points: Sequence[Point], width: float) -> None:
        for start, stop in zip(points, [*points[1:], points[0]], strict=True):
            self.line(colour, start, stop, width)
            self.ball(colour, start, width / 2)

    def shrink_onto(self, target: Surface) -> None:
        target.blit(pygame.transform.smoothscale(self.surface, target.size))
