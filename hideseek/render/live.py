"""Drawing an environment's scenes as they happen, for PettingZoo's `render`."""

import numpy as np
import pygame

from hideseek.render.painter import pixels
from hideseek.render.projector import Projector
from hideseek.render.window import open_window
from hideseek.replay import Frame, Scene, Setting


class LiveView:
    def __init__(self, setting: Setting, first: Scene | Frame, in_window: bool) -> None:
        self._projector, self._clock = Projector(setting, first), pygame.Clock()
        self._rate = 1 / setting.step_seconds
        self._screen = open_window(self._projector.size, setting.title) if in_window else None

    def show(self, scene: Scene | Frame) -> np.ndarray | None:
        """Show a scene in the window, in real time; or with no window, return its pixels."""
        picture = self._projector.show(scene)
        if self._screen is None:
            return pixels(picture)
        pygame.event.pump()
        self._screen.blit(picture)
        pygame.display.flip()
        self._clock.tick(self._rate)
        return None

    def close(self) -> None:
        if self._screen is not None:
            pygame.display.quit()
