import math
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hideseek.errors import InputError
from hideseek.games import bayes, classics
from hideseek.games.merging import closeness, epsilon_closeness, grain_of_truth
from hideseek.games.nachbar import check_conditions
from hideseek.games.planning import Planner, deviation_gains, discounted_value
from hideseek.games.rational import Belief, RationalLearner, log_loss, simulate, stock_belief
from hideseek.games.strategies import (
    Behaviour,
    Relabelled,
    Stationary,
    TitForTat,
    Trigger,
    always,
)

DILEMMA, PENNIES = classics.prisoners_dilemma()[:2], classics.matching_pennies()[:2]
GRIM, COIN, HEADS, TAILS = Trigger(), Stationary([1, 1]), always(0), always(1)
SUSPICION = Belief(
    [GRIM, *map(Trigger, range(40))], [1 / 2, *(2 ** -(time + 2) for time in range(40))]
)


def knowledge(belief, seat, history):
    state = belief.start
    for joint in history:
        state = belief.after(state, joint, seat)
    return state


def test_bayes_rule_survives_likelihoods_that_underflow():
    found = bayes.posterior(np.log([0.25, 0.75]), [[-5000, -5000], [0, -np.inf]])
    assert_allclose(np.exp(found), [[0.25, 0.75], [1, 0]])


def test_an_observation_that_every_hypothesis_rules_out_is_reported():
    with pytest.raises(bayes.RuledOutError):
        simulate([RationalLearner(PENNIES[0], {1: Belief([HEADS])}), TAILS], 1)


@pytest.mark.parametrize(("own", "other"), list(product([0, 1, 4, math.inf], repeat=2)))
def test_trigger_strategies_earn_what_the_formula_says(own, other):
    kept, last = 0.8 ** min(own, other), 2 if own < other else -1 if own > other else 0
    earned = discounted_value(DILEMMA[0], [Trigger(own), Trigger(other)], 0.8)
    assert earned == pytest.approx((1 - kept) / 0.2 + kept * last)


@pytest.mark.parametrize(("discount", "gain"), [(0.49, 2 - 1 / 0.51), (0.5, 0), (0.9, 0)])
def test_grim_trigger_is_nash_from_a_discount_of_one_half(discount, gain):
    assert_allclose(deviation_gains(DILEMMA, [GRIM, GRIM], discount), gain, atol=1e-12)


@pytest.mark.parametrize("rounds", [0, 1, 5, 20])
def test_cooperation_raises_belief_in_grim_but_never_to_one(rounds):
    share = SUSPICION.posterior(knowledge(SUSPICION, 1, [(0, 0)] * rounds))[0]
    assert share == pytest.approx(1 / (1 + 2**-rounds), abs=1e-10)
    assert share < 1


@pytest.mark.parametrize(("discount", "action"), [(0.6, 1), (0.7, 0)])
def test_only_a_patient_learner_cooperates(discount, action):
    earned = [discounted_value(DILEMMA[0], [g, SUSPICION], discount) for g in (GRIM, Trigger(0))]
    assert_allclose(earned, [1 / (2 * (1 - discount)), 1.5], atol=1e-7)
    learner = RationalLearner(DILEMMA[0], {1: SUSPICION}, discount)
    plan = learner.plan(learner.start)
    assert (plan.values.max(), plan.error) == pytest.approx((earned[action], 0), abs=1e-7)
    assert simulate([learner, GRIM], 10).history[::9] == [(action, 0), (action, action)]


def test_the_first_to_defect_never_identifies_the_other_yet_predicts_play():
    truth = [Trigger(2), Trigger(5)]
    history = simulate(truth, 3).history
    of_first, of_second = (SUSPICION.posterior(knowledge(SUSPICION, at, history)) for at in (0, 1))
    assert of_first[1 + 2] == 1
    assert np.flatnonzero(of_second).tolist() == [0, *range(1 + 3, 41)]
    assert closeness(truth, [truth[0], SUSPICION], history) == pytest.approx(0, abs=1e-12)


def test_log_loss_exceeds_the_truths_by_at_most_the_log_of_its_prior():
    coins = [Stationary([p, 1 - p]) for p in (0.2, 0.5, 0.7)]
    belief, history = Belief(coins, [0.6, 0.3, 0.1]), simulate([COIN, coins[2]], 300).history
    excess = [
        log_loss(belief, 1, history[:n]) - log_loss(coins[2], 1, history[:n]) for n in (5, 300)
    ]
    assert max(excess) <= -math.log(0.1) + 1e-9
    assert excess[-1] == pytest.approx(-math.log(0.1), abs=1e-3)


def test_a_plan_pays_for_information():
    # Action 0 is safe and reveals nothing. Action 1 loses on average, but shows who is friendly.
    payoffs, friend = [[0, 0], [-3, 1]], TitForTat()
    for discount, tries in ((0.5, 0), (0.95, 2)):  # Tit for tat answers a round late.
        learner = RationalLearner(payoffs, {1: Belief([friend, HEADS])}, discount)
        assert simulate([learner, HEADS], 4).history == [(1, 0)] * tries + [(0, 0)] * (4 - tries)


