import numpy as np
import pytest
import torch
from stage import IDLE, act

import hideseek
from hideseek.envs import arena
from hideseek.envs.arena.state import as_records
from hideseek.envs.physics.bodies import BODY
from hideseek.replay import BOX, DOOR, RAMP, WALL


@pytest.fixture(scope="module")
def spawns():
    env = hideseek.batch_env("quadrant", 4000)
    env.reset(0)
    return as_records(env.get_state()["bodies"], BODY)


def in_room(bodies):
    return (bodies.x > 3.1) & (bodies.y < 3.1)


def test_cubes_start_in_the_room_seekers_outside_and_the_rest_anywhere(spawns):
    assert in_room(spawns[spawns.kind == BOX]).all()
    assert not in_room(spawns[:, 2:4]).any()
    assert 0.15 < in_room(spawns[:, :2]).mean() < 0.28
    assert 0.1 < in_room(spawns[spawns.kind == RAMP]).mean() < 0.25


def test_agents_face_and_the_ramp_rises_toward_minus_y(spawns):
    assert (spawns[:, :4].sin == -1).all()
    assert (spawns[spawns.kind == RAMP].sin == -1).all()


def test_half_the_rooms_have_two_doors_and_the_rest_one(spawns):
    doors = spawns.kind == DOOR
    assert set(doors.sum(1)) == {1, 2}
    assert (doors.sum(1) == 2).mean() == pytest.approx(0.5, abs=0.03)
    assert (spawns[doors].cos == 1).mean() == pytest.approx(0.5, abs=0.03)
    np.testing.assert_allclose(2 * spawns[doors].half_x, 0.7, atol=1e-5)


def test_nothing_spawns_inside_anything_else(spawns):
    bodies = spawns[:, :15]
    half_x = np.where(bodies.cos == 0, bodies.half_y, bodies.half_x)
    half_y = np.where(bodies.cos == 0, bodies.half_x, bodies.half_y)
    apart = (
        abs(bodies.x[:, :7, None] - bodies.x[:, None])
        >= half_x[:, :7, None] + half_x[:, None] - 1e-3
    ) | (
        abs(bodies.y[:, :7, None] - bodies.y[:, None])
        >= half_y[:, :7, None] + half_y[:, None] - 1e-3
    )
    assert (apart | np.eye(7, 15, dtype=bool)).all()


def staged(*places):
    """A world with no inner walls, and its agents, cubes and ramp moved to these places."""
    env = hideseek.batch_env("quadrant")
    env.reset(0)
    world = env.world(0)
    world.info.walls = 4
    assert (world.bodies[7:11].kind == WALL).all()
    for body, place in zip(world.bodies, places, strict=False):
        arena.move_to(body, *place)
    env.refresh()
    return env, world


# Everyone faces -y, so the seekers look at the first hider's column from behind.
WATCHED = ((1, 1), (5, 5.5), (1, 3), (3, 0.5), (4, 1), (5, 1), (4, 4))


def play(env, steps, actions=(IDLE,) * 4):
    rewards = [env.step([actions]).reward[0].tolist() for _ in range(steps - 1)]
    last = env.step([actions])
    return [*rewards, last.reward[0].tolist()], last


def stats(env, step):
    assert step.ended.all()
    return dict(zip(env.spec.stats, step.stats[0].tolist(), strict=True))


def test_preparation_pays_nothing_and_then_one_sighting_costs_every_hider():
    env, _ = staged(*WATCHED)
    rewards, last = play(env, 80)
    assert rewards == [[0, 0, 0, 0]] * 32 + [[-1, -1, 1, 1]] * 48
    assert last.terminated.all()
    assert not last.truncated.any()
    assert stats(env, last)["hidden_share"] == 0


def test_hiders_are_paid_while_a_box_hides_them():
    env, world = staged(*WATCHED)
    play(env, 32 + 12)
    arena.move_to(world.bodies[4], 1, 2)
    rewards, last = play(env, 36)
    assert rewards == [[1, 1, -1, -1]] * 36
    assert stats(env, last)["hidden_share"] == 36 / 48


def test_seekers_act_from_step_32():
    env, world = staged(*WATCHED)
    _, last = play(env, 31, [IDLE, IDLE, act(x=5), IDLE])
    assert last.view.active.tolist() == [[True, True, False, False]]
    _, last = play(env, 1, [IDLE, IDLE, act(x=5), IDLE])
    assert last.view.active.all()
    assert world.bodies[2].x == 1
    play(env, 1, [IDLE, IDLE, act(x=5), IDLE])
    assert world.bodies[2].x > 1.1


@pytest.mark.parametrize(
    ("slot", "expected"), [(1, [-1, -10, 1, 1]), (5, [-10] * 4), (6, [-10] * 4)]
)
def test_out_of_bounds_costs_an_agent_ten_or_for_an_object_everyone(slot, expected):
    env, world = staged(*WATCHED)
    arena.move_to(world.bodies[slot], 8, 8)
    assert play(env, 33)[0][31:] == [[0, 0, 0, 0], expected]


def test_tool_statistics_are_taken_at_the_end_of_each_phase():
    env, world = staged((4, 1.45), (4, 4.45), *WATCHED[2:])
    world.bodies[5].y += 0.5
    play(env, 32, [act(lock=True), act(lock=True), IDLE, IDLE])
    world.bodies[5].y += 1
    world.bodies[6].x -= 2
    measured = stats(env, play(env, 48)[1])
    assert measured == pytest.approx(
        dict.fromkeys(measured, 0)
        | {"box_moved_prep": 0.5, "box_moved": 1.5, "ramp_moved": 2, "boxes_locked_prep": 1}
    )


@pytest.mark.parametrize(
    ("slot", "grab", "expected"), [(2, True, (1, 1)), (2, False, (1, 0)), (0, True, (0, 0))]
)
def test_only_seekers_count_as_climbing_and_surfing(slot, grab, expected):
    env, world = staged(*WATCHED)
    play(env, 40)
    arena.move_to(world.bodies[4], 2.5, 5)
    arena.move_to(world.bodies[slot], 2.5, 5.1)
    world.bodies[slot].z = 0.5
    env.refresh()
    play(env, 1)
    actions = [act(y=-4, grab=grab) if index == slot else IDLE for index in range(4)]
    measured = stats(env, play(env, 39, actions)[1])
    assert (measured["climb_share"], measured["surf_share"]) == expected


def test_reward_observations_and_scene_share_one_sight_test():
    env, outcomes = hideseek.batch_env("quadrant"), set()
    env.reset(3)
    for actions in np.random.default_rng(0).integers(0, [11, 11, 11, 2, 2], (400, 1, 4, 5)):
        step = env.step(actions)
        if (scene := env.scene()).step > 32:
            observed = step.view.observations["agents_mask"][0, 2:, :2]
            assert torch.equal(observed, torch.from_numpy(scene.sees[2:, :2]))
            assert step.reward[0, 2] == (1 if observed.any() else -1)
            outcomes.add(bool(observed.any()))
    assert outcomes == {True, False}
