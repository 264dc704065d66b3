from itertools import product

import numpy as np
import pytest

from hideseek.errors import InputError
from hideseek.games import open as games
from hideseek.games.open import decision, in_turn, payoffs

AB = ["a", "b"]


def profits(a, b):
    return a * (13 - a - b - 1), b * (13 - a - b - 1)


def cournot(moves):
    return decision("a", moves) @ decision("b", moves) >> payoffs(profits, AB)


def stackelberg(leader, follower, perfect=True):
    moves = in_turn(decision("a", leader), decision("b", follower, observes="a"), perfect=perfect)
    return moves >> payoffs(profits, AB)


def stepping_cournot(rate):
    firms = games.value_learner("a", 0.0, rate=rate) @ games.value_learner("b", 0.0, rate=rate)
    return games.to_game(firms) >> payoffs(lambda a, b: (12 - a - b, 12 - a - b), AB)


def test_integer_cournot_keeps_its_tied_equilibria():
    game = cournot(range(13))
    assert games.equilibria(game) == [{"a": 3, "b": 5}, {"a": 4, "b": 4}, {"a": 5, "b": 3}]
    assert games.outcome(game, {"a": 4, "b": 4}) == {"a": (4, 16), "b": (4, 16)}
    assert games.best_response(game, {"a": 5, "b": 3}) == {"a": 5, "b": 3}
    related = [
        (a, b)
        for a, b in product(range(13), repeat=2)
        if games.is_best_response(game, {"a": 0, "b": 3}, {"a": a, "b": b})
    ]
    assert related == [(4, 6), (5, 6)]


def test_cournot_can_be_wired_from_functions_and_counits():
    market = games.lift(lambda a, b: (a, b, 13 - a - b), AB, [*AB, "price"], back=2)
    profit = games.lift(lambda a, b, price: (a * (price - 1), b * (price - 1)), 3, 2, back=2)
    firms = decision("a", range(13)) @ decision("b", range(13)) >> market
    assert firms.play({"a": 4, "b": 4}) == (4, 4, 5)
    assert games.check(firms >> profit >> games.counit() @ games.counit(), {"a": 4, "b": 4})


@pytest.mark.parametrize(("a", "b", "c"), [(13, 1, 1), (10, 2, 3)])
def test_real_cournot_converges_to_the_closed_form(a, b, c):
    firms = decision("a", games.Interval(0, 12)) @ decision("b", games.Interval(0, 12))
    game = firms >> payoffs(lambda *both: [q * (a - b * sum(both) - c) for q in both], AB)
    last = games.iterate(game, 12, alternate=True)[-1]
    assert list(last.values()) == pytest.approx([(a - c) / (3 * b)] * 2, abs=1e-4)
    assert games.check(game, last)


def test_an_interval_finds_a_corner_exactly():
    assert games.best_response(cournot(games.Interval(0, 1)), {"a": 0, "b": 0}) == {"a": 1, "b": 1}


def test_alternating_players_see_each_others_new_moves():
    game = cournot(range(13))
    assert games.iterate(game, 1) == [{"a": 0, "b": 0}, {"a": 6, "b": 6}]
    assert games.iterate(game, 1, alternate=True)[1] == {"a": 6, "b": 3}


def test_the_leader_makes_six_and_the_follower_three():
    real = games.Interval(0, 12)
    game, profile = stackelberg(real, real), {"a": 6, "b": lambda a: (12 - a) / 2}
    assert games.check(game, profile)
    assert games.outcome(game, profile) == {"a": (6, 18), "b": (3, 9)}
    (deviation,) = games.check(game, profile | {"a": 4}).deviations["a"]
    assert (deviation.better, deviation.gain) == pytest.approx((6, 2))
    with pytest.raises(InputError, match="each real move of a cannot be tabulated"):
        games.iterate(game, 1)
    game = stackelberg(range(13), real)
    found = games.outcome(game, games.iterate(game, 3)[-1])
    assert (found["a"].move, found["b"].move) == pytest.approx((6, 3), abs=1e-4)


