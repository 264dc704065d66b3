"""A viewer in which a person steers one agent of a live episode."""

import cmath
import math
from collections.abc import Callable, Iterator

import pygame

from hideseek.render.camera import VIEWS
from hideseek.render.painter import Look
from hideseek.render.viewer import HELP, Viewer
from hideseek.replay import Replay, Scene

Action = list[int]
"""Force along x and y and torque, each from 0 to 10; then grab and lock."""
Episodes = Callable[[Callable[[], Action]], Iterator[Replay]]
"""Given a way to ask for the person's action, starts an episode and yields it as it grows."""

NEUTRAL, WALK, RUN = 5, 3, 5
TURN_PER_LEVEL = math.radians(12)
_DIRECTIONS = {
    1j: (pygame.K_w, pygame.K_UP),
    -1j: (pygame.K_s, pygame.K_DOWN),
    -1: (pygame.K_a, pygame.K_LEFT),
    1: (pygame.K_d, pygame.K_RIGHT),
}
_SHARED_KEYS = (pygame.K_v, pygame.K_h, pygame.K_F1, pygame.K_ESCAPE)


class Pilot(Viewer):
    help = {
        "W A S D, arrows": "move, and face that way; with Shift, run",
        "Q, E": "turn left, right",
        "Space": "hold to grab what you face",
        "L": "lock on or off: it acts on all that you reach",
        "F": "see only what your agent does",
        "P": "pause",
        "+ −": "faster, slower",
        "N": "next episode",
    } | {key: HELP[key] for key in ("V", "H", "Esc")}

    def __init__(self, episodes: Episodes, slot: int, look: Look) -> None:
        self._episodes, self._slot = episodes, slot
        self._down: set[int] = set()
        self._locking = False
        look.marked = slot
        super().__init__([], None, look)
        self._begin()
        self.speed, self.helping = 0.35, True

    def _begin(self) -> None:
        self._episode = self._episodes(self._action)
        self.replays, self.time, self.paused, self._over = [next(self._episode)], 0.0, True, False

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYUP:
            self._down.discard(event.key)
        elif event.type == pygame.QUIT or (
            event.type == pygame.KEYDOWN and event.key not in self._down
        ):
            super().handle(event)

    def press(self, key: int) -> None:
        self._down.add(key)
        if key in _SHARED_KEYS:
            super().press(key)
        elif key == pygame.K_n:
            self._begin()
        elif key == pygame.K_p:
            self.paused = not self.paused
        elif key == pygame.K_l:
            self._locking = not self._locking
        elif key == pygame.K_f:
            self.look.followed = self._slot if self.look.followed is None else None
        elif key in (pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS):
            self.change_speed(math.sqrt(2))
        elif key in (pygame.K_MINUS, pygame.K_KP_MINUS):
            self.change_speed(math.sqrt(0.5))
        else:
            self.paused = self.helping = False

    def _action(self) -> Action:
        down = self._down
        on_screen = sum(way for way, keys in _DIRECTIONS.items() if down.intersection(keys))
        way = on_screen * cmath.rect(1, -math.radians(VIEWS[self.look.view][0]))
        level = RUN if down & {pygame.K_LSHIFT, pygame.K_RSHIFT} else WALK
        force = level * way / max(abs(way), 1)
        turn = WALK * float((pygame.K_q in down) - (pygame.K_e in down))
        grabbing = pygame.K_SPACE in down
        if way and not turn and not grabbing:  # Turning with a box would swing it round.
            scene: Scene = self.replays[0].scenes[-1]
            agent = scene.bodies[self._slot]
            turn = cmath.phase(way * complex(agent["cos"], -agent["sin"])) / TURN_PER_LEVEL
        levels = [min(max(round(part), -RUN), RUN) for part in (force.real, force.imag, turn)]
        return [*(NEUTRAL + each for each in levels), int(grabbing), int(self._locking)]

    def advance(self, seconds: float) -> None:
        if self.paused or self._over:
            return
        self.time += seconds * self.speed / self.replays[0].setting.step_seconds
        while self.time > self.last_step and not self._over:
            self._over = next(self._episode, None) is None

    def status(self) -> str:
        name = self._names().get(self._slot, "absent from this episode")
        state = "N: next episode" if self._over else "move to start" if self.paused else ""
        parts = (f"You are {name}", f"lock {'on' if self._locking else 'off'}", state, "H: help")
        return "   ".join(filter(None, parts))
