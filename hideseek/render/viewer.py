"""What the window shows, and how keys and the mouse change that."""

from collections.abc import Callable
from typing import Protocol

import pygame
from pygame import Rect, Surface

from hideseek.errors import HideSeekError
from hideseek.render import style
from hideseek.render.painter import Look
from hideseek.render.panel import LEGEND, Panel, tile
from hideseek.render.timeline import last_step
from hideseek.replay import Replay, Scene, agent_names

HOLD_STEPS = 10
"""The last scene stays this long before the episode repeats."""
NOTICE_SECONDS = 4.0
STATUS_HEIGHT = 24
OVERLAY_KEYS = {
    pygame.K_o: "cones",
    pygame.K_l: "lidar",
    pygame.K_t: "trails",
    pygame.K_a: "attention",
    pygame.K_c: "value",
}
HELP = {
    "Space": "pause",
    "← →": "step; or drag along the timeline",
    "↑ ↓": "faster, slower",
    "R, End": "go to the start, or the end",
    "N": "next episode",
    "[ ], PgUp PgDn": "previous, next checkpoint",
    "V": "top-down or angled view",
    "F": "follow each agent in turn, and see only what it does",
    "O, L, T": "vision cones, lidar, trails",
    "A, C": "attention weights, the critic's value",
    "H": "this help",
    "Esc": "quit",
}


class Programme(Protocol):
    """Where episodes come from. Each method returns those to show side by side."""

    def first(self) -> list[Replay]: ...

    def next_episode(self) -> list[Replay]: ...

    def neighbour(self, direction: int) -> list[Replay]:
        """Go to the previous checkpoint (-1) or the next (1)."""

    def after_ending(self) -> list[Replay] | None:
        """Return what follows by itself, such as a live run's newest episode, or None to repeat."""