def test_an_empty_threat_is_nash_but_not_perfect():
    real, threat = games.Interval(0, 12), {"a": 4, "b": 4}
    assert games.check(stackelberg(real, real, perfect=False), threat)
    assert not games.check(stackelberg(real, real), threat)


def test_gradient_steps_follow_the_closed_form():
    path = games.iterate(stepping_cournot(0.1), 30)
    for name in AB:
        np.testing.assert_allclose([step[name] for step in path], 4 * (1 - 0.7 ** np.arange(31)))
    assert games.check(stepping_cournot(0.1), {"a": 4, "b": 4})
    assert not games.check(stepping_cournot(0.1), {"a": np.nan, "b": 4})


@pytest.mark.parametrize(("rate", "stable"), [(0.02, True), (0.65, True), (0.68, False)])
def test_gradient_steps_are_stable_below_two_thirds(rate, stable):
    error = abs(games.iterate(stepping_cournot(rate), 200)[-1]["a"] - 4)
    assert error < 1e-3 if stable else error > 1e3


def test_a_check_lists_every_deviation_with_the_largest_first():
    report = games.check(cournot(range(13)), {"a": 2, "b": 5})
    assert [(one.better, one.gain) for one in report.deviations["a"]] == [(3, 2), (4, 2)]
    assert str(report).splitlines() == [
        "Not an equilibrium.",
        "  a: 3 instead of 2 pays 12 instead of 10",
        "  a: 4 instead of 2 pays 12 instead of 10",
        "  b: no profitable deviation",
    ]
    report = games.check(cournot(range(13)), {"a": 1, "b": 4})
    assert [one.gain for one in report.deviations["a"]] == [9, 8, 8, 5, 5]
    assert games.check(cournot(range(13)), {"a": 2, "b": 5}, tolerance=2)


@pytest.mark.parametrize("seed", range(30))
def test_simultaneous_equilibria_agree_with_brute_force(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 5, size=random.integers(1, 5))
    table = random.integers(4, size=(*sizes, len(sizes)))  # Few values, so that ties are common.
    game = games.identity(0)
    for player, size in enumerate(sizes):
        game @= decision(str(player), range(size))
    game >>= payoffs(lambda *moves: table[moves].squeeze(), len(sizes))
    content = [table[..., i] == table[..., i].max(axis=i, keepdims=True) for i in range(len(sizes))]
    expected = np.argwhere(np.all(content, axis=0)).tolist()
    assert [list(profile.values()) for profile in games.equilibria(game)] == expected


