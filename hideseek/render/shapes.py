"""The geometry of a scene's bodies: their outlines, what hides what, and where rays stop."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hideseek.render.camera import Camera
from hideseek.replay import AGENT, BOX, PILLAR, RAMP, WALL, Scene

SOLIDS = (AGENT, BOX, RAMP, WALL, PILLAR)
_ROUND = [1j ** (step / 6) for step in range(24)]
_TOUCH = 1e-3


class Shape(NamedTuple):
    """A body in plain Python numbers, which are far quicker to draw from than records."""

    index: int  # type: ignore[assignment]
    kind: int
    team: int
    active: int
    held: int
    lock_team: int
    centre: complex
    z: float
    heading: complex
    half_x: float
    half_y: float
    height: float
    value: float

    @property
    def is_round(self) -> bool:
        return self.kind in (AGENT, PILLAR)

    @property
    def middle(self) -> float:
        """The height of its centre, from which an agent looks."""
        return self.z + self.height / 2

    def outline(self, start: float = -1, stop: float = 1) -> list[complex]:
        """Return its footprint, anticlockwise; or the part between shares of its half length."""
        if self.is_round:
            return [self.centre + self.half_x * direction for direction in _ROUND]
        along, across = self.heading * self.half_x, self.heading * 1j * self.half_y
        back, front = self.centre + start * along, self.centre + stop * along
        return [back - across, front - across, front + across, back + across]

    def top_at(self, place: complex) -> float:
        """Return the height, at any place, of the plane that its top lies in."""
        if self.kind != RAMP:
            return self.z + self.height
        along = ((place - self.centre) * self.heading.conjugate()).real
        return self.height * (along / self.half_x + 1) / 2

    def covers(self, place: complex) -> bool:
        local = (place - self.centre) * self.heading.conjugate()
        if self.is_round:
            return abs(local) <= self.half_x
        return abs(local.real) <= self.half_x + _TOUCH and abs(local.imag) <= self.half_y + _TOUCH


def shapes_of(scene: Scene) -> list[Shape]:
    """Return every slot's shape, in order."""
    return [
        Shape(index, *whole, complex(x, y), z, complex(cos, sin), half_x, half_y, height, value)  # type: ignore[call-arg]
        for index, (*whole, x, y, z, cos, sin, half_x, half_y, height, value, _) in enumerate(
            scene.bodies.tolist()
        )
    ]


@functools.lru_cache(maxsize=16)
def butted(walls: tuple[Shape, ...]) -> list[Shape]:
    """Cut back each wall's end that is buried in another, so that one is always in front."""
    cut = list(walls)
    for at in reversed(range(len(cut))):
        for sign in (1, -1):
            wall = cut[at]
            end = wall.centre + sign * wall.heading * (wall.half_x - 10 * _TOUCH)
            for other in cut:
                normal = other.heading * 1j
                crosses = abs((normal * wall.heading.conjugate()).real) > 0.99
                if other is not wall and crosses and other.covers(end):
                    reach = ((other.centre - wall.centre) * (sign * wall.heading).conjugate()).real
                    loss = min(wall.half_x - reach + other.half_y, 2 * wall.half_x - _TOUCH) / 2
                    cut[at] = wall._replace(
                        centre=wall.centre - sign * wall.heading * loss, half_x=wall.half_x - loss
                    )
                    break
    return cut


def back_to_front(solids: Sequence[Shape], camera: Camera) -> list[Shape]:
    """Order solids so that painting them in turn gives the right overlaps.

    Sorting by centres fails for long bodies. So two that share a column of the picture are compared
    within it, each by the line that joins its leftmost and rightmost points.
    """
    if not solids:
        return []
    ends = []
    for solid in solids:
        turned = [corner * camera.turn for corner in solid.outline()]
        ends.append([end(turned, key=lambda z: z.real) for end in (min, max)])
    left, right = np.array(ends).T
    start = np.maximum.outer(left.real, left.real)
    stop = np.minimum.outer(right.real, right.real)
    slope = (right - left).imag / np.maximum((right - left).real, _TOUCH)
    depth = left.imag[:, None] + ((start + stop) / 2 - left.real[:, None]) * slope[:, None]
    meet = stop - start > _TOUCH
    covers = meet & (depth < depth.T)  # [i, j]: i is painted after j.
    for at, agent in enumerate(solids):
        if agent.kind == AGENT:
            for under in np.flatnonzero(meet[at]).tolist():
                if under != at and agent.middle > solids[under].top_at(agent.centre):
                    covers[at, under], covers[under, at] = True, False
    waiting, order = covers.sum(1), []
    for _ in solids:  # The fewest, not none, so that a cycle costs one overlap and no more.
        order.append(solids[next_one := int(waiting.argmin())])
        waiting -= covers[:, next_one]
        waiting[next_one] = 2 * len(solids)
    return order


def cast(eye: Shape, directions: NDArray[np.complex128], shapes: Sequence[Shape]) -> NDArray:
    """Return how far level rays from an agent's centre go, m, or infinity.

    Args:
        directions: [ray], each of length 1.
    """
    level, slabs, discs = eye.middle, [], []
    for shape in shapes:
        if (
            shape.kind not in SOLIDS
            or shape is eye
            or not shape.z <= level < shape.z + shape.height
        ):
            continue
        offset = shape.centre - eye.centre
        if shape.is_round:
            rise = level - shape.middle if shape.kind == AGENT else 0
            discs.append((offset, shape.half_x**2 - rise**2))
        else:  # A level slice through a wedge is a rectangle, shortened at the low end.
            cut = shape.half_x * level / shape.height if shape.kind == RAMP else 0
            half = complex(shape.half_x - cut, shape.half_y)
            slabs.append((offset + cut * shape.heading, shape.heading.conjugate(), half))
    distances = np.full(len(directions), np.inf)
    if slabs:
        centres, unturn, halves = np.array(slabs).T[..., None]
        # Viewed as floats, each complex number is its parts along and across the slab.
        inverse = 1 / ((directions * unturn).view(float).reshape(len(slabs), -1, 2) + 1e-12)
        middle = (centres * unturn)[..., None].view(float) * inverse
        slack = np.ascontiguousarray(halves)[..., None].view(float) * np.abs(inverse)
        near, far = middle - slack, middle + slack
        enter = np.maximum(np.maximum(near[..., 0], near[..., 1]), 0)
        distances = np.where(enter < np.minimum(far[..., 0], far[..., 1]), enter, np.inf).min(0)
    if discs:
        centres, radii_squared = np.array(discs).T[..., None]
        local = centres * directions.conj()
        inside = radii_squared.real - local.imag**2
        enter = np.maximum(local.real - np.sqrt(np.abs(inside)), 0)
        hits = np.where((inside > 0) & (local.real > 0), enter, np.inf)
        distances = np.minimum(distances, hits.min(0))
    return distances
