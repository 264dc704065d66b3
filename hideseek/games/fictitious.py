"""Fictitious play: best-respond to a weighted prior plus the other's past actions.

Both players update at the same time, and ties go to the lowest index.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError
from hideseek.games.matrix import TIE, as_distribution, as_pair, as_payoffs, unit_range
from hideseek.games.players import Player, check_rounds


class FictitiousPlayer(Player):
    """After t rounds it believes (t · frequency + weight · prior) / (t + weight).

    Args:
        payoffs: [own action, other's action], so the column player passes a transpose.
        prior: [other's action] weights; uniform by default.
        weight: how many rounds of evidence the prior is worth.
    """

    def __init__(
        self, payoffs: ArrayLike, prior: ArrayLike | None = None, weight: float = 1.0
    ) -> None:
        if not 0 <= weight <= 1e12:
            raise InputError(f"The prior's weight must be from 0 to 1e12, got {weight}.")
        self.gains = np.ascontiguousarray(unit_range(as_payoffs(payoffs)).T)
        """[other's action, own action]."""
        self.prior, self.weight = as_distribution(prior, len(self.gains), "A prior"), float(weight)
        self.reset(1)

    def reset(self, worlds: int) -> None:
        # Keeping each action's total payoff makes a round cost a row, not the whole matrix.
        self.scores = np.tile(self.weight * self.prior @ self.gains, (worlds, 1))
        self.counts, self.rounds = np.zeros((worlds, len(self.gains))), 0

    def belief(self, counts: NDArray) -> NDArray:
        """Return the belief after seeing [..., other's action] `counts`."""
        seen = counts.sum(-1, keepdims=True)
        weight = np.where(seen + self.weight > 0, self.weight, 1.0)
        return (counts + weight * self.prior) / (seen + weight)

    def act(self, chance: NDArray) -> NDArray:
        self.forecast = self.belief(self.counts)
        return _respond_in_each(self.scores, self.rounds + self.weight)

    def observe(self, own: NDArray, other: NDArray) -> None:
        self.scores += self.gains[other]
        self.counts[np.arange(len(other)), other] += 1
        self.rounds += 1


@dataclass(frozen=True)
class FictitiousPlay:
    actions: NDArray
    """[round, seat]."""
    players: tuple[FictitiousPlayer, FictitiousPlayer]

    def beliefs(self, rounds: ArrayLike | None = None) -> tuple[NDArray, NDArray]:
        """Return what is believed of the row player and of the column player.

        Args:
            rounds: [...] after how many rounds, for [..., action] beliefs. By default, all.
        """
        times = np.asarray(len(self.actions) if rounds is None else rounds)
        found = []
        for played, watcher in zip(self.actions.T, self.players[::-1], strict=True):
            each = (np.flatnonzero(played == action) for action in range(len(watcher.prior)))
            found.append(watcher.belief(np.stack([at.searchsorted(times) for at in each], -1)))
        return found[0], found[1]


def fictitious_play(
    row_payoffs: ArrayLike,
    column_payoffs: ArrayLike | None = None,
    *,
    rounds: int = 10_000,
    row_prior: ArrayLike | None = None,
    column_prior: ArrayLike | None = None,
    weight: float = 1.0,
) -> FictitiousPlay:
    """Let two `FictitiousPlayer`s meet, in one compiled loop.

    Args:
        row_prior: what the column player first believes of the row player, and the reverse for
            `column_prior`.
    """
    first, second = as_pair(row_payoffs, column_payoffs)
    check_rounds(rounds)
    row = FictitiousPlayer(first, column_prior, weight)
    column = FictitiousPlayer(second.T, row_prior, weight)
    scores = row.scores[0].copy(), column.scores[0].copy()
    return FictitiousPlay(
        _meet(row.gains, column.gains, *scores, row.weight, rounds), (row, column)
    )


@njit(cache=True)
def _respond(scores: NDArray, evidence: float) -> int:
    """Return the first best of [action] `scores`, which are sums over `evidence` rounds."""
    best = scores[0]
    for score in scores:
        if score > best:
            best = score
    action = 0
    while scores[action] < best - TIE * evidence:
        action += 1
    return action


@njit(cache=True)
def _respond_in_each(scores: NDArray, evidence: float) -> NDArray:
    actions = np.empty(len(scores), np.int64)
    for world in range(len(scores)):
        actions[world] = _respond(scores[world], evidence)
    return actions


@njit(cache=True)
def _meet(
    row_gains: NDArray,
    column_gains: NDArray,
    row_scores: NDArray,
    column_scores: NDArray,
    weight: float,
    rounds: int,
) -> NDArray:
    """Return [round, seat] actions. The scores are updated in place."""
    actions = np.empty((rounds, 2), np.int64)
    for time in range(rounds):
        row, column = _respond(row_scores, time + weight), _respond(column_scores, time + weight)
        actions[time, 0], actions[time, 1] = row, column
        for action in range(len(row_scores)):
            row_scores[action] += row_gains[column, action]
        for action in range(len(column_scores)):
            column_scores[action] += column_gains[row, action]
    return actions
