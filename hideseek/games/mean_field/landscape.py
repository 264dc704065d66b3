"""What the solvers see of a game: the rewards that agents respond to, and a policy's error."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hideseek.games.mean_field.game import Game, backward, forward

LOG_FLOOR = -60.0
"""No log chance sinks below this, so that a move that was dropped early can come back."""


class Point(NamedTuple):
    """A policy, with what every solver needs to know of it. Arrays are [step, from, to]."""

    moves: NDArray
    logs: NDArray
    """Of `moves`; 0 off the graph, where no flow weighs them."""
    flows: NDArray
    """The share of the whole population that makes each move."""
    rewards: NDArray


class Slopes(NamedTuple):
    """Derivatives by each state's share."""

    reward: NDArray
    """[step, share, from, to]."""
    final: NDArray
    """[share, to]."""


def shares_of(flows: NDArray) -> NDArray:
    """Return [step + 1, state] from [step, from, to]."""
    return np.concatenate([flows.sum(2), flows[-1:].sum(1)])


class Landscape:
    """Agents who mind only their own reward."""

    least_centring = 0.03
    """The most that one Newton step should shrink the error by."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.barrier = np.where(game.edges, 0.0, -np.inf)

    def rewards(self, flows: NDArray) -> NDArray:
        return self.game.rewards(shares_of(flows))

    def slopes(self, flows: NDArray) -> Slopes:
        """Differentiate the rewards by finite differences, all states in one call."""
        game, shares = self.game, shares_of(flows)
        nudges = 1e-6 * shares + 1e-9
        nudged = shares[:, None] + np.eye(game.states + 1, game.states) * nudges[:, None]
        steps = np.broadcast_to(np.arange(game.steps)[:, None], nudged.shape[:2] - np.array([1, 0]))
        rewards = np.zeros((*steps.shape, game.states, game.states))
        np.copyto(rewards, game.reward(steps, nudged[:-1]), where=game.edges)
        final = np.broadcast_to(game.final(nudged[-1]), nudged[-1].shape)
        return Slopes(
            (rewards[:, :-1] - rewards[:, -1:]) / nudges[:-1, :, None, None],
            (final[:-1] - final[-1]) / nudges[-1, :, None],
        )

    def at(self, moves: NDArray, logs: NDArray | None = None) -> Point:
        if logs is None:
            logs = np.log(np.maximum(moves, np.exp(LOG_FLOOR))) * self.game.edges
        flows = forward(self.game.start, moves)[:-1, :, None] * moves
        return Point(moves, logs, flows, self.rewards(flows))

    def gap(self, point: Point) -> float:
        """Return what one agent could gain."""
        temperature = self.game.temperature
        best = self.game.start @ backward(point.rewards + self.barrier, temperature)[0]
        return max(float(best - np.vdot(point.flows, point.rewards - temperature * point.logs)), 0)


class SocialLandscape(Landscape):
    """Agents who are also charged for their effect on everybody else."""

    least_centring = 0.5  # These slopes are inexact, so a step only halves the error.

    def rewards(self, flows: NDArray) -> NDArray:
        slopes, rewards = super().slopes(flows), super().rewards(flows)
        rewards += np.einsum("nkij,nij->nk", slopes.reward, flows)[..., None]
        rewards[-1] += slopes.final @ flows[-1].sum(0)
        return rewards * self.game.edges

    def slopes(self, flows: NDArray) -> Slopes:
        """Leave out second derivatives, as Gauss-Newton does. That moves no fixed point."""
        slopes = super().slopes(flows)
        moves = flows / np.maximum(flows.sum(2, keepdims=True), np.exp(LOG_FLOOR))
        effects = np.einsum("nikj,nkj->nki", slopes.reward, moves)
        return Slopes(slopes.reward + effects[..., None], slopes.final + slopes.final.T)
