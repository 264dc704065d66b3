"""Scenes between the recorded steps."""

import numpy as np

from hideseek.replay import Replay, Scene


def scene_at(replay: Replay, time: float) -> Scene:
    """Return the scene at a time in steps. Poses are blended; the rest is the nearest step's."""
    last = len(replay.scenes) - 1
    time = min(max(time, 0), last)
    before, after = replay.scenes[int(time)], replay.scenes[min(int(time) + 1, last)]
    share = time % 1
    nearest = before if share < 0.5 else after
    bodies = nearest.bodies.copy()
    same = before.bodies["kind"] == after.bodies["kind"]
    for name in ("x", "y", "z", "cos", "sin"):
        blend = (1 - share) * before.bodies[name] + share * after.bodies[name]
        bodies[name] = np.where(same, blend, bodies[name])
    length = np.maximum(np.hypot(bodies["cos"], bodies["sin"]), 1e-6)
    bodies["cos"] /= length
    bodies["sin"] /= length
    return nearest._replace(bodies=bodies)
