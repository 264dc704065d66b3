import shutil

import numpy as np
import pytest
import torch
import toys
from toys import SMALL

import hideseek
from hideseek.agents.checkpoint import Checkpoint
from hideseek.errors import InputError
from hideseek.training.config import PoolConfig
from hideseek.training.league.pool import Pool
from hideseek.training.ppo import loss

QUICK = {"rollout_steps": 12, "minibatches": 2, "learning_rate": 0.01, "muon_rate": 0.01}


def always(learner, choice):
    """Return the learner's weights, changed so that it makes one choice whatever it sees."""
    tensors = {name: value.clone() for name, value in learner.model.state_dict().items()}
    tensors["policies.0.head.bias"] = 50 * torch.eye(3)[choice]
    return tensors


def pool_of(learner, count, **settings):
    pool = Pool(learner.checkpoint().header, PoolConfig(share=1, **settings))
    for number in range(count):
        pool.take_snapshot(number, always(learner, number % 3))
    return pool


def test_a_snapshot_stops_learning_and_keeps_its_own_normaliser():
    learner = toys.learner(ppo=QUICK, pool={"share": 0.5, "every": 2})
    for _ in range(2):
        learner.update()
    then = {name: value.clone() for name, value in learner.model.policies[0].state_dict().items()}
    for _ in range(3):
        learner.update()
    assert list(learner.pool.members) == [0, 2, 4]
    torch.testing.assert_close(learner.pool.players[2].policies["reds"].state_dict(), then)
    now = learner.model.policies[0].state_dict()
    assert not any(torch.equal(now[name], then[name]) for name in then if name.endswith("mean"))


def test_members_take_one_side_of_the_last_worlds_and_nothing_is_learned_from_them():
    learner = toys.learner(
        worlds=8, ppo=QUICK, pool={"share": 0.5, "opponents": 2}, options={"game": "invest"}
    )
    learner.pool.take_snapshot(0, always(learner, 1))
    learner.collector.collect(torch.Generator().manual_seed(0))
    rollout = learner.collector.rollout
    frozen = torch.tensor([[0, 0, 0]] * 4 + [[0, 0, 1]] * 2 + [[1, 1, 0]] * 2).bool()
    assert (rollout.view.active == ~frozen).all()
    paid = rollout.reward[3::4].mean(0)
    assert paid[frozen].min() == 1
    assert paid[~frozen].mean() < 0.6
    first, second = (
        loss(learner.model, toys.whole(learner, advantage, rollout.reward), learner.config.ppo)[0]
        for advantage in (rollout.reward + 1, rollout.reward + 1 + 1e3 * frozen)
    )
    assert first == second


