import numpy as np
import pytest
from pettingzoo import test as pettingzoo
from pettingzoo.utils import parallel_to_aec

import hideseek
from hideseek.errors import InputError

# PettingZoo's tests advise against the Dict spaces and unbounded values that these games need.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def parallel(**options):
    return hideseek.parallel_env("quadrant", **options)


def random_actions(env):
    return {agent: env.action_space(agent).sample() for agent in env.agents}


def test_pettingzoo_accepts_the_parallel_environment():
    pettingzoo.parallel_api_test(parallel(), num_cycles=200)
    pettingzoo.parallel_seed_test(parallel)


def test_pettingzoo_accepts_the_turn_based_conversion():
    pettingzoo.api_test(parallel_to_aec(parallel()), num_cycles=200)
    pettingzoo.seed_test(lambda: parallel_to_aec(parallel()))
    pettingzoo.state_test(parallel_to_aec(parallel()), parallel())


def test_it_plays_as_world_zero_of_a_batch_and_ends_with_its_last_observation():
    env, batch = parallel(), hideseek.batch_env("quadrant")
    env.reset(seed=5)
    batch.reset(5)
    for actions in np.random.default_rng(0).integers(0, [11, 11, 11, 2, 2], (80, 4, 5)):
        observations, rewards, terminated, _, infos = env.step(
            dict(zip(env.agents, actions, strict=True))
        )
        step = batch.step(actions[None])
        assert list(rewards.values()) == step.reward[0].tolist()
    assert list(terminated) == ["hider_0", "hider_1", "seeker_0", "seeker_1"]
    assert all(terminated.values())
    assert env.agents == []
    assert (observations["seeker_0"]["self"] == step.final.observations["self"][0, 2].numpy()).all()
    assert infos["hider_0"]["stats"]["hidden_share"] == step.stats[0, 0]
    assert env.state_space.contains(env.state())


def test_observations_outlive_the_next_step():
    env = parallel()
    first = env.reset(seed=0)[0]["hider_0"]
    kept = {name: value.copy() for name, value in first.items()}
    for _ in range(5):
        env.step(random_actions(env))
    np.testing.assert_equal(first, kept)


def test_unseeded_resets_differ_but_follow_from_the_last_seed():
    def layouts():
        env = parallel()
        return [env.reset(seed=seed)[0]["hider_0"]["lidar"].tobytes() for seed in (1, None, None)]

    assert layouts() == layouts()
    assert len(set(layouts())) == 3


@pytest.mark.parametrize(
    "action",
    [[5, 5, 5, 0], [11, 5, 5, 0, 0], [5, 5, 5, 0, -1], [5.5, 5, 5, 0, 0], "up", None, [[5], 5]],
)
def test_a_bad_action_is_refused(action):
    env = parallel()
    env.reset()
    with pytest.raises(InputError, match=r"The action of hider_1 must be in MultiDiscrete"):
        env.step(random_actions(env) | {"hider_1": action})


def test_both_render_modes(monkeypatch):
    import pygame

    from hideseek.render.painter import pixels

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    array, window = parallel(render_mode="rgb_array"), parallel(render_mode="human")
    array.reset(seed=0), window.reset(seed=0)
    first, actions = array.render(), random_actions(array)
    array.step(actions), window.step(actions)
    assert (first.shape, first.dtype) == ((720, 640, 3), np.uint8)
    assert (array.render() != first).any()
    assert (pixels(pygame.display.get_surface()) == array.render()).all()
    window.close()
