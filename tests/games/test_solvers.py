import nashpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import xlogy

from hideseek.errors import InputError
from hideseek.games import classics
from hideseek.games.equilibria import (
    correlated_distance,
    correlated_equilibrium,
    correlated_gap,
    nash_equilibria,
)
from hideseek.games.solvers import nash_conv, solve_zero_sum

CHICKEN, SHAPLEY = classics.chicken()[:2], classics.shapley()[:2]


def listed(equilibria):
    return sorted(np.concatenate(each[:2]).round(7).tolist() for each in equilibria)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e6)])
def test_a_zero_sum_game_has_its_known_solution_in_any_units(scale, shift):
    row, column, value = solve_zero_sum(np.array([[3, -1], [-2, 1]]) * scale + shift)
    assert_allclose([*row, *column], [3 / 7, 4 / 7, 2 / 7, 5 / 7])
    assert_allclose(value, scale / 7 + shift)


def test_scissors_listed_twice_share_their_third():
    twice = np.ix_([0, 1, 2, 2], [0, 1, 2, 2])
    row, column, _ = solve_zero_sum(classics.rock_paper_scissors().row_payoffs[twice])
    assert_allclose([row, column], [[1 / 3, 1 / 3, 1 / 6, 1 / 6]] * 2)


@pytest.mark.parametrize(
    ("payoffs", "row", "column"),
    [
        ([[5]], [1], [1]),
        ([[0, 0, 0], [0, 0, 0]], [1 / 2] * 2, [1 / 3] * 3),
        ([[2, 1, 1]], [1], [0, 1 / 2, 1 / 2]),
        ([[0, 1], [0, -3]], [3 / 4, 1 / 4], [1, 0]),
    ],
    ids=["one-cell", "constant", "one-row", "an-unplayed-column-limits-the-entropy"],
)
def test_degenerate_games_get_the_most_even_solution(payoffs, row, column):
    solution = solve_zero_sum(payoffs)
    assert_allclose([*solution.row, *solution.column], row + column, atol=1e-8)


def test_a_general_optimiser_finds_no_more_entropy():
    for payoffs in np.random.default_rng(0).integers(-1, 2, (25, 6, 4)):
        row, _, value = solve_zero_sum(payoffs)
        limits = [
            {"type": "ineq", "fun": lambda x, a=payoffs, v=value: x @ a - v + 1e-9},
            {"type": "eq", "fun": lambda x: x.sum() - 1},
        ]
        other = minimize(
            lambda x: xlogy(x, x).sum(), np.full(6, 1 / 6), bounds=[(0, 1)] * 6, constraints=limits
        )
        assert xlogy(row, row).sum() == pytest.approx(other.fun, abs=1e-3)


@pytest.mark.parametrize("noise", [0, 1e-12, 1e-9, 1e-7, 1e-3])
def test_near_duplicates_still_give_an_equilibrium(noise):
    generator = np.random.default_rng(1)
    for _ in range(10):
        picks = np.ix_(*generator.integers(7, size=(2, 20)))
        payoffs = generator.normal(size=(7, 7))[picks] + noise * generator.normal(size=(20, 20))
        row, column, _ = solve_zero_sum(payoffs)
        assert nash_conv(payoffs, -payoffs, row, column) < 1e-6


def test_nash_conv_adds_both_players_gains():
    assert nash_conv(*CHICKEN, [0, 1], [0, 1]) == 1 + 1
    assert nash_conv([[3, -1], [-2, 1]], [[-3, 1], [2, -1]], [1, 0], [1, 0]) == 0 + 4


