"""What every listed environment must pass."""

import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as pettingzoo
from pettingzoo.utils import parallel_to_aec
from toys import SMALL

import hideseek
from hideseek import runs
from hideseek.envs.check import check
from hideseek.envs.registry import BUILT_IN
from hideseek.render.export import export
from hideseek.render.painter import Look
from hideseek.replay import Replay

# The libraries' tests advise against the Dict spaces and unbounded values that these games need.
pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.parametrize("name", BUILT_IN),
]


def test_it_passes_our_check(name):
    assert [finding.fault for finding in check(name)] == [None] * 5


def test_it_passes_the_api_and_seed_tests(name):
    def parallel():
        return hideseek.parallel_env(name)

    pettingzoo.parallel_api_test(parallel(), num_cycles=300)
    pettingzoo.parallel_seed_test(parallel, num_cycles=50)
    pettingzoo.api_test(parallel_to_aec(parallel()), num_cycles=50)
    if len(parallel().possible_agents) == 1:
        check_env(hideseek.gym_env(name, render_mode="rgb_array"))


def test_it_trains_and_leaves_a_replay_that_can_be_drawn(name, tmp_path):
    result = hideseek.train(name, tmp_path / "run", minutes=0, **SMALL)
    assert result.metrics["episodes"] >= 8
    assert result.metrics["kl"] > 0
    replay = Replay.load(runs.numbered(result.folder, runs.REPLAYS)[1])
    export([[replay]], tmp_path / "a.png", (160, 160), Look())
    assert (tmp_path / "a.png").stat().st_size > 1000


def test_it_runs_on_pymunk_from_the_same_layout(name):
    ours, theirs = (hideseek.parallel_env(name, physics=engine) for engine in ("batched", "pymunk"))
    ours.reset(seed=1), theirs.reset(seed=1)
    actions = dict.fromkeys(ours.agents, (6, 5, 5, 0, 0))
    first, second = (env.step(actions)[0]["hider_0"]["self"] for env in (ours, theirs))
    assert first[:5] == pytest.approx(second[:5], abs=0.01)
