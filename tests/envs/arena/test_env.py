import numpy as np
import pytest
import torch
from stage import Stage, nothing

import hideseek
from hideseek.envs import arena
from hideseek.envs.arena.env import ArenaEnv
from hideseek.envs.arena.features import OBSERVED, SELF
from hideseek.envs.contract import blank_view
from hideseek.errors import InputError


def random_actions(steps, worlds, agents=4, seed=0):
    return np.random.default_rng(seed).integers(0, [11, 11, 11, 2, 2], (steps, worlds, agents, 5))


def history(env, actions, world):
    steps = map(env.step, actions)
    return [[t[world].clone() for t in (*step.view.tensors(), step.reward)] for step in steps]


def assert_identical(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize("threads", [1, 2])
def test_an_episode_depends_only_on_its_seed_and_actions(threads):
    actions = random_actions(170, 37)
    alone, batch = hideseek.batch_env("quadrant", 1), hideseek.batch_env("quadrant", 37)
    torch.set_num_threads(1)
    alone.reset(100 + 29)
    expected = history(alone, actions[:, 29:30], 0)
    torch.set_num_threads(threads)
    batch.reset(100)
    assert_identical(history(batch, actions, 29), expected)


def test_every_world_and_episode_has_its_own_layout():
    env, layouts = hideseek.batch_env("quadrant", 50, steps=1), set()
    for seed in (0, 2**32):
        env.reset(seed)
        for actions in random_actions(20, 50):
            positions = env.step(actions).view.state["agents"][..., :2]
            layouts |= {world.numpy().tobytes() for world in positions}
    assert len(layouts) == 2 * 20 * 50


def test_a_restored_state_has_the_same_future_across_resets():
    env, other = hideseek.batch_env("quadrant", 5), hideseek.batch_env("quadrant", 5)
    actions = random_actions(150, 5)
    env.reset(0)
    seen = history(env, actions[:50], slice(None))[-1][:-1]
    state = env.get_state()
    expected = history(env, actions[50:], slice(None))
    assert_identical(other.set_state(state).tensors(), seen)
    assert_identical(history(other, actions[50:], slice(None)), expected)


def test_a_state_that_would_index_out_of_bounds_is_refused():
    env = hideseek.batch_env("quadrant", 2)
    env.reset(0)
    with pytest.raises(InputError, match="another game or batch size"):
        hideseek.batch_env("quadrant", 3).set_state(env.get_state())
    env.world(1).bodies[0].held = 1000
    with pytest.raises(InputError, match="damaged"):
        env.set_state(env.get_state())


def test_views_have_the_shapes_and_types_of_the_spec():
    env = hideseek.batch_env("quadrant", 7, hiders=3, boxes=4, ramps=0)
    view, blank = env.reset(0), blank_view(env.spec, env.device, 7)
    assert list(view.observations) == list(blank.observations)
    assert [(t.shape, t.dtype) for t in view.tensors()] == [
        (t.shape, t.dtype) for t in blank.tensors()
    ]


def varied_lay_out(world, game):
    for slot in range(arena.integer(world, 1, 3)):
        arena.place(world, arena.add_agent(world, slot, 0), (arena.WHOLE_ARENA,))
    for _ in range(arena.integer(world, 0, game.most_boxes + 1)):
        arena.place(world, arena.add_box(world), (arena.WHOLE_ARENA,))
    arena.place(world, arena.add_marker(world, 0.2, 7.0, True), (arena.WHOLE_ARENA,))
    game.goal = arena.integer(world, 2, 9)


def varied_score(world, game):
    game.length += 1
    world.info.done = world.info.step == game.goal
    for slot in arena.agents(world):
        world.bodies[slot].reward = 1


def stand_still(world, game, actions):
    for slot in range(len(actions)):
        actions[slot, 0] = actions[slot, 1] = 5


def varied(worlds=64, most_boxes=3, **changes):
    scenario = arena.Scenario(
        teams={"players": 2},
        steps=6,
        time_limit_truncates=True,
        lay_out=varied_lay_out,
        score=varied_score,
        boxes=3,
        markers=1,
        stats=["length"],
        variables={"goal": 0, "most_boxes": most_boxes},
        **changes,
    )
    return ArenaEnv(scenario, worlds, torch.device("cpu"))


def test_worlds_of_different_sizes_end_and_reset_on_their_own():
    env = varied()
    view = env.reset(0)
    assert set(view.state["boxes_mask"].sum(1).tolist()) == {0, 1, 2, 3}
    age, clock = torch.zeros(64), SELF.index("clock")
    endings = set()
    for actions in random_actions(20, 64, 2):
        present = view.present.clone()
        step = env.step(actions)
        view, ended, age = step.view, step.ended, age + 1
        assert torch.equal(step.reward, present.float())
        assert torch.equal(step.terminated | step.truncated, present & ended[:, None])
        assert (age[step.truncated[:, 0]] == 6).all()
        assert torch.equal(step.stats[ended, 0], age[ended])
        torch.testing.assert_close(step.final.observations["self"][ended, 0, clock], age[ended] / 6)
        age[ended] = 0
        torch.testing.assert_close(view.observations["self"][:, 0, clock], age / 6)
        endings |= set(
            zip(step.terminated[:, 0].tolist(), step.truncated[:, 0].tolist(), strict=True)
        )
    assert endings == {(False, False), (True, False), (False, True)}


def test_a_scenario_can_filter_actions_and_show_markers():
    env = varied(filter_actions=stand_still)
    before = env.reset(0).observations["self"][..., :2].clone()
    view = env.step(random_actions(1, 64, 2)[0]).view
    assert torch.equal(view.observations["self"][..., :2], before)
    assert (view.observations["markers"][:, 0, 0, OBSERVED["markers"].index("value")] == 7).all()


def test_a_reset_clears_grips_and_locks():
    env = hideseek.batch_env("quadrant", 200)
    env.reset(0)
    actions = random_actions(80, 200)
    actions[..., 3:] = 1
    step = list(map(env.step, actions))[-1]
    holds = SELF.index("holds_box")
    assert step.final.observations["self"][..., holds].any()
    assert step.final.state["boxes"][..., -2:].any()
    assert not step.view.observations["self"][..., holds].any()
    assert not step.view.state["boxes"][..., -2:].any()


def test_what_an_agent_does_not_see_is_masked_and_blank():
    stage = Stage()
    stage.agent(0, 0)
    stage.thing("cube", -1, 0)
    stage.thing("long", 0, 4)
    stage.thing("cube", 4, 0, locked_by=0)
    view = stage.env.refresh()
    boxes = view.observations["boxes"][0, 0]
    assert view.observations["boxes_mask"][0, 0].tolist() == [False, False, True, False, False]
    assert view.state["boxes_mask"][0].tolist() == [True, True, True, False, False]
    assert not boxes[[0, 1, 3, 4]].any()
    seen = dict(zip(OBSERVED["boxes"], boxes[2].tolist(), strict=True))
    assert (seen["x"], seen["length"], seen["locked_by_me"], seen["left"]) == (4, 0.5, 1, 0)
    assert seen["ahead"] == pytest.approx(2, abs=0.01)


def test_an_impossible_layout_names_what_does_not_fit():
    with pytest.raises(InputError, match="no room for all the boxes"):
        hideseek.batch_env("quadrant", 4096, boxes=30)


def test_adding_more_bodies_than_declared_is_an_error():
    with pytest.raises(InputError, match="more boxes than the scenario declares"):
        varied(most_boxes=9).reset(0)


def test_a_reserved_variable_name_is_refused():
    with pytest.raises(InputError, match="'size' is repeated or a reserved name"):
        arena.Scenario(teams={"a": 1}, steps=1, lay_out=nothing, score=nothing, stats=["size"])


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (
            np.zeros((2, 4, 4), int),
            r"shaped \[world, agent, action\] = \(2, 4, 5\), got \(2, 4, 4\)",
        ),
        (
            np.full((2, 4, 5), 2),
            "Action 3 of agent 0 in world 0 must be a whole number from 0 to 1",
        ),
        (np.full((2, 4, 5), -1), "got -1"),
        (np.full((2, 4, 5), 0.5), "got 0.5"),
        (np.full((2, 4, 5), np.nan), "finite"),
        ("left", "must be numbers"),
    ],
)
def test_bad_actions_are_refused_and_change_nothing(actions, message):
    env = hideseek.batch_env("quadrant", 2)
    env.reset(0)
    before = env.get_state()
    with pytest.raises(InputError, match=message):
        env.step(actions)
    assert_identical(env.get_state(), before)


def test_a_batch_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match=r"1,000,000,000 worlds needs about [\d,.]+ GB"):
        hideseek.batch_env("quadrant", 10**9)
