"""Nothing passes through a wall or a locked box, or leaves a walled arena, however pressed."""

import functools

import numpy as np
import pytest
import torch
from audit import sphere_depth
from hypothesis import given, settings
from hypothesis import strategies as st
from stage import Stage, act, nothing

from hideseek.envs import arena
from hideseek.envs.arena.env import ArenaEnv
from hideseek.envs.arena.handling import lock
from hideseek.envs.arena.state import as_records
from hideseek.envs.physics.bodies import BODY
from hideseek.replay import AGENT, BOX, RAMP, WALL

WORLDS, STEPS = 128, 100
STRIP = ((1, 1, 14, 29),)
DEEPEST = 0.04


def lay_out(world, game):
    """Six agents and many objects, crowded on one side of a barrier along x = 3.1."""
    arena.add_outer_walls(world, game.friction)
    for slot in range(6):
        arena.place(world, arena.add_agent(world, slot, slot // 3), STRIP)
    if game.of_boxes:
        for part in range(4):
            index = arena.add_box(world, 1.65, 0.15, False)
            arena.move_to(world.bodies[index], 3.1, 0.6 + 1.6 * part)
            lock(world, index, 0)
            world.bodies[index].lockable = False
    else:
        arena.add_wall(world, False, 15, 0, 29, arena.NOBODY, game.friction)
    for part in range(2):
        arena.place(world, arena.add_box(world, 1.65, 0.15, part == 0), STRIP)
    for _ in range(3):
        arena.place(world, arena.add_box(world), STRIP)
    for _ in range(game.ramps):
        arena.place(world, arena.add_ramp(world), STRIP)


@functools.cache
def crowded(of_boxes, ramps, friction):
    scenario = arena.Scenario(
        teams={"hiders": 3, "seekers": 3},
        steps=STEPS + 1,
        lay_out=lay_out,
        score=nothing,
        boxes=9,
        ramps=2,
        walls=5,
        variables={"of_boxes": of_boxes, "ramps": ramps, "friction": friction},
    )
    return ArenaEnv(scenario, WORLDS, torch.device("cpu"))


def assault(env, seed, hold, grab, locking):
    """Yield [world, body] states under full force, kept up for `hold` steps at a time."""
    random = np.random.default_rng(seed)
    env.reset(seed)
    for step in range(STEPS):
        if step % hold == 0:
            levels = random.choice([0, 5, 10], (WORLDS, 6, 3), p=[0.35, 0.1, 0.55])
            levels[::2, :, :2] = levels[::2, :1, :2]  # In half the worlds, all push the same way.
        bits = random.random((WORLDS, 6, 2)) < [grab, locking]
        env.step(np.concatenate([levels, bits], -1))
        yield as_records(env.get_state()["bodies"], BODY)


def overlaps(bodies):
    """Return [world, body, body] depths in the plane, worked out apart from the engine."""
    centre, heading = bodies.x + 1j * bodies.y, bodies.cos + 1j * bodies.sin
    offset = (centre[:, :, None] - centre[:, None]) / np.where(heading == 0, 1, heading)[:, None]
    twist = heading[:, :, None] * heading[:, None].conj()
    out_x = abs(offset.real) - bodies.half_x[:, None]
    out_y = abs(offset.imag) - bodies.half_y[:, None]
    half_x, half_y = bodies.half_x[:, :, None], bodies.half_y[:, :, None]
    on_axes = np.minimum(
        half_x * abs(twist.real) + half_y * abs(twist.imag) - out_x,
        half_x * abs(twist.imag) + half_y * abs(twist.real) - out_y,
    )
    outside = np.hypot(out_x.clip(0), out_y.clip(0)) + np.maximum(out_x, out_y).clip(max=0)
    is_agent = (bodies.kind == AGENT)[:, :, None]
    return np.where(is_agent, 0.15 - outside, np.minimum(on_axes, on_axes.swapaxes(1, 2)))


assaults = given(
    seed=st.integers(0, 2**40),
    hold=st.sampled_from([1, 4, 12, 40]),
    grab=st.sampled_from([0, 0.7, 1]),
    locking=st.sampled_from([0, 0.1]),
    friction=st.sampled_from([0.01, 1.0]),
)


@pytest.mark.parametrize("of_boxes", [False, True], ids=["wall", "locked-boxes"])
@settings(max_examples=8)
@assaults
def test_nothing_crosses_or_sinks_into_a_barrier(of_boxes, seed, hold, grab, locking, friction):
    pressed = 0
    for bodies in assault(crowded(of_boxes, 0, friction), seed, hold, grab, locking):
        barrier = (bodies.kind == WALL) | ((bodies.kind == BOX) & (bodies.lockable == 0))
        free = np.isin(bodies.kind, (AGENT, BOX)) & ~barrier
        assert (bodies.x[free] < 3.05).all()
        depths = overlaps(bodies)[free[:, :, None] & barrier[:, None]]
        assert depths.max() < DEEPEST
        pressed += (depths > -0.001).sum()
    assert pressed > WORLDS


@settings(max_examples=8)
@assaults
def test_nothing_leaves_a_walled_arena_even_by_ramps(seed, hold, grab, locking, friction):
    for bodies in assault(crowded(False, 2, friction), seed, hold, grab, locking):
        moving = bodies[np.isin(bodies.kind, (AGENT, BOX, RAMP))]
        assert min(moving.x.min(), moving.y.min()) > 0.15
        assert max(moving.x.max(), moving.y.max()) < 5.85
        assert moving.z.min() >= 0
        assert moving.z.max() < 2


@settings(max_examples=6)
@assaults
def test_a_locked_box_never_moves(seed, hold, grab, locking, friction):
    before, held_still = None, 0
    for bodies in assault(crowded(False, 2, friction), seed, hold, grab, 0.9):
        locked = bodies.lock_team != arena.NOBODY
        if before is not None:
            for name in ("x", "y", "cos", "sin"):
                np.testing.assert_array_equal(bodies[name][locked], before[name][locked])
            held_still += locked.sum()
        before = bodies
    assert held_still > WORLDS


@pytest.mark.parametrize("grab", [0.7, 1])
def test_agents_seldom_sink_into_a_free_ramp_even_in_a_crush(grab):
    depths = []
    for bodies in map(np.asarray, assault(crowded(False, 2, 0.01), 0, 12, grab, 0)):
        agents, ramps = (bodies[:, bodies["kind"][0] == kind] for kind in (AGENT, RAMP))
        depths.append(sphere_depth(agents, ramps).max((1, 2)))
    assert np.mean(np.array(depths) > 0) > 0.1
    assert np.mean(np.array(depths) > 0.05) < 0.006


@pytest.mark.parametrize("degrees", [0, 30, 90])
def test_a_long_box_at_top_speed_does_not_jump_a_wall(degrees):
    stage = Stage()
    stage.wall()
    box = stage.thing("long", 1, 3, degrees)
    box.vx, box.spin = 14, 15
    stage.step(times=10)
    assert box.x < 3.05


def test_three_agents_cannot_squeeze_a_fourth_through_a_wall_with_a_box():
    stage = Stage()
    stage.wall()
    victim, box = stage.agent(2.9, 3, slot=3), stage.thing("long", 2.67, 3, 90)
    for slot in range(3):
        stage.agent(2.4, 2.6 + 0.4 * slot, slot=slot)
    stage.step(act(x=5), times=30, others={1: act(x=5), 2: act(x=5)})
    assert victim.x < 2.9 + 0.02
    assert overlaps(stage.world.bodies[None])[0, 3, stage.index(box)] < DEEPEST


def test_a_rough_wall_holds_an_agent_that_a_smooth_one_lets_slide():
    def slide(friction):
        stage = Stage()
        stage.wall(friction=friction)
        agent = stage.agent(2.9, 1)
        stage.step(act(x=5, y=3), times=8)
        return agent.y - 1

    assert slide(0.01) > 1.5
    assert slide(1.0) < 0.1 * slide(0.01)
