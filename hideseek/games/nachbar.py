"""Nachbar's three conditions on what two players think plausible, for finite sets of strategies."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError
from hideseek.games.matrix import as_pair
from hideseek.games.merging import SAME, refuse_too_many, walk
from hideseek.games.planning import NEGLIGIBLE, Planner
from hideseek.games.rational import Belief
from hideseek.games.strategies import Profile, Relabelled, States, Stationary, Strategy

MOST_ACTIONS = 4
"""There are nⁿ ways to relabel n actions."""


class Condition(NamedTuple):
    holds: bool
    evidence: str
    """The worst case, in words."""


class Conditions(NamedTuple):
    learnable: Condition
    rich: Condition
    consistent: Condition


def check_conditions(
    row_payoffs: ArrayLike,
    column_payoffs: ArrayLike | None,
    row_set: Belief,
    column_set: Belief,
    *,
    discount: float = 0.9,
    epsilon: float = 0.05,
    horizon: int = 20,
) -> Conditions:
    """Check each condition exactly, over the first `horizon` rounds.

    Args:
        row_set: the row player's plausible strategies, weighted as the column player believes. A
            member with weight 0 is plausible but not expected. Likewise `column_set`.
        epsilon: the forecast error to allow, in total variation, and the regret to allow, as a
            share of the payoffs' range.
    """
    payoffs, sets = as_pair(row_payoffs, column_payoffs), (row_set, column_set)
    if max(payoffs[0].shape) > MOST_ACTIONS or horizon < 1:
        raise InputError(f"This needs at most {MOST_ACTIONS} actions, and a horizon of at least 1.")
    consistent = _consistent(payoffs, sets, discount, epsilon, horizon)  # This checks the shapes.
    lack = next(_lacks(sets, horizon), None)
    rich = Condition(lack is None, lack or "closed under relabelling, symmetry and purification")
    return Conditions(_learnable(sets, epsilon, horizon), rich, consistent)


def _seated(seat: int, own: Any, other: Any) -> list[Any]:
    return [other, own] if seat else [own, other]


def _learnable(sets: Sequence[Belief], epsilon: float, horizon: int) -> Condition:
    """Whichever members meet, each side's next-round forecasts must become accurate."""
    error, seat, pair = max(
        (
            (_late_error(Profile(pair), sets[seat], seat, horizon), seat, pair)
            for pair in product(*(each.hypotheses for each in sets))
            for seat in (0, 1)
        ),
        key=lambda case: case[0],
    )
    return Condition(
        error <= epsilon, f"when {pair[0]} meets {pair[1]}, seat {seat} is missed by {error:.3f}"
    )


def _late_error(profile: Profile, belief: Belief, seat: int, horizon: int) -> float:
    """Return the largest expected forecast error in the last quarter of the rounds."""
    level, errors, lost = [(profile.start, belief.start, 1.0)], [], 0.0
    for _ in range(horizon):
        error = lost  # A belief that has been refuted forecasts nothing.
        following: dict[Hashable, tuple[States, Any, float]] = {}
        for states, knowledge, mass in level:
            forecast = belief.probabilities(knowledge)
            error += mass * np.abs(forecast - profile.probabilities(states)[seat]).sum() / 2
            for joint, chance in profile.outcomes(states):
                if not forecast[joint[seat]]:
                    lost += mass * chance
                    continue
                reached = profile.after(states, joint), belief.after(knowledge, joint, seat)
                key = profile.key(reached[0]), belief.key(reached[1])
                before = following[key][2] if key in following else 0.0
                following[key] = (*reached, before + mass * chance)
            refuse_too_many(len(following))
        level = list(following.values())
        errors.append(float(error))
    return max(errors[3 * horizon // 4 :])


def _lacks(sets: Sequence[Belief], horizon: int) -> Iterator[str]:
    """Yield what the sets lack: a mixed member's pure version, or a pure one's relabelling."""
    shape = Profile(sets).shape
    anything = Profile([Stationary(np.ones(actions)) for actions in shape])

    def everywhere(test: Callable[..., bool], *seated: tuple[Strategy, int]) -> bool:
        return all(
            test(*(each.probabilities(at) for (each, _), at in zip(seated, states, strict=True)))
            for _, states in walk(anything, seated, horizon)
        )

    def same(first: NDArray, second: NDArray) -> bool:
        return bool(np.abs(first - second).max() < SAME)

    def purifies(pure: NDArray, mixed: NDArray) -> bool:
        return bool(pure.max() > 1 - SAME and mixed[pure.argmax()] > SAME)

    def holds_one(seat: int, test: Callable[..., bool], wanted: Strategy) -> bool:
        return any(everywhere(test, (each, seat), (wanted, seat)) for each in sets[seat].hypotheses)

    for seat, members in enumerate(sets):
        for member in members.hypotheses:
            if not everywhere(lambda mixture: mixture.max() > 1 - SAME, (member, seat)):
                if not holds_one(seat, purifies, member):
                    yield f"seat {seat} lacks a pure version of {member}"
                continue
            for target, actions in enumerate(shape):
                for labels in product(range(actions), repeat=shape[seat]):
                    variant = Relabelled(member, seat, labels, actions)
                    if not holds_one(target, same, variant):
                        yield f"seat {target} lacks {variant}"


def _consistent(
    payoffs: Sequence[NDArray],
    sets: Sequence[Belief],
    discount: float,
    epsilon: float,
    horizon: int,
) -> Condition:
    """Each set must hold a strategy that stays near-best, wherever its owner expects play to go."""
    cases = []
    for seat, own in enumerate(payoffs):
        belief, span = sets[1 - seat], (np.ptp(own) or 1.0) / (1 - discount + NEGLIGIBLE)
        best, regrets = Planner(own, _seated(seat, None, belief), discount), []
        for member in sets[seat].hypotheses:
            follow = Planner(own, _seated(seat, member, belief), discount)
            regret = max(
                best.plan(tuple(_seated(seat, None, states[1 - seat]))).values.max()
                - follow.plan(states).values[0]
                for states, _ in walk(follow.profile, (), horizon)
            )
            regrets.append((max(float(regret / span), 0.0), seat, member.name))
        cases.append(min(regrets))
    regret, seat, name = max(cases)
    return Condition(regret <= epsilon, f"seat {seat}'s best member, {name}, regrets {regret:.3f}")
