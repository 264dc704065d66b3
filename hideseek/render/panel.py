"""One episode on screen: its title and score, its picture, and its timeline."""

import pygame
from pygame import Color, Rect, Surface

from hideseek.render import style
from hideseek.render.painter import Look, Painter
from hideseek.render.timeline import Event, events, scene_at
from hideseek.replay import AGENT, Replay, Scene

TRAIL_STEPS = 16
_MARKS = {
    "grab": ("●", 0.3, 0.45),
    "lock": ("■", 0.85, 0.6),
    "climb": ("▲", 1.35, 0.8),
    "first sighting": ("◆", -0.1, 1.0),
}
"""Each event's symbol; then its height above the timeline, and its size, in lines of text."""
LEGEND = "   ".join(f"{mark[0]} {kind}" for kind, mark in _MARKS.items())


class Panel:
    def __init__(self, replay: Replay, area: Rect) -> None:
        self.replay, self.area = replay, area
        self._unit = unit = min(area.width / 30, area.height / 36)
        """The height of a line of text, in pixels."""
        self._picture = Rect(0, 2.9 * unit, area.width, area.height - 5.5 * unit)
        self._track = Rect(unit, area.height - 0.9 * unit, area.width - 2 * unit, 0.3 * unit + 1)
        self._painter = Painter(self._picture.size)
        self._events: list[Event] = []
        self._scenes_read = 0

    @property
    def steps(self) -> int:
        """The timeline's length, which is more than was recorded if an episode ended early."""
        return max(self.replay.setting.steps, len(self.replay.scenes) - 1)

    def time_at(self, x: float) -> float:
        """Return the step that the timeline shows at a place on the screen."""
        return self.steps * (x - self.area.x - self._track.x) / self._track.width

    def on_timeline(self, point: tuple[int, int]) -> bool:
        return self.area.collidepoint(point) and point[1] >= self.area.y + self._picture.bottom

    def draw(self, screen: Surface, time: float, look: Look) -> None:
        surface, replay = screen.subsurface(self.area), self.replay
        time = min(time, len(replay.scenes) - 1)
        scene, picture = scene_at(replay, time), surface.subsurface(self._picture)
        surface.fill(style.PAPER, (0, 0, surface.width, self._picture.top))
        surface.fill(style.PAPER, (0, self._picture.bottom, *surface.size))
        if isinstance(scene, Scene):
            past = replay.scenes[max(int(time) - TRAIL_STEPS, 0) : int(time) + 1]
            self._painter.draw(picture, replay.setting, scene, look, past)
            self._score(surface, scene)
            time += replay.scenes[0].step  # A live view holds only its latest scene.
        else:
            frame = pygame.image.frombytes(scene.tobytes(), scene.shape[1::-1], "RGB")
            place = frame.get_rect().fit(picture.get_rect())
            picture.fill(style.PAPER)
            picture.blit(pygame.transform.smoothscale(frame, place.size), place)
        unit, step = self._unit, round(time)
        style.write(surface, replay.setting.title, unit, style.INK, topleft=(unit, 0.3 * unit))
        preparing = 0 < replay.setting.prep_steps >= step
        phase = f"{'preparation, ' if preparing else ''}step {step} of {self.steps}"
        phase = phase if self.steps > 1 else ""  # An outside environment, live, counts no steps.
        style.write(
            surface, phase, 0.85 * unit, style.FAINT, topright=(self._track.right, 1.7 * unit)
        )
        self._timeline(surface, time)

    def _score(self, surface: Surface, scene: Scene) -> None:
        bodies, unit = scene.bodies, self._unit
        x = unit
        for team, name in enumerate(self.replay.setting.teams):
            earned = bodies["earned"][(bodies["kind"] == AGENT) & (bodies["team"] == team)]
            text = f"{name} {round(float(earned.mean()), 1) + 0:+g}" if len(earned) else name
            colour = style.team_colour(team)
            place = style.write(surface, text, 0.85 * unit, colour, topleft=(x, 1.7 * unit))
            x = max(place.right + unit, x + 6 * unit)

    def _timeline(self, surface: Surface, time: float) -> None:
        track, unit = self._track, self._unit
        if self._scenes_read != len(self.replay.scenes):  # A live episode grows.
            self._events, self._scenes_read = events(self.replay), len(self.replay.scenes)

        def x_of(step: float) -> float:
            return track.x + track.width * min(step / self.steps, 1)

        def span(colour: Color, steps: float) -> None:
            surface.fill(colour, (*track.topleft, x_of(steps) - track.x, track.height))

        span(style.GRID, self.steps)
        span(style.GRID.lerp(style.FAINT, 0.4), self.replay.setting.prep_steps)
        for step, kind, team in self._events:
            symbol, y, size = _MARKS[kind]
            place = (x_of(step), track.y - y * unit)
            style.write(surface, symbol, size * unit, style.team_colour(team), center=place)
        pygame.draw.aacircle(surface, style.INK, (x_of(time), track.centery), 0.33 * unit)


def tile(replays: list[Replay], area: Rect) -> list[Panel]:
    """Share an area among episodes, in the grid that shows them largest."""
    count = len(replays)

    def cell(columns: int) -> tuple[int, int]:
        return area.width // columns, area.height // -(-count // columns)

    columns = max(range(1, count + 1), key=lambda n: min(cell(n)[0], 1.1 * cell(n)[1]))
    width, height = cell(columns)
    return [
        Panel(replay, Rect(at % columns * width, at // columns * height, width, height))
        for at, replay in enumerate(replays)
    ]


def natural_size(width: int, view: str, count: int = 1) -> tuple[int, int]:
    """Return a size that suits `count` panels. Its sides are even, as video needs."""
    columns = count if count < 4 else 2 if count == 4 else 3
    height = width / columns * -(-count // columns) * (1.125 if view == "top" else 0.95)
    return width // 2 * 2, round(height / 2) * 2
