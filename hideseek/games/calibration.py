"""Calibrated forecasts in the style of Foster and Vohra, and best responses to them."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError
from hideseek.games.matrix import TIE, as_payoffs, first_best, unit_range
from hideseek.games.players import Player, draw

MOST_FORECASTS = 500
"""A round costs the cube of the grid's size."""
USUAL_FORECASTS = 70


def simplex_grid(outcomes: int, resolution: int | None = None) -> NDArray:
    """Return [forecast, outcome]: every distribution in steps of 1 / `resolution`.

    By default the steps are tenths, or coarser, down to halves, where that would be slow.
    """

    def size(steps: int) -> int:
        return comb(steps + outcomes - 1, outcomes - 1)

    if resolution is None:
        resolution = max([2, *(steps for steps in range(11) if size(steps) <= USUAL_FORECASTS)])
    if not 1 <= resolution < MOST_FORECASTS:
        raise InputError(f"resolution must be from 1 to {MOST_FORECASTS - 1}, got {resolution}.")
    if size(resolution) > MOST_FORECASTS:
        raise InputError(
            f"Forecasting {outcomes} actions in steps of 1/{resolution} needs too large a grid: "
            f"the limit is {MOST_FORECASTS} points. Use a lower resolution, or fictitious play."
        )
    picks = combinations_with_replacement(range(outcomes), resolution)
    return np.array([np.bincount(pick, minlength=outcomes) for pick in picks]) / resolution


class Forecaster:
    """Randomises over a grid so as to have no internal regret in squared error."""

    def __init__(self, outcomes: int, resolution: int | None = None) -> None:
        self.grid = simplex_grid(outcomes, resolution)
        losses = 1 - 2 * self.grid.T + np.square(self.grid).sum(1)
        self._savings = losses[:, :, None] - losses[:, None, :]
        """[outcome, forecast made, forecast that might have been]."""
        self.reset(1)

    def reset(self, worlds: int) -> None:
        size = len(self.grid)
        self.regrets = np.zeros((worlds, size, size))
        self.weights = np.full((worlds, size), 1 / size)
        """[world, forecast] the chance of announcing each point of the grid next."""

    def observe(self, outcomes: NDArray) -> None:
        """Learn from [world] outcomes."""
        self.regrets += self.weights[:, :, None] * self._savings[outcomes]
        # The weights are stationary for a chain whose rates are the positive regrets. A faint leak
        # to every point makes them unique where that chain falls into separate parts.
        rates = np.maximum(self.regrets, 0.0)
        leaving, points = rates.sum(2), np.arange(len(self.grid))
        leak = 1e-10 * (1 + leaving.max(1, keepdims=True))
        balance = -rates.transpose(0, 2, 1)
        balance[:, points, points] = leaving + leak
        weights = np.linalg.solve(balance, np.ones_like(leaving)[..., None])[..., 0].clip(0)
        self.weights = weights / weights.sum(1, keepdims=True)


class CalibratedPlayer(Player):
    """Best-responds to calibrated forecasts, with ties always to the lowest index.

    Args:
        payoffs: [own action, other's action], so the column player passes a transpose.
    """

    def __init__(self, payoffs: ArrayLike, resolution: int | None = None) -> None:
        scaled = unit_range(as_payoffs(payoffs))
        self.forecaster = Forecaster(scaled.shape[1], resolution)
        self._responses = first_best(self.forecaster.grid @ scaled.T, TIE)

    def reset(self, worlds: int) -> None:
        self.forecaster.reset(worlds)

    def act(self, chance: NDArray) -> NDArray:
        chosen = draw(self.forecaster.weights, chance)
        self.forecast = self.forecaster.grid[chosen]
        return self._responses[chosen]

    def observe(self, own: NDArray, other: NDArray) -> None:
        self.forecaster.observe(other)


def calibration_error(forecasts: ArrayLike, outcomes: ArrayLike) -> float:
    """Return Σ n(p) · |ρ(p) − p| / T, where ρ(p) is what happened in the n(p) rounds that said p.

    Args:
        forecasts: [round, outcome], scored in the L1 norm; or [round] chances of outcome 1.
        outcomes: [round] indices.
    """
    said, misses = _misses(forecasts, outcomes)
    distinct, which = np.unique(said, axis=0, return_inverse=True)
    totals = np.zeros_like(distinct)
    np.add.at(totals, which.ravel(), misses)
    return float(np.abs(totals).sum() / len(said))


def brier_score(forecasts: ArrayLike, outcomes: ArrayLike) -> float:
    """Return the mean squared error, which tells informative forecasts from merely honest ones."""
    return float(np.square(_misses(forecasts, outcomes)[1]).sum(1).mean())


def _misses(forecasts: ArrayLike, outcomes: ArrayLike) -> tuple[NDArray, NDArray]:
    said, happened = np.asarray(forecasts, dtype=float), np.asarray(outcomes)
    if said.ndim not in (1, 2) or happened.shape != said.shape[:1] or not said.size:
        raise InputError(f"Forecasts shaped {said.shape} do not fit outcomes {happened.shape}.")
    count = 2 if said.ndim == 1 else said.shape[1]
    hits = happened[:, None] == np.arange(count)
    if not hits.any(1).all() or not ((said >= 0) & (said <= 1)).all():
        raise InputError(f"Forecasts must be probabilities, and outcomes from 0 to {count - 1}.")
    if said.ndim == 1:
        said, hits = said[:, None], hits[:, 1:]
    return said, hits - said