def test_a_plan_that_is_cut_short_bounds_its_error():
    belief = Belief([Stationary([0.8, 0.2]), Stationary([0.3, 0.7])])
    planners = [Planner(PENNIES[0], [None, belief], 0.9, most) for most in (5, 2000)]
    short, full = (planner.plan(planner.profile.start) for planner in planners)
    assert full.error < 1e-9
    assert 0.01 < np.abs(short.values - full.values).max() <= short.error


def test_three_learners_sustain_a_public_good():
    gives = 1 - np.indices((2, 2, 2))
    payoffs = [0.6 * gives.sum(0) - own for own in gives]
    belief = Belief([GRIM, Trigger(0), Trigger(2)], [8, 1, 1])
    for discount, joint in ((0.2, (1, 1, 1)), (0.9, (0, 0, 0))):
        learners = [
            RationalLearner(own, {other: belief for other in range(3) if other != seat}, discount)
            for seat, own in enumerate(payoffs)
        ]
        history = simulate(learners, 5).history
        assert history == [joint] * 5
        assert closeness(learners, learners[1].subjective(), history) < 1e-9
        assert (deviation_gains(payoffs, [GRIM] * 3, discount).max() < 1e-9) == (joint[0] == 0)


@pytest.mark.parametrize(
    ("truth", "belief", "epsilon"),
    [
        ([0.5, 0.5], [0.5, 0.5], 0),
        ([0.55, 0.45], [0.5, 0.5], 0.1),
        ([0.99, 0.01], [1, 0], 0.01),
        ([1, 0], [0, 1], 1),
    ],
)
def test_epsilon_closeness_may_leave_out_a_rare_event(truth, belief, epsilon):
    assert epsilon_closeness(truth, belief) == pytest.approx(epsilon)


def test_forecasts_merge_with_the_truth():
    for rounds in (2, 6):
        found = closeness([GRIM, GRIM], [GRIM, SUSPICION], [(0, 0)] * rounds, horizon=30)
        assert found == pytest.approx(2**-rounds, rel=1e-6)


def test_merging_paths_changes_no_closeness():
    real, believed = [0.5, 0.5], [0.47, 0.53]
    paths = [[math.prod(path) for path in product(each, repeat=8)] for each in (real, believed)]
    found = closeness([HEADS, Stationary(real)], [HEADS, Stationary(believed)], horizon=8)
    assert found == pytest.approx(epsilon_closeness(*paths))


def test_a_grain_of_truth_is_judged_on_the_path_of_play():
    belief = Belief([GRIM, TAILS])
    assert grain_of_truth(belief, [HEADS, TitForTat()], 1) == (0.5, [GRIM], True)
    assert grain_of_truth(belief, [COIN, TitForTat()], 1) == (0, [], False)
    assert grain_of_truth(Belief([COIN]), [HEADS, HEADS], 1) == (0, [], True)


def test_the_stock_prior_learns_play_that_settles_late():
    late = Behaviour(lambda history: np.eye(3)[min(len(history), 2)], memory=2)
    belief, history = stock_belief(3), simulate([HEADS, late], 40).history
    assert belief.probabilities(knowledge(belief, 1, history))[2] > 0.9999
    assert log_loss(belief, 1, [*history, (0, 0)]) < math.inf


def test_a_twin_wins_every_round_and_lies_outside_the_model_class():
    belief = stock_belief(2)
    learner = RationalLearner(PENNIES[0], {1: belief})
    twin = Relabelled(learner, 0, [1, 0], 2)
    assert all(PENNIES[1][joint] == 1 for joint in simulate([learner, twin], 60).history)
    assert grain_of_truth(belief, [learner, twin], 1).weight == 0


def reactive_set(seat):
    """Every rule that maps one seat's last action to an action, with either opening."""
    return [
        Behaviour(lambda past, r=rule: np.eye(2)[r[past[0][seat]] if past else r[2]], memory=1)
        for rule in product(range(2), repeat=3)
    ]


@pytest.mark.parametrize(
    ("plausible", "expected"),
    [
        (Belief([HEADS, TAILS]), [True, True, False]),
        (Belief(reactive_set(0)), [True, True, False]),
        (Belief([COIN]), [True, False, True]),
        (Belief([HEADS, TAILS, COIN], [0, 0, 1]), [False, True, True]),
        (Belief([HEADS]), [True, False, False]),
    ],
)
def test_matching_pennies_allows_any_two_of_nachbars_conditions(plausible, expected):
    conditions = check_conditions(*PENNIES, plausible, plausible, horizon=8)
    assert [each.holds for each in conditions] == expected


def test_a_dominant_action_escapes_the_impossibility():
    plausible = Belief([HEADS, TAILS])
    assert all(each.holds for each in check_conditions(*DILEMMA, plausible, plausible))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: RationalLearner(DILEMMA[0], {1: SUSPICION}, 1.0), "discount"),
        (lambda: RationalLearner(DILEMMA[0], {}), "all but one"),
        (lambda: RationalLearner(DILEMMA[0], {1: stock_belief(3)}), "actions"),
        (lambda: Belief([GRIM, TitForTat(3)]), "same number"),
        (lambda: stock_belief(100), "too large"),
    ],
)
def test_bad_models_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
