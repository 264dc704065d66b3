from dataclasses import replace

import numpy as np
import pytest

from hideseek.errors import InputError
from hideseek.games import mean_field
from hideseek.games.mean_field import Description, Game, evaluate, plan, random_game, solve

TWO_ROADS = Game(
    start=np.ones(2),
    steps=1,
    reward=lambda step, shares: 0.0,
    final=lambda shares: shares * [-1, 0] + [0, -0.8],
)


@pytest.mark.parametrize(
    "method", ["interior_point", "mirror_prox", "mirror_descent", "fictitious_play"]
)
def test_selfish_agents_fill_a_road_until_it_is_as_slow_as_the_other(method):
    solution = solve(TWO_ROADS, method, tolerance=1e-4)
    assert solution.converged
    np.testing.assert_allclose(solution.shares[-1], [0.8, 0.2], atol=1e-3)
    assert solution.mean_return == pytest.approx(-0.8, abs=1e-3)


def test_the_planner_does_better_and_is_exploitable():
    optimum = plan(TWO_ROADS)
    np.testing.assert_allclose(optimum.shares[-1], [0.4, 0.6], atol=1e-4)
    assert (optimum.mean_return, optimum.exploitability) == pytest.approx((-0.64, 0.24), abs=1e-4)


@pytest.mark.parametrize("solver", [solve, plan])
def test_both_notions_agree_when_rewards_ignore_the_population(solver):
    liking = np.log([1, 2, 3])
    game = Game(start=np.array([5, 3, 2]), steps=4, reward=lambda *_: liking, temperature=1.0)
    solution = solver(game, tolerance=1e-11)
    np.testing.assert_allclose(solution.moves, np.tile([1 / 6, 1 / 3, 1 / 2], (4, 3, 1)), atol=1e-5)
    np.testing.assert_allclose(solution.values.T, np.tile(np.log(6) * np.arange(4, -1, -1), (3, 1)))


def test_a_description_pays_on_arrival():
    description = Description(
        states=2,
        steps=2,
        start=[1, 0],
        reward=[[1, 2], [30, 40]],
        move_cost=0.5,
        crowding=[3, 4],
        interaction=[[0, 7], [0, 0]],
    )
    outcome = evaluate(description.game, [[[0, 1], [0, 1]], [[1, 0], [0.25, 0.75]]])
    last = 0.25 * (30 - 0.5 - 3 * 0.25 + 7 * 0.75) + 0.75 * (40 - 4 * 0.75)
    assert outcome.mean_return == pytest.approx(2 - 0.5 - 4 + last)
    # The best reply stays first, for 1 + 7, and then moves.
    assert outcome.values[0, 0] == pytest.approx(8 + 40 - 0.5 - 3)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"temperature": 0.3},
        {"log_crowding": 1.0, "crowding": 0.0},
        {"start": np.eye(8)[0]},
        {"crowding": 1e4},
        {"stay": False},
    ],
    ids=lambda change: "-".join(change),
)
def test_newton_steps_solve_monotone_games_in_a_few_iterations(change):
    game = replace(random_game(8, 6, seed=1), **change).game
    solution = solve(game, "interior_point", iterations=35)
    assert solution.exploitability < 1.01e-6
    assert not solution.moves[:, ~game.edges].any()


def test_independent_methods_find_the_same_equilibrium():
    game = random_game(5, 4, seed=2, temperature=0.5).game
    first, second = (solve(game, method, tolerance=1e-9) for method in ("auto", "mirror_prox"))
    np.testing.assert_allclose(first.shares, second.shares, atol=1e-4)


def test_no_nearby_policy_beats_the_planner():
    game, random = random_game(5, 4, seed=3).game, np.random.default_rng(0)
    optimum = plan(game)
    assert optimum.mean_return > solve(game).mean_return + 0.01
    for _ in range(30):
        other = optimum.moves + 0.01 * game.edges * random.random(optimum.moves.shape) ** 8
        assert evaluate(game, other).mean_return < optimum.mean_return + 1e-6


def test_a_solver_that_runs_out_says_so():
    solution = solve(mean_field.beach_bar().game, "fictitious_play", iterations=3)
    assert not solution.converged
    assert solution.exploitability == pytest.approx(solution.gaps.min())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": [1, -1]}, "not negative"),
        ({"reward": [1, 2, 3]}, "one number or 2 or 3 × 2 numbers, got 3"),
        ({"reward": [[1, 2], [3]]}, "equal length"),
        ({"crowding": np.nan}, "NaN"),
        ({"edges": [(0, 2)]}, "Unknown state"),
        ({"edges": [(0, 1)], "directed": True, "stay": False}, "State 1 has no move"),
        ({"states": 10**9}, "too many"),
        ({"states": ["a", "a"]}, "different names"),
        ({"temperature": -1}, "temperature"),
    ],
)
def test_a_bad_description_names_its_fault(change, cause):
    with pytest.raises(InputError, match=cause):
        Description(**{"states": 2, "steps": 3} | change)
