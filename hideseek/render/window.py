"""Opening a window, and running a viewer in it."""

import os

import pygame

from hideseek.errors import InputError
from hideseek.render.viewer import Viewer

FRAMES_PER_SECOND = 60
SMALLEST = (320, 240)
LONGEST_FRAME = 0.1
"""Seconds. After a longer wait, such as for loading, play goes on from where it was."""


class NoWindow(InputError):
    pass


def open_window(size: tuple[int, int], caption: str, flags: int = 0) -> pygame.Surface:
    try:
        pygame.display.init()
        # With no display, SDL quietly picks a driver that shows nothing.
        invisible = pygame.display.get_driver() in ("dummy", "offscreen")
        if invisible and "SDL_VIDEODRIVER" not in os.environ:
            raise pygame.error("there is no display")
        pygame.display.set_caption(caption)
        return pygame.display.set_mode(size, flags)
    except pygame.error as error:
        pygame.display.quit()
        raise NoWindow(f"No window can open ({error}).") from None


def show(viewer: Viewer, size: tuple[int, int]) -> None:
    screen, clock = open_window(size, "hideseek", pygame.RESIZABLE), pygame.Clock()
    pygame.key.set_repeat(300, 60)
    try:
        while viewer.open:
            for event in pygame.event.get():
                viewer.handle(event)
            if screen.width >= SMALLEST[0] and screen.height >= SMALLEST[1]:
                viewer.draw(screen)
            pygame.display.flip()
            viewer.advance(min(clock.tick(FRAMES_PER_SECOND) / 1000, LONGEST_FRAME))
    finally:
        pygame.display.quit()
