"""The picture of a replay at any moment, between its recorded steps too."""

import numpy as np
import pygame

from hideseek.render.painter import Painter
from hideseek.replay import MARKER, Frame, Replay, Scene, Setting


class Projector:
    """Draws a scene, or scales an outside environment's own frame, to one size."""

    def __init__(self, setting: Setting, first: Scene | Frame, width: int = 640) -> None:
        self._painter = Painter(setting, width)
        self.size = self._painter.size
        if not isinstance(first, Scene):
            self.size = (width, 2 * max(round(width * first.shape[0] / first.shape[1] / 2), 1))

    def show(self, scene: Scene | Frame) -> pygame.Surface:
        if isinstance(scene, Scene):
            return self._painter.draw(scene)
        picture = pygame.image.frombytes(scene.tobytes(), scene.shape[1::-1], "RGB")
        return pygame.transform.smoothscale(picture, self.size)


def scene_at(replay: Replay, time: float) -> Scene | Frame:
    """Return the scene at a time in steps. Poses are blended; the rest is the nearest step's."""
    last = len(replay.scenes) - 1
    time = min(max(time, 0), last)
    before, after = replay.scenes[int(time)], replay.scenes[min(int(time) + 1, last)]
    share = time % 1
    nearest = before if share < 0.5 else after
    if not isinstance(nearest, Scene):
        return nearest
    bodies = nearest.bodies.copy()
    # A marker that moves has reappeared elsewhere, not travelled there.
    same = (before.bodies["kind"] == after.bodies["kind"]) & (bodies["kind"] != MARKER)
    for name in ("x", "y", "z", "cos", "sin"):
        blend = (1 - share) * before.bodies[name] + share * after.bodies[name]
        bodies[name] = np.where(same, blend, bodies[name])
    length = np.maximum(np.hypot(bodies["cos"], bodies["sin"]), 1e-6)
    bodies["cos"] /= length
    bodies["sin"] /= length
    return nearest._replace(bodies=bodies)
