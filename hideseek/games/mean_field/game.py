"""The game on a graph: its forward and backward equations, and what a policy is worth.

Throughout, `shares` is [step + 1, state], the population before each move and after the last, and
`moves` is [step, from, to], with rows that sum to 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError
from hideseek.settings import require_range

MAX_ENTRIES = 10_000_000
"""The most numbers that one array of moves may hold."""
TINY = 1e-30
"""Chances are raised to this before a logarithm."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Game:
    """Moving from i to j pays `reward(step, shares)[i, j] - temperature * ln moves[i, j]`."""

    start: NDArray
    """[state] counts or shares; kept as shares."""
    steps: int
    reward: Callable[[NDArray, NDArray], NDArray]
    """Maps step numbers [...] and shares [..., state] to what broadcasts to [..., from, to]."""
    final: Callable[[NDArray], NDArray] = np.zeros_like
    """Maps the last shares [..., state] to what ending in each state pays, [..., state]."""
    edges: NDArray = field(default_factory=lambda: np.array(True))
    """[from, to] bool: the moves allowed, staying included. By default, all."""
    temperature: float = 0.0

    def __post_init__(self) -> None:
        start = as_shares(self.start, "start")
        if start.ndim != 1:
            raise InputError(f"start must have one number for each state, got {start.shape}.")
        require_range(self, 1, 100_000, "steps")
        require_range(self, 0, 1e9, "temperature")
        require_size(self.steps, len(start))
        square = (len(start),) * 2
        if np.shape(self.edges) not in ((), square):
            raise InputError(f"edges must be shaped {square}, got {np.shape(self.edges)}.")
        edges = np.broadcast_to(np.asarray(self.edges, bool), square)
        if not edges.any(1).all():
            raise InputError(f"State {edges.any(1).argmin()} has no move; allow it to stay.")
        object.__setattr__(self, "start", start)
        object.__setattr__(self, "edges", edges)

    @property
    def states(self) -> int:
        return len(self.start)

    def uniform(self) -> NDArray:
        """Return the moves that choose evenly among each state's edges."""
        return np.tile(self.edges / self.edges.sum(1, keepdims=True), (self.steps, 1, 1))

    def rewards(self, shares: NDArray) -> NDArray:
        """Return [..., step, from, to] what each move pays, besides the temperature's term.

        The last move includes `final`, and moves off the graph pay 0.

        Args:
            shares: [..., step + 1, state].
        """
        before = shares[..., :-1, :]
        steps = np.broadcast_to(np.arange(self.steps), before.shape[:-1])
        rewards = np.zeros((*before.shape, self.states))
        np.copyto(rewards, self.reward(steps, before), where=self.edges)
        rewards[..., -1, :, :] += self.edges * self.final(shares[..., -1, :])[..., None, :]
        if not np.isfinite(rewards).all():
            raise InputError("A reward is NaN or infinite. Does it take the log of an empty state?")
        return rewards

    def payments(self, shares: NDArray, moves: NDArray) -> NDArray:
        """Return [..., step] the population's mean reward, which is the reward of the MDP."""
        rewards = self.rewards(shares)
        if self.temperature:
            rewards -= self.temperature * np.log(np.maximum(moves, TINY))
        return np.einsum("...i,...ij,...ij->...", shares[..., :-1, :], moves, rewards)


def as_shares(counts: ArrayLike, what: str) -> NDArray:
    """Return `counts` scaled so that the last axis sums to 1."""
    try:
        array = np.atleast_1d(np.asarray(counts, float))
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numbers, in rows of equal length.") from None
    with np.errstate(over="ignore", invalid="ignore"):
        totals = array.sum(-1, keepdims=True)
    if not np.isfinite(totals).all() or (array < 0).any() or not totals.all():
        raise InputError(f"{what} must be finite, not negative, and not all zero.")
    return array / totals


def require_size(steps: int, states: int) -> None:
    if steps * states**2 > MAX_ENTRIES:
        raise InputError(
            f"{steps:,} steps among {states:,} states are too many: steps × states² may be at "
            f"most {MAX_ENTRIES:,}."
        )


def forward(start: NDArray, moves: NDArray) -> NDArray:
    """Return the shares that `moves` lead to."""
    shares = np.empty((len(moves) + 1, len(start)))
    shares[0] = start
    for step, matrix in enumerate(moves):
        np.dot(shares[step], matrix, out=shares[step + 1])
    return shares


def backward(rewards: NDArray, temperature: float) -> NDArray:
    """Return [step + 1, state] the best return from each state on.

    Args:
        rewards: [step, from, to], minus infinity off the graph.
    """
    values = np.zeros((len(rewards) + 1, rewards.shape[1]))
    for step in reversed(range(len(rewards))):
        worth = rewards[step] + values[step + 1]
        values[step] = best = worth.max(1)
        if temperature:
            worth -= best[:, None]
            values[step] += temperature * np.log(np.exp(worth / temperature).sum(1))
    return values


def best_response(game: Game, shares: NDArray) -> tuple[NDArray, NDArray]:
    """Return one agent's best moves among a frozen population, and their values."""
    rewards = np.where(game.edges, game.rewards(shares), -np.inf)
    values = backward(rewards, game.temperature)
    gaps = rewards + values[1:, None, :] - values[:-1, :, None]
    weights = np.exp(gaps / game.temperature) if game.temperature else gaps == 0
    return weights / weights.sum(-1, keepdims=True), values


@dataclass(frozen=True, eq=False)
class Outcome:
    """What happens when everybody follows `moves`."""

    moves: NDArray
    shares: NDArray
    values: NDArray
    """[step + 1, state] the best return open to one agent, with the population frozen."""
    mean_return: float
    exploitability: float
    """What that agent would gain, averaged over the start. It is 0 at an equilibrium."""

    def summary(self) -> dict[str, Any]:
        """Return the fields as plain data."""
        return {key: np.asarray(value).tolist() for key, value in vars(self).items()}


def evaluate(game: Game, moves: ArrayLike) -> Outcome:
    """Return the flow, return and exploitability of any moves."""
    moves = as_shares(moves, "Each row of moves")
    if moves.shape != (shape := (game.steps, game.states, game.states)):
        raise InputError(f"moves must be shaped [step, from, to] = {shape}, got {moves.shape}.")
    if moves[:, ~game.edges].any():
        raise InputError("moves must be 0 off the graph's edges.")
    shares = forward(game.start, moves)
    _, values = best_response(game, shares)
    earned = float(game.payments(shares, moves).sum())
    return Outcome(moves, shares, values, earned, max(float(game.start @ values[0]) - earned, 0.0))
