import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import special, stats
from scipy.spatial.distance import jensenshannon

from hideseek.games import mean_field
from hideseek.games.mean_field import CostLearning, PopularityPolicy, Population, jensen_shannon
from hideseek.games.mean_field.actor_critic import seeded, temporal_differences
from hideseek.games.mean_field.baselines import Autoregression
from hideseek.games.mean_field.cost_learning import cost_loss
from hideseek.games.mean_field.population import Inertia

START, EVERY_EDGE = np.array([0.5, 0.3, 0.2]), np.ones((3, 3), bool)


@pytest.fixture(scope="module")
def days():
    return mean_field.generate_population(states=5, steps=5, seed=7)


def test_the_papers_policy_moves_the_population_as_computed():
    policy, expected = PopularityPolicy(EVERY_EDGE, 1, theta=8.64), [0.68289, 0.21200, 0.10511]
    np.testing.assert_allclose(policy.forecast(START)[1], expected, atol=5e-6)
    with seeded(0), torch.no_grad():
        sampled = policy.roll_out(torch.tensor(START).expand(2000, -1)).shares[:, 1]
    np.testing.assert_allclose(sampled.mean(0), expected, atol=3e-4)
    assert sampled.std(0).min() > 1e-3


def test_the_score_is_the_digamma_formula_with_the_precision_in_it():
    policy = PopularityPolicy(EVERY_EDGE, 1, theta=8.64)
    with seeded(0), torch.no_grad():
        paths = policy.roll_out(torch.tensor(START))
    density = policy.log_density(paths).sum()
    density.backward()
    gaps, moves = START - START[:, None], paths.moves[0].numpy()
    weights = 1e4 * np.logaddexp(0, 8.64 * gaps)
    score = special.digamma(weights.sum(1))[:, None] - special.digamma(weights) + np.log(moves)
    slope = 1e4 * special.expit(8.64 * gaps) * gaps
    assert policy.theta.grad.item() == pytest.approx((score * slope).sum(), rel=1e-5)
    assert density.item() == pytest.approx(sum(map(stats.dirichlet.logpdf, moves, weights)))


def test_the_critic_explains_a_quadratic_value_that_depends_on_the_step():
    shares = torch.tensor(np.random.default_rng(0).dirichlet(np.ones(3), (500, 3)))
    rewards = torch.stack([shares[:, 0, 0] ** 2, 5 - shares[:, 1, 1] * shares[:, 1, 2]], 1)
    differences = temporal_differences(shares, rewards)
    assert differences[:, 1].abs().max() < 0.02
    # The first move is credited with the value of the population that it led to.
    np.testing.assert_allclose(differences[:, 0], rewards[:, 1] - rewards[:, 1].mean(), atol=0.04)


def test_the_actor_critic_finds_the_planners_optimum_and_not_the_equilibrium():
    game = mean_field.Description(states=2, steps=1, crowding=[1, 0], reward=[0, -0.8]).game
    _, moves = mean_field.train_actor_critic(game, updates=80).expected(game.start)
    outcome = mean_field.evaluate(game, moves)
    found = (outcome.shares[-1, 0], outcome.mean_return, outcome.exploitability)
    assert found == pytest.approx((0.4, -0.64, 0.24), abs=0.01)


def test_the_actor_critic_looks_ahead_and_keeps_to_the_graph():
    game = mean_field.Description(
        states=3, steps=2, start=[1, 0, 0], edges=[(0, 1), (1, 2)], reward=[0, -1, 3]
    ).game
    _, moves = mean_field.train_actor_critic(game, updates=100).expected(game.start)
    assert mean_field.evaluate(game, moves).mean_return > 1.8  # Of 2; greed would get 0.


def test_the_cost_loss_survives_large_returns_and_uses_the_weights():
    observed, sampled = torch.tensor([1000.0]).double(), torch.tensor([[1000.0, 1001.0]]).double()
    assert cost_loss(observed, sampled).item() == pytest.approx(np.log((1 + np.e) / 2))
    assert cost_loss(observed, sampled, torch.tensor([[0.0, -1.0]])).item() == pytest.approx(0)


def test_divergence_is_in_nats_and_not_a_square_root():
    assert jensen_shannon([1, 0], [0.5, 0.5]) == pytest.approx(0.21576, abs=5e-6)
    assert jensen_shannon(START, START[::-1]) == pytest.approx(
        jensenshannon(START, START[::-1]) ** 2
    )


def test_a_learned_reward_forecasts_unseen_days_better_than_no_change_and_var(days):
    fit = mean_field.fit(days, CostLearning(rounds=120), held_out=6)
    error = {name: each.mean() for name, each in fit.divergences().items()}
    assert error["mean_field"] < 0.5 * min(error["no_change"], error["var"])
    assert error["rnn"] < 0.5 * error["no_change"]


def test_cost_learning_also_works_through_the_actor_critic(days):
    def error(**settings):
        policy = mean_field.learn_reward(days, CostLearning(**settings)).policy
        return jensen_shannon(policy.forecast(days.shares[:, 0]), days.shares).mean()

    assert error(rounds=60, estimator="actor_critic") < 0.5 * error(rounds=1, importance=True)


def test_forecasts_see_only_the_start_of_a_held_out_episode(days):
    shares = days.shares[:6, :3]
    altered = shares.copy()
    altered[-2:, 1:] = altered[-2:, 1:, ::-1]
    first, second = (
        mean_field.fit(Population(each), CostLearning(rounds=3)) for each in (shares, altered)
    )
    for name, forecast in first.forecasts.items():
        np.testing.assert_array_equal(forecast, second.forecasts[name])


def test_linear_baselines_recover_the_process_that_made_the_data():
    random = np.random.default_rng(0)
    starts, arrivals = random.dirichlet(np.ones(3), 8), np.tile(0.13 * START, (4, 1))
    shares = Inertia(0.87, arrivals).forecast(starts)
    assert Inertia.fit(shares).stay == 0.87
    np.testing.assert_allclose(Autoregression.fit(shares[:5]).forecast(starts), shares, atol=1e-9)


def test_imputed_moves_carry_each_population_to_the_next(days):
    shares = days.shares.copy()
    shares[0, 2] = [0, 0, 0.5, 0.5, 0]
    reached = np.einsum("eni,enij->enj", shares[:, :-1], mean_field.impute_moves(shares))
    np.testing.assert_allclose(reached, shares[:, 1:], atol=1e-7)


def test_the_example_runs(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "mean_field.py"))
    example["main"](tmp_path, short=True)
    assert "equilibrium   return  -4.001, exploitability 0.000" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"solution.png", "forecast.png"}
