"""Playing a replay in a window."""

import os

import pygame

from hideseek.errors import InputError
from hideseek.render.projector import Projector, scene_at
from hideseek.replay import Replay

FRAMES_PER_SECOND = 60
HOLD_STEPS = 10
"""The last scene stays this long before the episode repeats."""
KEYS = "space: pause   left, right: step   up, down: speed   R: restart   Esc: quit"


def open_window(size: tuple[int, int], caption: str) -> pygame.Surface:
    try:
        pygame.display.init()
        # With no display, SDL quietly picks a driver that shows nothing.
        invisible = pygame.display.get_driver() in ("dummy", "offscreen")
        if invisible and "SDL_VIDEODRIVER" not in os.environ:
            raise pygame.error("there is no display")
        pygame.display.set_caption(caption)
        return pygame.display.set_mode(size)
    except pygame.error as error:
        pygame.display.quit()
        raise InputError(
            f"No window can open ({error}); use --save FILE.mp4, or render_mode='rgb_array'."
        ) from None


class Playback:
    """Where a viewer is in an episode, in steps, and how keys change that."""

    def __init__(self, replay: Replay) -> None:
        self.time, self.speed, self.paused, self.open = 0.0, 0.5, False, True
        self._last, self._step_seconds = len(replay.scenes) - 1, replay.setting.step_seconds

    def press(self, key: int) -> None:
        if key in (pygame.K_LEFT, pygame.K_RIGHT):
            step = min(round(self.time), self._last) + (1 if key == pygame.K_RIGHT else -1)
            self.time, self.paused = min(max(step, 0), self._last), True
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.speed = min(max(self.speed * (2 if key == pygame.K_UP else 0.5), 1 / 16), 8)
        elif key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key == pygame.K_r:
            self.time = 0
        elif key in (pygame.K_ESCAPE, pygame.K_q):
            self.open = False

    def advance(self, seconds: float) -> None:
        if not self.paused:
            steps = seconds * self.speed / self._step_seconds
            self.time = (self.time + steps) % (self._last + HOLD_STEPS)


def watch(replay: Replay, width: int) -> None:
    projector = Projector(replay.setting, replay.scenes[0], width)
    playback, clock = Playback(replay), pygame.Clock()
    screen = open_window(projector.size, f"hideseek   {KEYS}")
    pygame.key.set_repeat(300, 60)
    try:
        while playback.open:
            for event in pygame.event.get():
                if event.type == pygame.KEYDOWN:
                    playback.press(event.key)
                elif event.type == pygame.QUIT:
                    playback.open = False
            screen.blit(projector.show(scene_at(replay, playback.time)))
            pygame.display.flip()
            playback.advance(clock.tick(FRAMES_PER_SECOND) / 1000)
    finally:
        pygame.display.quit()