def test_an_opponent_lasts_its_whole_episode_and_gets_the_credit(monkeypatch):
    """Episodes of 5 and 6 steps straddle rollouts of 4. Only member 1 invests, and so is paid."""
    options = {"game": "invest", "steps": 5, "ragged": True}
    learner = toys.learner(
        worlds=8, ppo={"rollout_steps": 4}, pool={"share": 1, "opponents": 2}, options=options
    )
    learner.model.load(always(learner, 0))
    for number in range(3):
        learner.pool.take_snapshot(number, always(learner, number))
    seen, advance = [], learner.env.advance

    def spy(actions):
        seen.append((learner.env.state["time"][4:].clone(), actions[4:, 0, 0].clone()))
        return advance(actions)

    monkeypatch.setattr(learner.env, "advance", spy)
    results, generator = 0, torch.Generator().manual_seed(0)
    for _ in range(30):
        learner.collector.collect(generator)
        results += learner.collector.opponents.results()
    times, choices = (torch.stack(each) for each in zip(*seen, strict=True))
    changed = choices[1:] != choices[:-1]
    assert changed.any()
    assert (times[1:][changed] == 0).all()
    wins, games = results[:3, 1].T
    assert (wins / games).tolist() == [0.5, 0, 0.5]
    assert games.sum() == 2 * (120 // 5 + 120 // 6)


def test_a_lone_table_changes_sides_only_between_episodes():
    options = {"game": "invest", "steps": 5}
    learner = toys.learner(worlds=8, ppo={"rollout_steps": 4}, pool={"share": 1}, options=options)
    learner.pool.take_snapshot(0, always(learner, 1))
    learning = []
    for _ in range(10):
        learner.collector.collect(torch.Generator())
        learning.append(learner.collector.rollout.view.active[:, 0].clone())
    episodes = torch.cat(learning).view(8, 5, 3)
    assert (episodes == episodes[:, :1]).all()
    assert {tuple(each.tolist()) for each in episodes[:, 0]} == {(1, 1, 0), (0, 0, 1)}


def test_each_way_of_drawing():
    learner = toys.learner()
    assert pool_of(learner, 3, draw="newest").chances(0).tolist() == [0, 0, 1]
    assert pool_of(learner, 4).chances(0).tolist() == [0.25] * 4

    pool = pool_of(learner, 2, draw="prioritised")
    pool.add_results(np.array([[[8, 8], [0, 0]], [[3, 8], [0, 0]]]))
    assert pool.chances(0) == pytest.approx(np.array([0.1**2, 0.6**2]) / 0.37)
    assert pool.chances(1).tolist() == [0.5, 0.5]

    pool = pool_of(learner, 2, draw="nash")
    pool.fill_payoffs(lambda lineups: [3, -1, -2, 1])
    assert pool.chances(0) == pytest.approx([2 / 7, 5 / 7], abs=1e-5)
    assert pool.chances(1) == pytest.approx([3 / 7, 4 / 7], abs=1e-5)


def test_a_full_pool_stays_spread_over_the_run():
    assert list(pool_of(toys.learner(), 12, size=5).members) == [0, 4, 7, 10, 11]


@pytest.mark.parametrize("draw", ["prioritised", "nash"])
def test_resuming_with_a_pool_is_exact_even_when_an_outsiders_file_is_gone(tmp_path, draw):
    other = hideseek.train(
        "toy", tmp_path / "other", minutes=0, network={"memory": "lstm"}, **SMALL
    )
    players = [str(other.folder), "random"]
    pool = {"share": 0.75, "draw": draw, "every": 1, "size": 3, "players": players, "episodes": 4}
    settings = SMALL | {"pool": pool, "ppo": {"rollout_steps": 3}, "options": {"steps": 7}}
    hideseek.train("toy", tmp_path / "whole", episodes=32, **settings)
    hideseek.train("toy", tmp_path / "parts", minutes=0, **settings)
    shutil.rmtree(other.folder)
    for _ in toys.metrics(tmp_path / "whole")[1:]:
        hideseek.resume(tmp_path / "parts", minutes=0, quiet=True)
    whole, parts = (Checkpoint.load(tmp_path / name).tensors for name in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, atol=0, rtol=0)
    assert list(hideseek.load_pool(tmp_path / "parts"))[:3] == [*players, "update 0"]


def test_reported_results_are_of_self_play_alone():
    learner = toys.learner(ppo=QUICK, pool={"share": 0.5}, options={"game": "invest"})
    learner.model.load(always(learner, 0))
    learner.pool.take_snapshot(0, always(learner, 1))
    line = learner.update()
    assert (line["episodes"], line["pool_episodes"]) == (96, 48)
    assert (line["return_reds"], line["return_blues"], line["pool_win_share"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("env", "pool", "message"),
    [
        ("toy", {"draw": "nash"}, "do nothing unless pool.share"),
        ("toy", {"share": 0.01}, "0 of 8 worlds"),
        ("toy", {"share": 1, "every": 0}, "the pool is empty"),
        ("toy", {"share": 1, "players": ["scripted"]}, "knows only hide-and-seek"),
        ("toy", {"share": 1, "players": ["nobody"]}, "no run folder or checkpoint"),
        ("toy", {"share": 1, "players": ["random"], "every": 0, "weights": [0]}, "not all 0"),
        ("CartPole-v1", {"share": 0.5}, "two teams or more"),
    ],
)
def test_a_pool_that_cannot_work_is_refused(tmp_path, env, pool, message):
    with pytest.raises(InputError, match=message):
        hideseek.train(env, tmp_path / "run", pool=pool, **SMALL)
