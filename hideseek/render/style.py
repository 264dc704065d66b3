"""Colours and type. The hues are Okabe and Ito's, which stay distinct in colour blindness."""

import functools
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pygame
from pygame import Color

TEAMS = [Color(name) for name in ("#0072b2", "#d55e00", "#cc79a7", "#56b4e9", "#555555")]
PAPER, INK, FAINT = Color("#ffffff"), Color("#22262c"), Color("#757c87")
FLOOR, GRID, SHADOW = Color("#f3f1ec"), Color("#e5e2da"), Color("#d8d5ce")
WALL_COLOUR, BOX_COLOUR, MARKER_COLOUR = Color("#7d8796"), Color("#f7d154"), Color("#009e73")
RAMP_LOW, RAMP_HIGH = Color("#e9e0f2"), Color("#8a68b3")


def team_colour(team: int) -> Color:
    return TEAMS[team % len(TEAMS)]


# matplotlib's typeface covers most alphabets. Importing it, though, would take a second.
_MATPLOTLIB: Any = find_spec("matplotlib")
_TYPEFACE = Path(_MATPLOTLIB.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"


@functools.lru_cache(maxsize=512)
def _words(text: str, size: int, colour: tuple[int, ...]) -> pygame.Surface:
    pygame.font.init()  # Each time, and no font is kept: closing an environment may quit pygame.
    printable = "".join(each if each.isprintable() else " " for each in text[:200])
    return pygame.Font(_TYPEFACE, size).render(printable, True, colour)


def write(
    surface: pygame.Surface, text: str, size: float, colour: Color, **anchor: Any
) -> pygame.Rect:
    """Write a line `size` pixels high, placed by a pygame.Rect keyword such as `topleft`."""
    image = _words(text, max(round(size), 6), tuple(colour))
    surface.blit(image, place := image.get_rect(**anchor))
    return place
