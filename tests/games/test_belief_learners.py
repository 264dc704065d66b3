import runpy
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hideseek.errors import InputError
from hideseek.games import classics
from hideseek.games.calibration import Forecaster, brier_score, calibration_error, simplex_grid
from hideseek.games.fictitious import FictitiousPlayer, fictitious_play
from hideseek.games.learning import LearningConfig, learn
from hideseek.games.players import draw, play
from hideseek.games.solvers import nash_conv, solve_zero_sum

SHAPLEY = classics.shapley()[:2]


@pytest.fixture(scope="module")
def shapley():
    return fictitious_play(*SHAPLEY, rounds=200_000, row_prior=[1, 0, 0], column_prior=[1, 0, 0])


def test_shapleys_game_cycles_in_growing_runs(shapley):
    runs = [(joint, len(list(run))) for joint, run in groupby(shapley.actions.tolist())]
    cells, lengths = zip(*runs, strict=True)
    assert cells[:12] == ([0, 1], [1, 1], [1, 2], [2, 2], [2, 0], [0, 0]) * 2
    assert lengths[:7] == (2, 4, 7, 11, 17, 26, 39)
    assert lengths[-2] / lengths[-3] == pytest.approx(1.4656, abs=1e-4)


def test_beliefs_in_shapleys_game_never_near_nash(shapley):
    rows, columns = shapley.beliefs(np.arange(100, 200_001))
    earned = columns @ SHAPLEY[0].T, rows @ SHAPLEY[1]
    gaps = sum(e.max(1) - (e * own).sum(1) for e, own in zip(earned, (rows, columns), strict=True))
    assert gaps[-1] == pytest.approx(nash_conv(*SHAPLEY, rows[-1], columns[-1]))
    assert gaps.min() > 0.27


def test_the_prior_counts_for_its_weight_in_rounds():
    player, actions = FictitiousPlayer(np.eye(2), prior=[3, 1], weight=8), []
    for _ in range(7):
        actions += player.act(np.zeros(1)).tolist()
        player.observe(np.array(actions[-1:]), np.array([1]))
    assert actions == [0] * 5 + [1] * 2  # Counts (6, 2) tie after four rounds; a tie goes to 0.
    assert_allclose(player.forecast, [[6 / 14, 8 / 14]])


def test_the_compiled_loop_plays_as_two_players_do():
    first, second = np.random.default_rng(0).integers(-3, 4, (2, 5, 3))
    second = second - 3 * first
    priors = {"row_prior": [1, 2, 3, 4, 5], "column_prior": [5, 0, 1]}
    row = FictitiousPlayer(first, priors["column_prior"], 2.5)
    match = play(row, FictitiousPlayer(second.T, priors["row_prior"], 2.5), 300)
    result = fictitious_play(first, second, rounds=300, weight=2.5, **priors)
    assert_array_equal(result.actions, match.actions)
    assert_allclose(result.beliefs(np.arange(300))[1], match.forecasts[0])


def test_beliefs_converge_in_a_zero_sum_game():
    payoffs = np.random.default_rng(1).normal(size=(6, 4))
    beliefs = fictitious_play(payoffs, rounds=200_000).beliefs()
    assert_allclose(np.hstack(beliefs), np.hstack(solve_zero_sum(payoffs)[:2]), atol=0.02)


def test_the_error_groups_rounds_by_forecast():
    assert calibration_error([0.5, 0.5, 0.9, 0.9], [0, 1, 0, 1]) == pytest.approx(2 * 0.4 / 4)
    assert calibration_error([[0.1, 0.9]] * 2, [0, 1]) == pytest.approx(0.4 + 0.4)


def test_a_calibrated_forecast_may_say_nothing():
    outcomes = [0, 1] * 5
    assert calibration_error([0.5] * 10, outcomes) == calibration_error(outcomes, outcomes) == 0
    assert (brier_score([0.5] * 10, outcomes), brier_score(outcomes, outcomes)) == (0.25, 0)


@pytest.mark.parametrize("randomises", [True, False])
def test_only_a_random_forecaster_withstands_the_adversary(randomises):
    forecaster, said, happened = Forecaster(2, resolution=10), [], []
    for chance in np.random.default_rng(0).random(10_000 if randomises else 500):
        chances, weights = forecaster.grid[:, 1], forecaster.weights[0]
        said.append(chances[draw(weights, chance) if randomises else weights.argmax()])
        happened.append(int((weights @ chances if randomises else said[-1]) < 0.5))
        forecaster.observe(np.array(happened[-1:]))
    error = calibration_error(said, happened)
    assert error == pytest.approx(0.054, abs=0.01) if randomises else error >= 0.5


def test_calibrated_play_nears_correlated_equilibrium_where_fictitious_play_does_not():
    calibrated = learn(*SHAPLEY, LearningConfig(learner="calibrated"))
    fictitious = learn(*SHAPLEY, LearningConfig(row_prior=(1, 0, 0), column_prior=(1, 0, 0)))
    assert calibrated.summary["correlated_distance"] < 0.1
    assert fictitious.summary["correlated_distance"] > 0.3
    errors = calibrated.curves["row_calibration_error"]
    assert errors[-1] < 0.25 < errors[len(errors) // 3]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: simplex_grid(100), "too large"),
        (lambda: fictitious_play(np.eye(2), rounds=0), "rounds"),
        (lambda: fictitious_play(np.eye(2), weight=np.nan), "weight"),
        (lambda: fictitious_play(np.eye(2), row_prior=[1, 1, 1]), "2 weights"),
        (lambda: LearningConfig(resolution=5), "only to calibrated"),
        (lambda: calibration_error([0.5], [2]), "outcomes from 0 to 1"),
    ],
)
def test_bad_settings_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_the_example_tells_its_story(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["belief_learning.py"])
    example = Path(__file__).parents[2] / "examples" / "belief_learning.py"
    runpy.run_path(str(example), run_name="__main__")
    said = capsys.readouterr().out
    for part in ("0.6: DD DD", "0.7: CC CC", "not consistent", "not rich", "wins 50 of 50"):
        assert part in said
