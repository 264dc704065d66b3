"""Players of a two-player repeated game, in many worlds at once."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hideseek.errors import InputError
from hideseek.games.strategies import Strategy

MOST_ROUNDS = 10_000_000


class Player(ABC):
    """Call `reset`, then `act` and `observe` in turn. Equal inputs give equal play."""

    forecast: NDArray | None = None
    """[world, other's action] what the last `act` expected, if this player forecasts."""

    @abstractmethod
    def reset(self, worlds: int) -> None:
        """Forget all play."""

    @abstractmethod
    def act(self, chance: NDArray) -> NDArray:
        """Return [world] actions, given [world] random numbers in [0, 1)."""

    @abstractmethod
    def observe(self, own: NDArray, other: NDArray) -> None:
        """Learn from the [world] actions of the round just played."""


class Follower(Player):
    """Plays a behaviour strategy. Worlds in the same state share the work."""

    def __init__(self, strategy: Strategy, seat: int) -> None:
        self.strategy, self.seat = strategy, seat

    def reset(self, worlds: int) -> None:
        self._states, self._index = [self.strategy.start], np.zeros(worlds, dtype=int)

    def act(self, chance: NDArray) -> NDArray:
        table = np.array([self.strategy.probabilities(state) for state in self._states])
        return draw(table[self._index], chance)

    def observe(self, own: NDArray, other: NDArray) -> None:
        joint = (other, own) if self.seat else (own, other)
        moves, which = np.unique(np.stack([self._index, *joint], 1), axis=0, return_inverse=True)
        reached = [
            self.strategy.after(self._states[state], (row, column), self.seat)
            for state, row, column in moves.tolist()
        ]
        self._states = list(dict.fromkeys(reached))
        numbers = {state: number for number, state in enumerate(self._states)}
        self._index = np.array([numbers[state] for state in reached])[which.ravel()]


class Match(NamedTuple):
    actions: NDArray
    """[round, seat]."""
    forecasts: tuple[NDArray, NDArray]
    """Each seat's [round, other's action] forecasts; empty if it makes none."""


def play(row: Player, column: Player, rounds: int, seed: int = 0) -> Match:
    """Let two players meet, moving at the same time."""
    check_rounds(rounds)
    chances = np.random.default_rng(seed).random((rounds, 2, 1))
    actions = np.zeros((rounds, 2, 1), dtype=int)
    forecasts: tuple[list[NDArray], list[NDArray]] = [], []
    row.reset(1)
    column.reset(1)
    for chance, joint in zip(chances, actions, strict=True):
        for seat, player in enumerate((row, column)):
            joint[seat] = player.act(chance[seat])
            if player.forecast is not None:
                forecasts[seat].append(player.forecast[0])
        row.observe(joint[0], joint[1])
        column.observe(joint[1], joint[0])
    return Match(actions[..., 0], (np.array(forecasts[0]), np.array(forecasts[1])))


def draw(probabilities: NDArray, chance: NDArray | float) -> NDArray:
    """Return [...] samples of [..., option] `probabilities`, given [...] numbers in [0, 1)."""
    totals = probabilities.cumsum(-1)
    return (totals > np.asarray(chance)[..., None] * totals[..., -1:]).argmax(-1)


def joint_frequencies(actions: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Return the share of [round, seat] `actions` that fell on each cell of the game."""
    cells = np.ravel_multi_index(tuple(actions.T), shape)
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape) / len(actions)


def check_rounds(rounds: int) -> None:
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"rounds must be from 1 to {MOST_ROUNDS:,}, got {rounds}.")
