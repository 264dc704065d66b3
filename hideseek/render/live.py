"""Drawing an environment's scenes as they happen, for PettingZoo's `render`."""

import numpy as np
import pygame

from hideseek.render.painter import Look, pixels
from hideseek.render.panel import Panel, natural_size
from hideseek.render.window import open_window
from hideseek.replay import Frame, Replay, Scene, Setting


class LiveView:
    def __init__(self, setting: Setting, in_window: bool) -> None:
        size, self._in_window = natural_size(640, "top"), in_window
        self._screen = open_window(size, setting.title) if in_window else pygame.Surface(size)
        self._panel, self._clock = (
            Panel(Replay(setting, []), self._screen.get_rect()),
            pygame.Clock(),
        )

    def show(self, scene: Scene | Frame) -> np.ndarray | None:
        """Show a scene in the window, in real time; or with no window, return its pixels."""
        if not self._in_window and not isinstance(scene, Scene):
            return scene
        replay = self._panel.replay
        replay.scenes[:] = [scene]
        self._panel.draw(self._screen, 0, Look(view="top"))
        if not self._in_window:
            return pixels(self._screen)
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(1 / replay.setting.step_seconds)
        return None

    def close(self) -> None:
        if self._in_window:
            pygame.display.quit()
