"""Solvers that need no derivatives. Each yields policies without end."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hideseek.games.mean_field.game import backward, best_response, forward
from hideseek.games.mean_field.landscape import LOG_FLOOR, Landscape, Point


def _step(land: Landscape, origin: Point, rewards: NDArray, size: float) -> Point:
    """Maximise size × return - KL(paths ‖ the origin's paths), by one soft backward pass."""
    game = land.game
    logs = (origin.logs + size * rewards) / (1 + size * game.temperature) + land.barrier
    values = backward(logs, 1.0)
    logs += values[1:, None, :] - values[:-1, :, None]
    logs = np.maximum(logs, LOG_FLOOR) * game.edges
    moves = np.exp(logs) * game.edges
    return land.at(moves / moves.sum(-1, keepdims=True), logs)


def _divergence(point: Point, origin: Point) -> float:
    return float(np.vdot(point.flows, point.logs - origin.logs))


def mirror_prox(land: Landscape, point: Point, size: float) -> Iterator[Point]:
    """Step by the rewards found one step ahead, which damps both overshoot and rotation."""
    largest = 1e6 * size  # Beyond this, rounding in the backward pass would show.
    while True:
        ahead = _step(land, point, point.rewards, size)
        landed = _step(land, point, ahead.rewards, size)
        # The inequality on which convergence in monotone games rests.
        surprise = size * np.vdot(ahead.rewards - point.rewards, landed.flows - ahead.flows)
        if surprise <= _divergence(ahead, point) + _divergence(landed, ahead) + 1e-15:
            point, size = landed, min(1.3 * size, largest)
        else:
            size /= 2
        yield point


def mirror_descent(land: Landscape, point: Point, size: float) -> Iterator[Point]:
    while True:
        yield (point := _step(land, point, point.rewards, size))


def fictitious_play(land: Landscape, point: Point, size: float) -> Iterator[Point]:
    """Average the flows of best responses. Averaging their policies would be wrong."""
    game = land.game
    for count in itertools.count(2):
        reply, _ = best_response(game, forward(game.start, point.moves))
        flows = forward(game.start, reply)[:-1, :, None] * reply
        flows = point.flows + (flows - point.flows) / count
        present = flows.sum(-1, keepdims=True)
        yield (point := land.at(np.divide(flows, present, out=reply, where=present > 0)))
