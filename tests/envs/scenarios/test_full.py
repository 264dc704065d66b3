import numpy as np
import pytest
from stage import IDLE, Stage, act

import hideseek
from hideseek.envs import arena
from hideseek.envs.arena.layout import clear
from hideseek.envs.arena.state import as_records
from hideseek.envs.physics.bodies import BODY
from hideseek.replay import AGENT, BOX, DOOR, RAMP, WALL

both_engines = pytest.mark.parametrize("physics", ["batched", "pymunk"])
SEEKER = 2


def spawns(name="full", worlds=2000, **options):
    env = hideseek.batch_env(name, worlds, **options)
    env.reset(0)
    return as_records(env.get_state()["bodies"], BODY)


def test_layouts_have_the_stated_counts():
    bodies = spawns()
    boxes, long_boxes = (
        (bodies.kind == BOX).sum(1),
        ((bodies.kind == BOX) & (bodies.half_x > 0.8)).sum(1),
    )
    assert set(boxes) == set(range(3, 10))
    assert long_boxes.min() == 3
    assert (long_boxes < boxes).any()
    assert (((bodies.kind == RAMP) & (bodies.lockable == 1)).sum(1) == 2).all()
    assert set((bodies.kind == DOOR).sum(1)) == {0, 1, 2, 3}
    assert (bodies.height == 4).any(1).mean() == pytest.approx(0.5, abs=0.05)
    assert (abs(bodies[:, 0].x - bodies[:, 1].x) < 0.6 + 0.1).all()


@pytest.mark.parametrize("name", ["full", "lock_and_return"])
def test_doors_connect_every_room(name):
    x, y = np.meshgrid(*[(np.arange(30) + 0.5) * 0.2] * 2)
    for bodies in spawns(name, 60):
        free = np.ones((30, 30), bool)
        free[[0, -1]] = free[:, [0, -1]] = False
        for wall in bodies[bodies.kind == WALL]:
            free &= (abs(x - wall.x) > wall.extent_x) | (abs(y - wall.y) > wall.extent_y)
        reached = np.zeros_like(free)
        reached[1, 1] = True
        for _ in range(200):
            reached |= free & sum(
                np.roll(reached, way, axis) for way in (1, -1) for axis in (0, 1)
            ).astype(bool)
        assert (reached == free).all()


def test_team_sizes_can_be_drawn_for_each_world():
    present = spawns(hiders=3, seekers=3, random_teams=True)[:, :6].kind == AGENT
    sizes = set(zip(present[:, :3].sum(1), present[:, 3:].sum(1), strict=True))
    assert sizes == {(hiders, seekers) for hiders in (1, 2, 3) for seekers in (1, 2, 3)}


def test_the_ablation_switches_remove_all_randomness():
    fixed = {
        "min_boxes": 7,
        "max_boxes": 7,
        "random_shapes": False,
        "max_rooms": 1,
        "outer_wall_chance": 0,
    }
    assert np.ptp(spawns(worlds=20, **fixed).x, axis=0).max() > 1
    assert np.ptp(spawns(worlds=20, random_spawns=False, **fixed).x, axis=0).max() == 0
    crowded = spawns(worlds=20, spawn_quarter=True, max_boxes=3)
    assert crowded[np.isin(crowded.kind, (AGENT, BOX, RAMP))].x.max() < 3.1


def empty_game(physics="batched", **options):
    """A world of `full` with nothing in it, whose preparation is over."""
    stage = Stage.of_game("full", physics, **options)
    clear(stage.world)
    stage.world.info.step = stage.world.info.prep_steps
    return stage


@pytest.mark.parametrize(
    ("reward", "expected"),
    [("joint_zero_sum", [-1, -1, 1, 1]), ("joint_mean", [0] * 4), ("selfish", [-1, 1, 1, -1])],
)
def test_reward_types_when_one_seeker_sees_one_hider(reward, expected):
    stage = empty_game(reward=reward)
    for slot, (x, degrees) in enumerate([(4, 0), (2, 0), (3, 0), (1, 180)]):
        stage.agent(x, 3, degrees, slot)
    assert stage.step().reward[0].tolist() == expected


def test_leaving_the_wide_bounds_costs_only_that_agent():
    stage = empty_game()
    for slot, x in enumerate([11.9, 12.1, -5.9, -6.1]):
        stage.agent(x, 3, 180, slot)
    stage.thing("cube", 20, 20)
    assert stage.step().reward[0].tolist() == [1, -10, -1, -10]


