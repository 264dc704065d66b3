"""From the world to pixels. Places in the plane are complex numbers, in metres."""

import cmath
import math
from collections.abc import Sequence

VIEWS = {"angled": (-30.0, 56.0), "top": (0.0, 90.0)}
"""Each view's turn about the vertical, and its elevation, in degrees. Being above 45°, the angled
one sees a ramp's slope from every side."""
MARGIN, HEADROOM = 0.12, 0.7
"""Left free around the bodies, and above the floor, m."""

Point = tuple[float, float]


class Camera:
    """An orthographic view that holds some places in a picture of a given size."""

    def __init__(
        self, view: str, size: Point, places: Sequence[complex], centre: complex | None = None
    ) -> None:
        turn, elevation = map(math.radians, VIEWS[view])
        self.turn = cmath.rect(1, turn)
        """Times a place, this gives its distance to the right, and away from the viewer."""
        self.sin, self.cos = math.sin(elevation), round(math.cos(elevation), 9)
        turned = [place * self.turn for place in places]
        across, up = [z.real for z in turned], [z.imag * self.sin for z in turned]
        low = complex(min(across), min(up))
        high = complex(max(across), max(up) + HEADROOM * self.cos)
        span = high - low + 2 * MARGIN * (1 + 1j)
        self.scale = min(size[0] / span.real, size[1] / span.imag)
        """Pixels in a metre."""
        middle = (low + high) / 2
        if centre is not None:
            middle = complex((centre * self.turn).real, (centre * self.turn).imag * self.sin)
        self._x = size[0] / 2 - middle.real * self.scale
        self._y = size[1] / 2 + middle.imag * self.scale

    def point(self, place: complex, z: float = 0.0) -> Point:
        turned = place * self.turn
        return (
            self._x + turned.real * self.scale,
            self._y - (turned.imag * self.sin + z * self.cos) * self.scale,
        )

    def faces_viewer(self, normal: complex, up: float = 0.0) -> bool:
        return up * self.sin - (normal * self.turn).imag * self.cos > 1e-6
