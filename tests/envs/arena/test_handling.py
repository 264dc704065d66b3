import math

import pytest
from stage import IDLE, Stage, act

from hideseek.envs.arena import NOBODY

LOCK, GRAB = act(lock=True), act(grab=True)


@pytest.mark.parametrize(
    ("gap", "degrees", "grabs"), [(0.24, 0, True), (0.26, 0, False), (0.2, 180, False)]
)
def test_reach_is_a_quarter_metre_and_needs_sight(gap, degrees, grabs):
    stage = Stage()
    agent, cube = stage.agent(0, 0, degrees), stage.thing("cube", 0.25 + gap, 0)
    stage.step(act(grab=True, lock=True))
    assert (agent.held != NOBODY) == (cube.lock_team == 0) == grabs


def test_nothing_is_grabbed_through_a_wall():
    stage = Stage()
    stage.wall()
    agent = stage.agent(2.9, 3)
    stage.thing("cube", 3.4, 3)
    stage.step(GRAB)
    assert agent.held == NOBODY


def test_grab_takes_the_nearest_object_and_lock_takes_all():
    stage = Stage()
    agent = stage.agent(0, 0)
    far, near = stage.thing("cube", 0.49, 0.26), stage.thing("cube", 0.42, -0.26)
    stage.step(act(grab=True, lock=True))
    assert agent.held == stage.index(near)
    assert far.lock_team == near.lock_team == 0


def test_a_grip_keeps_the_relative_pose_until_released():
    stage = Stage()
    agent, cube = stage.agent(0, 0), stage.thing("cube", 0.48, 0.1, 20)
    stage.step(act(x=-3, y=4, turn=4, grab=True), times=9)
    heading = complex(agent.cos, agent.sin)
    assert complex(cube.x - agent.x, cube.y - agent.y) / heading == pytest.approx(
        0.48 + 0.1j, abs=0.01
    )
    assert (complex(cube.cos, cube.sin) / heading).imag == pytest.approx(math.sin(0.349), abs=0.01)
    stage.step()
    assert agent.held == NOBODY


def test_two_holders_carry_a_box_faster_than_one():
    stage = Stage()
    stage.agent(-0.45, 0)
    stage.agent(0.45, 0, 180, slot=3)
    cube = stage.thing("cube", 0, 0)
    stage.step(act(y=5, grab=True), times=20, others={3: act(y=5, grab=True)})
    assert cube.vy == pytest.approx((2 * 90 - 3 * 10) / (2 * 10), rel=0.02)


def test_a_locked_object_anchors_its_holder():
    stage = Stage()
    agent = stage.agent(0, 0)
    stage.thing("cube", 0.45, 0)
    stage.step(act(x=-5, y=5, turn=5, grab=True, lock=True), times=5)
    assert (agent.x, agent.y, agent.sin) == pytest.approx((0, 0, 0), abs=0.01)


def surrounded_cube(lock_rule="team"):
    """Slots 0 and 1, of the first team, and slot 3, of the second, all have the cube in reach."""
    stage = Stage(lock_rule=lock_rule)
    stage.agent(-0.45, 0)
    stage.agent(0.45, 0, 180, slot=1)
    stage.agent(0, 0.45, -90, slot=3)
    return stage, stage.thing("cube", 0, 0)


def vote(stage, *lockers):
    stage.step(others={slot: LOCK if slot in lockers else IDLE for slot in (0, 1, 3)})


@pytest.mark.parametrize(
    ("lock_rule", "first", "then", "owner"),
    [
        ("team", (0, 1), (0, 1), 0),  # An opponent's 0 does not undo it.
        ("team", (0, 1), (0, 1, 3), 0),  # Nor does an opponent take it.
        ("team", (0, 1), (0, 3), NOBODY),  # A teammate's 0 beats a 1.
        ("team", (), (3,), NOBODY),  # At first, the hiders have the veto on a free object.
        ("owner", (0,), (0,), 0),
        ("owner", (0,), (1, 3), NOBODY),
        ("anyone_lock_wins", (), (3,), 1),
        ("anyone_lock_wins", (3,), (), NOBODY),
        ("anyone_unlock_wins", (0, 1, 3), (0, 1), NOBODY),
    ],
)
def test_lock_votes(lock_rule, first, then, owner):
    stage, cube = surrounded_cube(lock_rule)
    vote(stage, *first)
    vote(stage, *then)
    assert cube.lock_team == owner


def test_a_lock_stays_when_its_owner_looks_away():
    stage = Stage()
    agent, cube = stage.agent(-0.45, 0), stage.thing("cube", 0, 0)
    stage.agent(0.45, 0, 180, slot=3)
    stage.step(LOCK)
    agent.cos = -1
    stage.step(times=5, others={3: act(x=-5, grab=True)})
    assert (cube.lock_team, cube.x) == (0, 0)


def test_ties_for_a_lock_are_random():
    stage, cube = surrounded_cube()
    owners = []
    for _ in range(150):
        vote(stage, 0, 1, 3)
        owners.append(cube.lock_agent)
        vote(stage)
    assert all(30 < owners.count(slot) < 70 for slot in (0, 1, 3))


def test_an_inactive_agent_does_nothing_but_can_be_pushed():
    stage = Stage()
    agent, cube = stage.agent(0, 0), stage.thing("cube", 0.45, 0)
    agent.active = False
    stage.step(act(x=-5, turn=5, grab=True, lock=True), times=3)
    assert (agent.x, agent.sin, agent.held, cube.lock_team) == (0, 0, NOBODY, NOBODY)
    stage.agent(0, -0.5, slot=3)
    stage.step(times=5, others={3: act(y=5)})
    assert agent.y > 0.5