@pytest.mark.parametrize("perfect", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_sequential_equilibria_agree_with_brute_force(seed, perfect):
    table = np.random.default_rng(seed).integers(4, size=(2, 2, 2, 3))
    pairs = list(product(range(2), repeat=2))
    spaces = [
        [0, 1],
        [dict(enumerate(moves)) for moves in pairs],
        [dict(zip(pairs, moves, strict=True)) for moves in product(range(2), repeat=4)],
    ]

    def value(profile, history):
        while (turn := len(history)) < 3:
            seen = history[0] if turn == 1 else history
            history += (profile[turn][seen] if turn else profile[0],)
        return table[history]

    roots = [(), (0,), (1,), *pairs] if perfect else [()]
    expected = [
        dict(zip("abc", profile, strict=True))
        for profile in product(*spaces)
        if all(
            value((*profile[:i], other, *profile[i + 1 :]), root)[i] <= value(profile, root)[i]
            for root in roots
            for i in range(3)
            for other in spaces[i]
        )
    ]
    stages = [decision(name, [0, 1], observes=list("abc"[:i])) for i, name in enumerate("abc")]
    game = in_turn(*stages, perfect=perfect) >> payoffs(lambda *moves: table[moves], list("abc"))
    assert expected
    assert games.equilibria(game) == expected
    for profile in list(product(*spaces))[::5]:
        named = dict(zip("abc", profile, strict=True))
        assert bool(games.check(game, named)) == (named in expected)
    if perfect:
        assert games.iterate(game, 3)[-1] in expected


def test_enumeration_evaluates_each_outcome_once_a_player():
    calls = []
    game = decision("a", range(200)) >> payoffs(lambda move: calls.append(move) or move, "a")
    assert games.equilibria(game) == [{"a": 199}]
    assert len(calls) == 200


def test_a_perfect_stage_of_two_players_is_nash_in_every_subgame():
    def pay(a, b, c):
        return a + b, b == c, b == c

    stage = decision("b", [0, 1], observes="a") @ decision("c", [0, 1], observes="a")
    game = in_turn(decision("a", [0, 1]), stage, perfect=True) >> payoffs(pay, 3)
    found = games.equilibria(game)
    assert all(profile["b"] == profile["c"] for profile in found)
    assert len(found) == 5  # Four ways to coordinate, one of which leaves a indifferent.


def test_an_open_game_is_solved_in_a_context():
    guess = decision("guess", range(3), observes=1)
    context = {"x": "hint", "continuation": lambda move: -abs(move - 2)}
    assert games.equilibria(guess, **context) == [{"guess": {"hint": 2}}]
    revised = games.best_response(guess, {"guess": lambda _: 1}, **context)
    assert (guess.play(revised, "hint"), guess.play(revised, "other")) == (2, 1)


def crowd(players, perfect):
    stages = [decision(f"p{index}", range(10)) for index in range(players)]
    return in_turn(*stages, perfect=perfect) >> payoffs(lambda *moves: moves, players)


A, B = decision("a", [0, 1]), decision("b", [0, 1])
SMALL, ZEROS = cournot([0, 1]), {"a": 0, "b": 0}
BLIND = in_turn(A, B, perfect=True) >> payoffs(lambda a, b: (0, a == b), AB)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: A @ A, "'a' is used twice"),
        (lambda: A >> payoffs(profits, AB), r"a sends 1 wire \(a\), but payoffs takes 2 wires"),
        (lambda: B @ A >> payoffs(profits, AB), r"sends 2 wires \(b, a\)"),
        (lambda: A >> decision("b", [0], observes="a"), "backward wires do not fit.*in_turn"),
        (lambda: A >> games.copy_learner(), "to_game"),
        (lambda: in_turn(A, decision("b", [0], observes="c")), "'c'; the choices are: a"),
        (lambda: payoffs(profits, 3), r"given 3 value\(s\), but takes \(a, b\)"),
        (lambda: games.check(A @ B >> payoffs(max, 2), ZEROS), "must fill 2 wires, got one int"),
        (lambda: games.equilibria(A @ B), "close it with payoffs"),
        (lambda: games.equilibria(A, continuation=lambda _: np.nan), "a's payoff for 0"),
        (lambda: games.check(SMALL, {"a": 0}), "No entry for player 'b'"),
        (lambda: games.check(SMALL, ZEROS | {"c": 0}), "Unknown player 'c'"),
        (lambda: games.check(SMALL, ZEROS | {"a": 7}), "7 is not one of a's moves"),
        (lambda: games.check(stackelberg([0, 1], [0]), {"a": 0, "b": {0: 0}}), "seeing 1"),
        (lambda: games.best_response(BLIND, ZEROS), "b has no best response"),
        (lambda: decision("a", []), "at least one move"),
        (lambda: decision("a", range(10**12)), "too many"),
        (lambda: games.Interval(1, 0), "low < high"),
        (lambda: games.equilibria(cournot(games.Interval(0, 1))), "a has infinitely many"),
        (lambda: games.equilibria(stepping_cournot(0.1)), "infinitely many"),
        (lambda: games.equilibria(SMALL, limit=3), "at least 4, and the limit is 3"),
        (lambda: games.equilibria(crowd(30, False)), r"at least 10\^30"),
        (lambda: crowd(30, True), "over 1,000,000 histories"),
        (
            lambda: games.equilibria(stackelberg(range(13), range(13))),
            "b alone has 13 moves for each of 13 observations",
        ),
    ],
)
def test_a_mistake_names_its_cause(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
