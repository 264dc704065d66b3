"""Kalai and Lehrer's rational learning: Bayes' rule over strategies, and planning on the result."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError
from hideseek.games import bayes
from hideseek.games.matrix import as_distribution, as_payoffs, first_best
from hideseek.games.planning import MOST_STATES, NEGLIGIBLE, Plan, Planner
from hideseek.games.players import check_rounds, draw
from hideseek.games.strategies import (
    Joint,
    Profile,
    Settling,
    States,
    Strategy,
    TitForTat,
    Trigger,
    action_count,
    always,
)

MOST_STOCK_ACTIONS = 12


class Knowledge(NamedTuple):
    log_posterior: tuple[float, ...]
    states: States
    """Each hypothesis's own; None once it is ruled out."""


class Belief(Strategy):
    """A prior over one opponent's strategies. As a strategy itself, it is their reduced form."""

    name = "belief"

    def __init__(self, hypotheses: Sequence[Strategy], weights: ArrayLike | None = None) -> None:
        self.hypotheses = tuple(hypotheses)
        if len(counts := set(map(action_count, self.hypotheses))) != 1:
            raise InputError("A prior needs hypotheses that all have the same number of actions.")
        self._never = np.zeros(counts.pop())
        self.prior = as_distribution(weights, len(self.hypotheses), "A prior")
        starts = tuple(hypothesis.start for hypothesis in self.hypotheses)
        self.start = Knowledge(tuple(bayes.log(self.prior).tolist()), starts)

    def posterior(self, state: Knowledge) -> NDArray:
        """Return [hypothesis] probabilities."""
        return np.exp(state.log_posterior)

    def probabilities(self, state: Knowledge) -> NDArray:
        return self.posterior(state) @ self._predictions(state)

    def after(self, state: Knowledge, joint: Joint, seat: int) -> Knowledge:
        likelihood = bayes.log(self._predictions(state)[:, joint[seat]])
        logs = tuple(bayes.posterior(state.log_posterior, likelihood).tolist())
        states = (
            hypothesis.after(at, joint, seat) if log > -np.inf else None
            for hypothesis, log, at in zip(self.hypotheses, logs, state.states, strict=True)
        )
        return Knowledge(logs, tuple(states))

    def key(self, state: Knowledge) -> Hashable:
        shares = (self.posterior(state) / NEGLIGIBLE).round().tolist()
        return tuple(
            (share, hypothesis.key(at)) if share else None
            for hypothesis, share, at in zip(self.hypotheses, shares, state.states, strict=True)
        )

    def _predictions(self, state: Knowledge) -> NDArray:
        """Return [hypothesis, action]."""
        each = zip(self.hypotheses, *state, strict=True)
        return np.array(
            [one.probabilities(at) if log > -np.inf else self._never for one, log, at in each]
        )


class RationalLearner(Strategy):
    """Maximises its discounted sum given its beliefs, counting what an action would reveal.

    Its state holds that of the belief about each seat. Ties go to the lowest index.

    Args:
        payoffs: its own, with an axis for each seat's action.
        beliefs: a `Belief`, or a known strategy, for every other seat. They are independent.
    """

    name = "rational learner"

    def __init__(
        self,
        payoffs: ArrayLike,
        beliefs: Mapping[int, Strategy],
        discount: float = 0.9,
        most_states: int = MOST_STATES,
    ) -> None:
        payoffs = as_payoffs(payoffs, axes=None)
        free = set(range(payoffs.ndim)) - set(beliefs)
        if len(free) != 1 or len(beliefs) != payoffs.ndim - 1:
            raise InputError(
                f"A learner needs a belief about all but one of seats 0 to {payoffs.ndim - 1}, "
                f"got seats {sorted(beliefs)}."
            )
        self.seat, self.beliefs = free.pop(), dict(beliefs)
        models = [beliefs.get(seat) for seat in range(payoffs.ndim)]
        # Plans drop negligible chances, so an offset in the payoffs would leak into the values.
        self._planner = Planner(payoffs - payoffs.min(), models, discount, most_states)
        self._offset = payoffs.min() / (1 - discount)
        self._tie = 100 * NEGLIGIBLE * float(np.ptp(payoffs)) / (1 - discount)
        self._pure, self.start = np.eye(payoffs.shape[self.seat]), self._planner.profile.start

    def plan(self, state: States) -> Plan:
        values, error = self._planner.plan(state)
        return Plan(values + self._offset, error)

    def subjective(self) -> list[Strategy]:
        """Return the profile that it believes is being played."""
        return [self.beliefs.get(seat, self) for seat in range(len(self.start))]

    def probabilities(self, state: States) -> NDArray:
        return self._pure[first_best(self._planner.plan(state).values, self._tie)]

    def after(self, state: States, joint: Joint, seat: int) -> States:
        if seat != self.seat:
            raise InputError(f"This learner's beliefs are for seat {self.seat}, not seat {seat}.")
        return self._planner.profile.after(state, joint)

    def key(self, state: Any) -> Hashable:
        return self._planner.profile.key(state)


def stock_belief(actions: int, weights: ArrayLike | None = None) -> Belief:
    """Return a prior for any game, with `weights` on each constant action, grim and tit for tat.

    Should play refute them all, it falls back on `Settling`, which rules nothing out. That has too
    little weight for plans to anticipate it, which keeps them small and exact.
    """
    if actions > MOST_STOCK_ACTIONS:
        raise InputError(
            f"A game with {actions} actions is too large to plan in with the stock prior: the "
            f"limit is {MOST_STOCK_ACTIONS}. Use fictitious play."
        )
    constants = [always(action, actions) for action in range(actions)]
    expected = [*constants, Trigger(actions=actions), TitForTat(actions)]
    prior = as_distribution(weights, len(expected), "A prior")
    return Belief([*expected, Settling(actions)], [*prior, NEGLIGIBLE / 1000])


class Playout(NamedTuple):
    history: list[Joint]
    states: list[States]
    """Each seat's state before every round, and after the last."""


def simulate(strategies: Sequence[Strategy], rounds: int, seed: int = 0) -> Playout:
    """Sample one path of play by any number of strategies, learners among them."""
    check_rounds(rounds)
    profile, generator = Profile(strategies), np.random.default_rng(seed)
    history, states = [], [profile.start]
    for _ in range(rounds):
        mixtures = profile.probabilities(states[-1])
        history.append(tuple(int(draw(mixture, generator.random())) for mixture in mixtures))
        states.append(profile.after(states[-1], history[-1]))
    return Playout(history, states)


def log_loss(strategy: Strategy, seat: int, history: Sequence[Joint]) -> float:
    """Return −ln of the chance that `strategy` gave to what `seat` did."""
    state, total = strategy.start, 0.0
    for joint in history:
        total -= float(bayes.log(strategy.probabilities(state)[joint[seat]]))
        if total == np.inf:
            break
        state = strategy.after(state, joint, seat)
    return total
