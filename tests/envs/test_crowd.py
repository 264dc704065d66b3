import json

import numpy as np
import pytest
import torch

import hideseek
from hideseek.envs.check import check
from hideseek.envs.crowd import Crowd
from hideseek.errors import InputError
from hideseek.games import mean_field
from hideseek.training.mean_field_q import neighbour_means, train_mean_field_q

CPU = torch.device("cpu")


def test_it_passes_the_checks():
    assert [finding for finding in check("crowd", agents=5) if finding.fault] == []


def test_a_world_does_not_depend_on_its_batch():
    batch, lone = hideseek.batch_env("crowd", 3, steps=1), hideseek.batch_env("crowd", steps=1)
    batch.reset(4), lone.reset(6)
    first = batch.places.clone()
    for env in (batch, lone):
        env.step(env.places[..., None])
    assert torch.equal(batch.places[2], lone.places[0])
    assert not torch.equal(batch.places[1], batch.places[2])
    assert not torch.equal(batch.places, first)


def test_a_large_crowd_earns_what_the_mean_field_game_says():
    description, random = mean_field.random_game(5, 4, seed=0), np.random.default_rng(0)
    solution, env = mean_field.solve(description.game), Crowd(description, 20_000, 1, CPU)
    env.reset(0)
    earned = 0.0
    for moves, shares in zip(solution.moves, solution.shares, strict=False):
        np.testing.assert_allclose(
            np.bincount(env.places[0], minlength=5) / 2e4, shares, atol=0.015
        )
        step = env.step(random.multinomial(1, moves[env.places.numpy()]).argmax(-1)[..., None])
        earned += step.reward.mean().item()
    assert step.terminated.all()
    assert earned == pytest.approx(solution.mean_return, abs=0.05)


def test_a_move_off_the_graph_stays(tmp_path):
    game = {"states": 3, "steps": 2, "start": [1, 0, 0], "edges": [[0, 1]], "move_cost": 1}
    (path := tmp_path / "game.json").write_text(json.dumps(game | {"crowding": 2}))
    env = hideseek.batch_env("crowd", agents=4, game=str(path))
    assert env.reset(0).action_mask[0, 0].tolist() == [True, True, False]
    step = env.step([[[0], [0], [1], [2]]])
    assert env.places.tolist() == [[0, 0, 1, 0]]
    assert step.reward.tolist() == [[-1.5, -1.5, -1.5, -1.5]]


def test_a_temperature_is_refused():
    with pytest.raises(InputError, match="temperature"):
        Crowd(mean_field.random_game(3, 2, seed=0, temperature=1.0), 4, 1, CPU)


def test_counting_by_state_gives_the_mean_action_of_neighbours():
    edges = mean_field.beach_bar(8).game.edges
    places = np.array([0, 0, 1, 2, 5])
    neighbours = edges[places][:, places] & ~np.eye(5, dtype=bool)
    expected = mean_field.mean_actions(places, neighbours, 8)
    np.testing.assert_allclose(neighbour_means(places[None], edges)[0], expected)


def test_mean_field_q_learning_nears_the_equilibrium():
    env = hideseek.batch_env("crowd", 4, agents=60, states=6, steps=5)
    learned = mean_field.evaluate(env.game, train_mean_field_q(env, 120).moves)
    untrained = mean_field.evaluate(env.game, env.game.uniform())
    assert learned.exploitability < 0.2 * untrained.exploitability