def drive(stage, slot, x, y, degrees=None, steps=12, **bits):
    """Steer an agent toward a place, and a heading, as a player at the keys would."""
    agent = stage.world.bodies[slot]
    for _ in range(steps):
        levels = [
            (goal - place) * 9 - speed * 0.4
            for goal, place, speed in ((x, agent.x, agent.vx), (y, agent.y, agent.vy))
        ]
        error = (
            0
            if degrees is None
            else np.angle(np.exp(1j * np.radians(degrees)) / complex(agent.cos, agent.sin))
        )
        levels = [
            int(np.clip(np.sign(level) * (abs(level) > 0.2) + np.round(level), -5, 5))
            for level in levels
        ]
        step = stage.step(
            others={slot: act(*levels, int(np.clip(round(error * 6), -5, 5)), **bits)}
        )
    return step


@both_engines
def test_a_hider_builds_a_locked_fort_that_a_seeker_cannot_open(physics):
    stage = empty_game(physics)
    stage.world.info.step = 0
    arena.add_outer_walls(stage.world, arena.ROUGH)
    hider, seeker = stage.agent(2.2, 1, 0), stage.agent(5, 5, -135, SEEKER)
    first, second = stage.thing("long", 2.5, 1.02, 90), stage.thing("long", 1.02, 3, 0)
    drive(stage, 0, 1.6, 1, 0, grab=True)
    drive(stage, 0, 1.6, 1, 0, steps=1, lock=True)
    drive(stage, 0, 1, 1, 90, lock=True)
    drive(stage, 0, 1.02, 2.7, 90, steps=14)
    drive(stage, 0, 1.02, 1.62, 90, grab=True)
    drive(stage, 0, 1.02, 1.62, 90, steps=1, lock=True)
    drive(stage, 0, 0.7, 0.7, 90, lock=True)
    assert (first.lock_team, second.lock_team) == (0, 0)
    assert (first.x, second.y) == pytest.approx((1.9, 1.92), abs=0.08)
    stage.step(times=96 - stage.world.info.step)
    for x, y in ((2.5, 2.5), (0.7, 0.7), (3, 0.5), (0.7, 0.7), (3, 3), (0.5, 3), (0.7, 0.7)):
        drive(stage, SEEKER, x, y, -135, grab=x < 1 and y < 1)
    assert max(seeker.x, seeker.y) > 1.9
    assert hider.earned == 84


@both_engines
def test_a_seeker_carries_a_ramp_to_a_wall_and_crosses(physics):
    stage = empty_game(physics)
    stage.wall(friction=arena.ROUGH)
    stage.agent(5.5, 3)
    seeker, ramp = stage.agent(0.5, 3, 0, SEEKER), stage.thing("ramp", 0.95, 3)
    assert drive(stage, SEEKER, 2.33, 3, 0, grab=True).reward[0, SEEKER] == -1
    assert ramp.x == pytest.approx(2.78, abs=0.05)
    assert drive(stage, SEEKER, 4.8, 3, 0).reward[0, SEEKER] == 1
    assert (seeker.x > 4, seeker.z) == (True, 0)
    assert stage.stats(stage.step(times=120))["climb_share"] == 1


@both_engines
def test_a_seeker_surfs_a_box_into_a_locked_fort(physics):
    stage = empty_game(physics)
    stage.agent(5, 3)
    for x, y, degrees in ((4.1, 3, 90), (5.9, 3, 90), (5, 2.1, 0), (5, 3.9, 0)):
        stage.thing("long", x, y, degrees, locked_by=0)
    seeker = stage.agent(0.2, 3, 0, SEEKER)
    stage.thing("ramp", 0.7, 3, locked_by=0)
    box = stage.thing("cube", 1.2, 3)
    while seeker.x < 0.9:
        stage.step(others={SEEKER: act(x=3)})
    stage.step(others={SEEKER: act(x=1)})
    drive(stage, SEEKER, 3.77 + seeker.x - box.x, 3, 0, steps=16, grab=True)
    assert (box.x, seeker.z) == pytest.approx((3.77, 0.5), abs=0.06)
    assert drive(stage, SEEKER, 4.55, 3, 0).reward[0, SEEKER] == 1
    assert (4.2 < seeker.x < 5, seeker.z) == (True, 0)
    assert stage.stats(stage.step(IDLE, times=240 - stage.world.info.step))["surf_share"] == 1