@pytest.mark.parametrize("shape", [(2, 2), (3, 5), (12, 7), (30, 30)])
def test_zero_sum_solutions_agree_with_nashpy(shape):
    for payoffs in np.random.default_rng(2).normal(size=(5, *shape)):
        theirs = nashpy.Game(payoffs).linear_program()
        assert_allclose(np.hstack(solve_zero_sum(payoffs)[:2]), np.hstack(theirs), atol=1e-7)


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (3, 5), (5, 4)])
def test_nash_equilibria_agree_with_nashpy(shape):
    for game in np.random.default_rng(3).normal(size=(8, 2, *shape)):
        theirs = nashpy.Game(*game).vertex_enumeration()
        assert_allclose(listed(nash_equilibria(*game)), listed(theirs), atol=1e-6)


def test_a_coordination_game_has_an_equilibrium_for_every_subset():
    assert len(nash_equilibria(np.eye(6), np.eye(6))) == 2**6 - 1


def test_a_degenerate_game_gives_both_ends_of_its_segment():
    found = nash_equilibria([[3, 3], [2, 5], [0, 6]], [[3, 3], [2, 6], [3, 1]])
    ends = [[0, 1 / 3, 2 / 3, 1 / 3, 2 / 3], [1, 0, 0, 2 / 3, 1 / 3], [1, 0, 0, 1, 0]]
    assert_allclose(listed(found), ends, atol=1e-6)


def test_games_full_of_ties_give_only_equilibria_and_at_least_one():
    for game in np.random.default_rng(4).integers(3, size=(40, 2, 4, 5)):
        gaps = [nash_conv(*game, row, column) for row, column, _ in nash_equilibria(*game)]
        assert max(gaps) < 1e-9


def test_dominated_actions_do_not_count_towards_the_limit():
    payoffs = np.arange(60)[:, None] + np.zeros(60)
    ((row, column, _),) = nash_equilibria(payoffs, payoffs.T)
    assert row[-1] == column[-1] == 1


def test_shapleys_only_nash_equilibrium_is_uniform_but_its_cycle_is_correlated():
    assert_allclose(listed(nash_equilibria(*SHAPLEY)), [[1 / 3] * 6], atol=1e-6)
    cycle = sum(SHAPLEY) / 6
    assert correlated_gap(*SHAPLEY, cycle) == 0
    assert correlated_distance(*SHAPLEY, cycle) == pytest.approx(0)


def test_chickens_best_correlated_equilibrium_pays_five_and_a_quarter():
    joint = correlated_equilibrium(*CHICKEN)
    assert_allclose(joint, [[0, 1 / 4], [1 / 4, 1 / 2]], atol=1e-9)
    assert_allclose([(joint * each).sum() for each in CHICKEN], 5.25)


def test_distance_is_to_the_nearest_correlated_equilibrium():
    dilemma, mostly_defect = classics.prisoners_dilemma()[:2], [[0.25, 0], [0, 0.75]]
    assert correlated_distance(*dilemma, mostly_defect) == pytest.approx(2 * 0.25)
    assert correlated_gap(*dilemma, mostly_defect) == pytest.approx(0.25)


def test_on_oblong_games_nash_equilibria_are_correlated_and_pay_no_more_than_the_best():
    for game in np.random.default_rng(5).normal(size=(8, 2, 3, 5)):
        best = correlated_equilibrium(*game)
        assert correlated_gap(*game, best) < 1e-9
        for row, column, payoffs in nash_equilibria(*game):
            assert correlated_distance(*game, np.outer(row, column)) < 1e-7
            assert sum(payoffs) <= (best * game).sum() + 1e-9


@pytest.mark.parametrize(
    ("solve", "payoffs", "cause"),
    [
        (solve_zero_sum, [[[1, 2], [3]]], "equal length"),
        (solve_zero_sum, [[[1, np.nan]]], r"nan at \(0, 1\)"),
        (solve_zero_sum, [[]], "shape"),
        (nash_equilibria, [np.eye(2), np.eye(3)], "one shape"),
        (nash_equilibria, [np.eye(12)] * 2, "too large"),
        (correlated_equilibrium, [np.eye(41)] * 2, "too large"),
    ],
)
def test_unusable_games_are_refused(solve, payoffs, cause):
    with pytest.raises(InputError, match=cause):
        solve(*payoffs)
