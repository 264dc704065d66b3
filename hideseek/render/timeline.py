"""A replay through time: the scene at any moment, and the events worth marking."""

from typing import NamedTuple

import numpy as np

from hideseek.render.overlays import sightings
from hideseek.replay import AGENT, CLIMB_HEIGHT, MARKER, NOBODY, Frame, Replay, Scene


class Event(NamedTuple):
    step: int
    kind: str
    team: int


def events(replay: Replay) -> list[Event]:
    """Return what began at each step. A team's first sighting counts only after preparation."""
    if not isinstance(replay.scenes[0], Scene):
        return []
    bodies = np.stack([scene.bodies for scene in replay.scenes])
    before, after = bodies[:-1], bodies[1:]
    rose = (before["z"] <= CLIMB_HEIGHT) & (after["z"] > CLIMB_HEIGHT) & (after["kind"] == AGENT)
    began = {
        "grab": ((after["held"] != before["held"]) & (after["held"] != NOBODY), "team"),
        "lock": ((before["lock_team"] == NOBODY) & (after["lock_team"] != NOBODY), "lock_team"),
        "climb": (rose, "team"),
    }
    found = {
        Event(step + 1, kind, int(after[owner][step, body]))
        for kind, (happened, owner) in began.items()
        for step, body in np.argwhere(happened).tolist()
    }
    firsts: dict[int, int] = {}
    for scene in replay.scenes[replay.setting.prep_steps + 1 :]:
        for source, _ in sightings(scene):
            firsts.setdefault(int(scene.bodies["team"][source]), scene.step)
    return sorted(found | {Event(step, "first sighting", team) for team, step in firsts.items()})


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


def last_step(replays: list[Replay]) -> int:
    """Return the step at which the longest of some episodes ends."""
    return max(len(replay.scenes) for replay in replays) - 1
