"""Drawing an environment's scenes as they happen, for PettingZoo's `render`."""

import numpy as np
import pygame

from hideseek.render.painter import Painter, pixels
from hideseek.render.window import open_window
from hideseek.replay import Scene, Setting


class LiveView:
    def __init__(self, setting: Setting, in_window: bool) -> None:
        self._painter, self._clock = Painter(setting), pygame.Clock()
        self._screen = open_window(self._painter.size, setting.title) if in_window else None

    def show(self, scene: Scene) -> np.ndarray | None:
        """Show a scene in the window, in real time; or with no window, return its pixels."""
        picture = self._painter.draw(scene)
        if self._screen is None:
            return pixels(picture)
        pygame.event.pump()
        self._screen.blit(picture)
        pygame.display.flip()
        self._clock.tick(1 / self._painter.setting.step_seconds)
        return None

    def close(self) -> None:
        if self._screen is not None:
            pygame.display.quit()
