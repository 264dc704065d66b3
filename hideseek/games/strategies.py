"""Behaviour strategies: maps from the history of play to a distribution over actions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError
from hideseek.games.matrix import as_distribution

Joint = tuple[int, ...]
"""One round's action of each seat."""
States = tuple[Any, ...]


class Strategy(ABC):
    """A state sums up what matters of the history. The less it holds, the faster plans are."""

    name: str = "strategy"
    start: Any = None
    """The state before the first round. States are hashable and never changed."""

    @abstractmethod
    def probabilities(self, state: Any) -> NDArray:
        """Return [action] chances for the next round."""

    @abstractmethod
    def after(self, state: Any, joint: Joint, seat: int) -> Any:
        """Return the state after a round in which this strategy sat in `seat`."""

    def key(self, state: Any) -> Hashable:
        """Return something that is equal for states that a plan need not tell apart."""
        return state

    def __repr__(self) -> str:
        return self.name


class Stationary(Strategy):
    """The same mixture in every round."""

    def __init__(self, weights: ArrayLike, name: str | None = None) -> None:
        self._mixture = as_distribution(weights, np.size(weights), "A stationary strategy")
        self.name = name or f"mix {self._mixture.round(3).tolist()}"

    def probabilities(self, state: None) -> NDArray:
        return self._mixture

    def after(self, state: None, joint: Joint, seat: int) -> None:
        return None


def always(action: int, actions: int = 2) -> Stationary:
    return Stationary(np.arange(actions) == action, f"always {action}")


class Trigger(Strategy):
    """Cooperate (action 0) until another does not, or until round `defect_at`; then never.

    The default is grim trigger. To defect is to play the last action.
    """

    def __init__(self, defect_at: float = math.inf, actions: int = 2) -> None:
        if not defect_at >= 0:
            raise InputError(f"defect_at must be at least 0, got {defect_at}.")
        self.start, self._pure = defect_at, np.eye(actions)  # The state counts down to defection.
        self.name = "grim" if defect_at == math.inf else f"grim until {defect_at}"

    def probabilities(self, state: float) -> NDArray:
        return self._pure[0 if state > 0 else -1]

    def after(self, state: float, joint: Joint, seat: int) -> float:
        return 0 if sum(joint) > joint[seat] else max(state - 1, 0)


class TitForTat(Strategy):
    """Open with action 0, then copy the next seat's last action, or the nearest that it has."""

    name, start = "tit for tat", 0

    def __init__(self, actions: int = 2) -> None:
        self._pure = np.eye(actions)

    def probabilities(self, state: int) -> NDArray:
        return self._pure[state]

    def after(self, state: int, joint: Joint, seat: int) -> int:
        return min(joint[(seat + 1) % len(joint)], len(self._pure) - 1)


class Settling(Strategy):
    """Play at random, but on turning to a new action, keep it for ever with chance 1/2.

    As a hypothesis it allows anything, and learns any play that is constant in the end.
    """

    name, start = "noise that settles", (None, 0)

    def __init__(self, actions: int = 2) -> None:
        self._actions = actions  # The state is the last action and how often it was repeated.

    def probabilities(self, state: tuple[int | None, int]) -> NDArray:
        last, repeats = state
        odds = float(self._actions) ** -repeats
        restless = 1.0 if last is None else odds / (1 + odds)
        settled = np.arange(self._actions) == last
        return restless / self._actions + (1 - restless) * settled

    def after(self, state: tuple[int | None, int], joint: Joint, seat: int) -> tuple[int, int]:
        last, repeats = state
        if joint[seat] != last:
            return joint[seat], 0
        # Counting stops once doubt is slight, so that a change never becomes impossible.
        return joint[seat], repeats + (self._actions**repeats < 1e6)


class Behaviour(Strategy):
    """Any function from the history, a tuple of joint actions, to [action] weights.

    Args:
        memory: show it only this many of the latest rounds, which keeps plans exact.
    """

    start = ()

    def __init__(
        self,
        rule: Callable[[tuple[Joint, ...]], ArrayLike],
        memory: int | None = None,
        name: str = "behaviour",
    ) -> None:
        self.rule, self.memory, self.name = rule, memory, name
        self._actions = np.size(rule(()))

    def probabilities(self, state: tuple[Joint, ...]) -> NDArray:
        return as_distribution(self.rule(state), self._actions, self.name)

    def after(self, state: tuple[Joint, ...], joint: Joint, seat: int) -> tuple[Joint, ...]:
        forgotten = 0 if self.memory is None else max(len(state) + 1 - self.memory, 0)
        return (*state, joint)[forgotten:]


class Relabelled(Strategy):
    """Work out what `strategy` would do in `seat`, then play `labels[action]` instead.

    Seated opposite a deterministic learner, this is the twin that sees through it.
    """

    def __init__(self, strategy: Strategy, seat: int, labels: Sequence[int], actions: int) -> None:
        self.strategy, self.seat, self.start = strategy, seat, strategy.start
        self._mapping = np.eye(actions)[list(labels)]
        self.name = f"seat {seat}'s {strategy.name} relabelled as {list(labels)}"

    def probabilities(self, state: Any) -> NDArray:
        return self.strategy.probabilities(state) @ self._mapping

    def after(self, state: Any, joint: Joint, seat: int) -> Any:
        return self.strategy.after(state, joint, self.seat)

    def key(self, state: Any) -> Hashable:
        return self.strategy.key(state)


def action_count(strategy: Strategy) -> int:
    return len(strategy.probabilities(strategy.start))


class Profile:
    """A strategy for each seat, moving together."""

    def __init__(self, strategies: Sequence[Strategy]) -> None:
        self.strategies = tuple(strategies)
        self.start: States = tuple(strategy.start for strategy in self.strategies)
        self.shape = tuple(map(action_count, self.strategies))

    def probabilities(self, states: States) -> list[NDArray]:
        return [each.probabilities(at) for each, at in zip(self.strategies, states, strict=True)]

    def outcomes(self, states: States, least: float = 0.0) -> Iterator[tuple[Joint, float]]:
        """Yield each joint action, with its chance, whose parts all have over `least`."""
        options = [
            [(action, chance) for action, chance in enumerate(mixture.tolist()) if chance > least]
            for mixture in self.probabilities(states)
        ]
        for picks in product(*options):
            joint, chances = zip(*picks, strict=True)
            yield joint, math.prod(chances)

    def after(self, states: States, *history: Joint) -> States:
        for joint in history:
            pairs = enumerate(zip(self.strategies, states, strict=True))
            states = tuple(strategy.after(state, joint, seat) for seat, (strategy, state) in pairs)
        return states

    def key(self, states: States) -> Hashable:
        return tuple(each.key(at) for each, at in zip(self.strategies, states, strict=True))
