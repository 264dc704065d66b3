"""Look for physics exploits in trained play, with geometry that shares no code with the engine.

python benchmarks/audit.py pretrained/quadrant [--episodes 10000]

For each stage it prints the worst case of each measure, and how many episodes pass its limit.
"""

import argparse
from pathlib import Path

import numpy as np

import hideseek
from hideseek import runs
from hideseek.agents.match import play
from hideseek.envs.arena.state import as_records
from hideseek.envs.physics.bodies import BODY
from hideseek.replay import AGENT, BOX, NOBODY, RAMP, WALL

WORLDS = 1000
RADIUS = 0.15
LIMITS = {
    "agent in a wall, m": 0.05,
    "agent in an object, m": 0.05,
    "object in a wall, m": 0.05,
    "object in an object, m": 0.05,
    "locked object moved, m": 1e-4,
    "outside the arena, m": 0.0,
    "speed, m a step": 1.0,
    "height, m": 2.0,
}


def centre(bodies):
    return bodies["x"] + 1j * bodies["y"]


def heading(bodies):
    return bodies["cos"] + 1j * bodies["sin"]


def sphere_depth(agents, solids):
    """Return how far each sphere is inside each cuboid or wedge: [world, agent, solid]."""
    agents, solids = agents[:, :, None], solids[:, None]
    local = (centre(agents) - centre(solids)) * heading(solids).conj()
    length, z = solids["half_x"], agents["z"] + RADIUS
    rise = solids["height"] * (solids["kind"] == RAMP)
    # In the upright plane along its heading, a solid is bounded by its two ends and its top.
    span = np.hypot(2 * length, rise) + 1e-9
    up = z - solids["height"] + rise / 2
    above = (up * 2 * length - local.real * rise) / span
    past_top_edge = np.maximum(np.abs(local.real * 2 * length + up * rise) / span - span / 2, 0)
    to_top = np.hypot(above, past_top_edge)
    end_height = solids["height"] - rise * (local.real < 0)
    to_end = np.hypot(np.abs(local.real) - length, np.maximum(z - end_height, 0))
    inside = (above < 0) & (np.abs(local.real) < length)
    in_plane = np.where(inside, 0, np.minimum(to_top, to_end))
    distance = np.hypot(in_plane, np.maximum(np.abs(local.imag) - solids["half_y"], 0))
    return (RADIUS - distance) * (agents["kind"] == AGENT) * (solids["height"] > 0)


def slab_depth(first, second):
    """Return how far each pair of footprints overlaps: [world, first, second]."""
    first, second = first[:, :, None], second[:, None]
    depths = []
    for own, other in ((first, second), (second, first)):
        offset = (centre(other) - centre(own)) * heading(own).conj()
        turn = heading(other) * heading(own).conj()
        cos, sin = np.abs(turn.real), np.abs(turn.imag)
        depths.append(
            own["half_x"] + other["half_x"] * cos + other["half_y"] * sin - abs(offset.real)
        )
        depths.append(
            own["half_y"] + other["half_x"] * sin + other["half_y"] * cos - abs(offset.imag)
        )
    return np.min(depths, 0) * (first["height"] > 0) * (second["height"] > 0)


def measure(before, now):
    """Return [measure, world] for one step, in the order of LIMITS."""

    def slots(*kinds):
        return np.isin(now["kind"], kinds).any(0)

    agents, objects, walls = (now[:, slots(*kinds)] for kinds in ((AGENT,), (BOX, RAMP), (WALL,)))
    moved = np.abs(centre(now) - centre(before))
    locked = (before["lock_team"] != NOBODY) & (now["lock_team"] != NOBODY)
    from_middle = np.maximum(np.abs(now["x"] - 3), np.abs(now["y"] - 3))
    measures = (
        sphere_depth(agents, walls),
        sphere_depth(agents, objects),
        slab_depth(objects, walls),
        slab_depth(objects, objects) * ~np.eye(objects.shape[1], dtype=bool),
        moved * locked,
        (from_middle - 2.9)[:, slots(AGENT, BOX, RAMP)],
        moved,
        agents["z"],
    )
    return np.array([each.reshape(len(now), -1).max(1, initial=0) for each in measures])


def audit(player, episodes):
    """Return [measure, episode] the worst value in each episode, and the count of steps past it."""
    env = hideseek.batch_env(player.header.env, WORLDS, **player.header.options)
    limits, worst, steps_over = np.array(list(LIMITS.values()))[:, None], [], 0
    for seed in range(0, episodes, WORLDS):
        _, steps = play(env, [player], seed)
        before, values = np.asarray(as_records(env.get_state()["bodies"], BODY)), []
        for _ in range(env.spec.episode_steps - 1):  # The last step resets the world.
            next(steps)
            now = np.asarray(as_records(env.get_state()["bodies"], BODY))
            values.append(measure(before, now))
            before = now
        worst.append(np.max(values, 0))
        steps_over += (np.array(values) > limits).sum((0, 2))
    return np.hstack(worst), steps_over


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("--episodes", type=int, default=10_000)
    flags = parser.parse_args()
    run = runs.locate(flags.run)
    for stage in runs.read_stages(run):
        player = hideseek.load_policy(stage.path(run, runs.CHECKPOINTS))
        worst, steps_over = audit(player, flags.episodes)
        print(f"Stage {stage.number}, {stage.name}: {worst.shape[1]:,} episodes")
        for (name, limit), values, steps in zip(LIMITS.items(), worst, steps_over, strict=True):
            over = f"{(values > limit).sum():,} episodes and {steps:,} steps"
            case = f"worst {values.max():.3f} (seed {values.argmax()})"
            print(f"  {name:<24} {case}; past {limit} in {over}")


if __name__ == "__main__":
    main()
