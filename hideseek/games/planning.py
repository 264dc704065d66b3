"""Discounted values and best responses in a repeated game, by dynamic programming."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from hideseek.errors import InputError
from hideseek.games.matrix import as_payoffs
from hideseek.games.strategies import Profile, States, Stationary, Strategy

NEGLIGIBLE = 1e-9
"""Plans ignore chances, and differences between beliefs, below this."""
MOST_STATES = 2000


class Plan(NamedTuple):
    values: NDArray
    """[action] discounted sum from playing it now and the best thereafter."""
    error: float
    """A bound on their error from looking only so far ahead; 0 if every state was reached."""


class Planner:
    """Solves one seat's decision problem against the other seats' strategies.

    It lists the states that they can reach, nearest first, and runs policy iteration. Beyond
    `most_states` it supposes that their mixtures stay as they are, and bounds the error of that.

    Args:
        payoffs: the seat's own, with an axis for each seat's action.
        strategies: one for each seat. None in the planner's own seat leaves it free to choose;
            with a strategy there, plans hold the single value of following it.
    """

    def __init__(
        self,
        payoffs: ArrayLike,
        strategies: Sequence[Strategy | None],
        discount: float,
        most_states: int = MOST_STATES,
    ) -> None:
        if not 0 <= discount < 1:
            raise InputError(f"discount must be at least 0 and below 1, got {discount}.")
        self.payoffs, self.discount = as_payoffs(payoffs, axes=None), discount
        free = [seat for seat, strategy in enumerate(strategies) if strategy is None]
        if len(strategies) != self.payoffs.ndim or len(free) > 1:
            raise InputError(
                f"Payoffs shaped {self.payoffs.shape} need {self.payoffs.ndim} strategies, of "
                f"which at most one is None, got {list(strategies)}."
            )
        self._seat, self._most_states = free[0] if free else None, most_states
        self._choices = self.payoffs.shape[free[0]] if free else 1
        anything = Stationary(np.ones(self._choices))
        self.profile = Profile([strategy or anything for strategy in strategies])
        if self.profile.shape != self.payoffs.shape:
            raise InputError(
                f"The strategies have {self.profile.shape} actions, but the payoffs are shaped "
                f"{self.payoffs.shape}."
            )
        self._plans: dict[Hashable, Plan] = {}

    def plan(self, states: States) -> Plan:
        key = self.profile.key(states)
        if key not in self._plans:
            keys, rewards, moves, frontier = self._explore(states)
            values = self._solve(rewards, moves)
            if frontier.any():
                exposure = self._solve(np.repeat(frontier[:, None], self._choices, 1), moves)
                # Only the root is kept, so that a plan never depends on which came before it.
                self._plans[key] = Plan(values[0], float(exposure[0].max() * np.ptp(self.payoffs)))
            else:
                self._plans |= {at: Plan(row, 0.0) for at, row in zip(keys, values, strict=True)}
        return self._plans[key]

    def _explore(self, root: States) -> tuple[list[Hashable], NDArray, sparse.csr_array, NDArray]:
        """Return the states' keys, [state, choice] rewards, [state · choice, state] chances, and
        [state] 1 where the search stopped."""
        found, numbers = [root], {self.profile.key(root): 0}
        rewards, frontier, edges = [], [], []
        for number, states in enumerate(found):
            reward, stopped = np.zeros(self._choices), len(found) > self._most_states
            for joint, chance in self.profile.outcomes(states, NEGLIGIBLE):
                choice, target = 0 if self._seat is None else joint[self._seat], number
                if not stopped:
                    reached = self.profile.after(states, joint)
                    target = numbers.setdefault(self.profile.key(reached), len(found))
                    if target == len(found):
                        found.append(reached)
                # The free seat stands in as uniform, so this conditions on its choice.
                reward[choice] += chance * self._choices * self.payoffs[joint]
                edges.append((chance * self._choices, number * self._choices + choice, target))
            rewards.append(reward)
            frontier.append(float(stopped))
        chances, sources, targets = zip(*edges, strict=True)
        shape = (len(found) * self._choices, len(found))
        moves = sparse.csr_array((chances, (sources, targets)), shape=shape)
        return list(numbers), np.array(rewards), moves, np.array(frontier)

    def _solve(self, rewards: NDArray, moves: sparse.csr_array) -> NDArray:
        """Return [state, choice] optimal values."""
        states, policy = np.arange(len(rewards)), rewards.argmax(1)
        identity = sparse.eye_array(len(rewards), format="csr")
        while True:
            followed = moves[states * self._choices + policy]
            worth = spsolve(identity - self.discount * followed, rewards[states, policy])
            values = rewards + self.discount * (moves @ np.atleast_1d(worth)).reshape(rewards.shape)
            better = values.max(1) > values[states, policy] + 1e-11 * np.abs(values).max()
            if not better.any():
                return values
            policy = np.where(better, values.argmax(1), policy)


def discounted_value(
    payoffs: ArrayLike, strategies: Sequence[Strategy | None], discount: float
) -> float:
    """Return Σ discountᵗ · payoff. A seat that holds None plays its best response."""
    planner = Planner(payoffs, strategies, discount)
    return float(planner.plan(planner.profile.start).values.max())


def deviation_gains(
    payoffs: Sequence[ArrayLike], strategies: Sequence[Strategy], discount: float
) -> NDArray:
    """Return [seat] what each could gain alone. The profile is ε-Nash for the largest of these."""
    gains = []
    for seat, own in enumerate(payoffs):
        free = [None if other == seat else each for other, each in enumerate(strategies)]
        best, now = (discounted_value(own, each, discount) for each in (free, strategies))
        gains.append(max(best - now, 0.0))
    return np.array(gains)