class Viewer:
    help = HELP

    def __init__(self, replays: list[Replay], programme: Programme | None, look: Look) -> None:
        self.replays, self.programme, self.look = replays, programme, look
        self.time, self.speed = 0.0, 0.5
        """In steps; and as a share of real time."""
        self.paused = self.helping = False
        self.open = True
        self._panels: list[Panel] = []
        self._laid_out: object = None
        self._dragged: Panel | None = None
        self._notice, self._notice_left = "", 0.0
        self._waiting: list[Callable[[], list[Replay] | None]] = []

    @property
    def last_step(self) -> int:
        return last_step(self.replays)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT:
            self.open = False
        elif event.type == pygame.KEYDOWN:
            self.press(event.key)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._dragged = next((at for at in self._panels if at.on_timeline(event.pos)), None)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragged = None
        if self._dragged and event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION):
            self._go_to(self._dragged.time_at(event.pos[0]))

    def press(self, key: int) -> None:
        programme = self.programme
        if key in (pygame.K_LEFT, pygame.K_RIGHT):
            self._go_to(
                min(round(self.time), self.last_step) + (1 if key == pygame.K_RIGHT else -1)
            )
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.change_speed(2 if key == pygame.K_UP else 0.5)
        elif key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key in (pygame.K_r, pygame.K_HOME):
            self.time = 0
        elif key == pygame.K_END:
            self._go_to(self.last_step)
        elif key == pygame.K_n and programme:
            self._request(programme.next_episode)
        elif key in (pygame.K_LEFTBRACKET, pygame.K_PAGEUP) and programme:
            self._request(lambda: programme.neighbour(-1))
        elif key in (pygame.K_RIGHTBRACKET, pygame.K_PAGEDOWN) and programme:
            self._request(lambda: programme.neighbour(1))
        elif key == pygame.K_v:
            self.look.view = "top" if self.look.view == "angled" else "angled"
        elif key == pygame.K_f:
            self._follow_next()
        elif key in OVERLAY_KEYS:
            self._toggle(OVERLAY_KEYS[key])
        elif key in (pygame.K_h, pygame.K_F1):
            self.helping = not self.helping
        elif key in (pygame.K_ESCAPE, pygame.K_q):
            self.open = False

    def change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, 1 / 16), 8)

    def _go_to(self, time: float) -> None:
        self.time, self.paused = min(max(time, 0), self.last_step), True

    def _names(self) -> dict[int, str]:
        """Return the name of each agent that is present, by its slot."""
        replay = self.replays[0]
        return agent_names(replay.setting, replay.scenes[0])

    def _follow_next(self) -> None:
        now = -1 if self.look.followed is None else self.look.followed
        self.look.followed = next((slot for slot in self._names() if slot > now), None)

    def _toggle(self, overlay: str) -> None:
        self.look.overlays ^= {overlay}
        scenes = [replay.scenes[0] for replay in self.replays]
        if overlay in self.look.overlays and all(
            not isinstance(scene, Scene) or getattr(scene, overlay, True) is None
            for scene in scenes
        ):
            self.say(f"This episode has no record of {overlay}.")

    def say(self, notice: str) -> None:
        self._notice, self._notice_left = notice, NOTICE_SECONDS

    def _request(self, load: Callable[[], list[Replay] | None]) -> None:
        """Load after the next frame, so that the wait is announced."""
        self._waiting = [*self._waiting[-4:], load]  # A key that is held down must not pile up.
        self.say("Loading…")

    def advance(self, seconds: float) -> None:
        self._notice_left -= seconds
        if self._waiting:
            self._notice_left = 0
            self._load(self._waiting.pop(0))
        elif not self.paused:
            self.time += seconds * self.speed / self.replays[0].setting.step_seconds
            if self.time >= self.last_step + HOLD_STEPS:
                self.time = 0
                if self.programme:
                    self._load(self.programme.after_ending)

    def _load(self, load: Callable[[], list[Replay] | None]) -> None:
        try:
            if replays := load():
                self.replays, self.time = replays, 0
        except (HideSeekError, OSError) as error:
            self.say(str(error))

    def status(self) -> str:
        parts = ["paused" if self.paused else f"{self.speed:g}× speed"]
        if self.look.followed is not None and (name := self._names().get(self.look.followed)):
            parts.append(f"as {name} perceives it")
        return "   ".join([*parts, *sorted(self.look.overlays), "H: help"])

    def draw(self, screen: Surface) -> None:
        width, height = screen.size
        if self._laid_out != (layout := (screen.size, [*map(id, self.replays)])):
            self._laid_out = layout
            self._panels = tile(self.replays, Rect(0, 0, width, height - STATUS_HEIGHT))
            screen.fill(style.PAPER)
        for panel in self._panels:
            panel.draw(screen, self.time, self.look)
        bar = screen.fill(style.FLOOR, (0, height - STATUS_HEIGHT, width, STATUS_HEIGHT))
        text = self._notice if self._notice_left > 0 else self.status()
        used = style.write(screen, text, 14, style.INK, midleft=(10, bar.centery))
        if used.right < width - 330:
            style.write(screen, LEGEND, 14, style.FAINT, midright=(width - 10, bar.centery))
        if self.helping:
            self._draw_help(screen)

    def _draw_help(self, screen: Surface) -> None:
        unit = min(screen.width / 42, screen.height / (1.6 * len(self.help) + 6), 17)
        card = Rect(0, 0, 39 * unit, (1.6 * len(self.help) + 1.6) * unit)
        card.center = screen.get_rect().center
        pygame.draw.rect(screen, style.INK, card, border_radius=round(unit / 2))
        for row, (keys, effect) in enumerate(self.help.items()):
            y = card.y + (1 + 1.6 * row) * unit
            style.write(screen, keys, unit, style.BOX_COLOUR, topright=(card.x + 10 * unit, y))
            style.write(screen, effect, unit, style.PAPER, topleft=(card.x + 11 * unit, y))
