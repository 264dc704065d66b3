"""Forecasters with no game in them.

Shares are [episode, step + 1, state]. A forecast sees only each episode's first shares.
"""

import copy
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hideseek.games.mean_field.actor_critic import Descent, seeded
from hideseek.games.mean_field.policies import Deviations, PopularityPolicy
from hideseek.games.mean_field.population import jensen_shannon, onto_simplex

MAX_ORDER = 6


def _validation_split(shares: NDArray) -> tuple[NDArray, NDArray]:
    """Keep the last quarter of the training episodes for choosing a setting."""
    kept = max(len(shares) // 4, 1)
    return (shares[:-kept] if len(shares) > 1 else shares), shares[-kept:]


class Autoregression(NamedTuple):
    """A vector autoregression. Lags before an episode's start repeat its first shares."""

    order: int
    steps: int
    weights: NDArray
    """[lag × state, state]. Shares sum to 1, so this holds an intercept too."""

    @classmethod
    def fit(cls, shares: NDArray, order: int | None = None) -> "Autoregression":
        """Fit by least squares. By default, the order is the one that validates best."""
        _, times, states = shares.shape
        if order is None:
            early, late = _validation_split(shares)
            order = min(
                range(1, min(MAX_ORDER, times - 1) + 1),
                key=lambda lags: jensen_shannon(
                    cls.fit(early, lags).forecast(late[:, 0]), late
                ).mean(),
            )
        lagged = shares[:, _lags(np.arange(times - 1), order)].reshape(-1, order * states)
        return cls(order, times - 1, np.linalg.lstsq(lagged, shares[:, 1:].reshape(-1, states))[0])

    def forecast(self, starts: NDArray) -> NDArray:
        path = np.repeat(starts[:, None], self.steps + 1, 1)
        for step in range(self.steps):
            lagged = path[:, _lags(np.array(step), self.order)].reshape(len(starts), -1)
            path[:, step + 1] = onto_simplex(lagged @ self.weights)
        return path


def _lags(steps: NDArray, order: int) -> NDArray:
    return np.maximum(steps[..., None] - np.arange(order), 0)


class Recurrent(nn.Module):
    """A GRU that reads the shares and the step, and adds to the log shares."""

    def __init__(self, shares: NDArray, hidden: int = 32) -> None:
        super().__init__()
        _, times, states = shares.shape
        self.inputs = Deviations(shares)
        self.clock = torch.eye(times - 1, dtype=torch.float64)
        self.cell = nn.GRUCell(states + times - 1, hidden)
        self.change = nn.Linear(hidden, states)
        for weight in self.change.parameters():  # It starts as the no-change forecast.
            nn.init.zeros_(weight)
        self.double()

    def forward(self, starts: Tensor) -> Tensor:
        path, memory = [starts], None
        for clock in self.clock:
            inputs = torch.cat([self.inputs(path[-1]), clock.expand(len(starts), -1)], -1)
            memory = self.cell(inputs, memory)
            path.append(((path[-1] + 1e-6).log() + self.change(memory)).softmax(-1))
        return torch.stack(path, 1)

    @torch.no_grad()
    def forecast(self, starts: NDArray) -> NDArray:
        return self(torch.tensor(starts)).numpy()

    @classmethod
    def fit(cls, shares: NDArray, *, updates: int = 200, seed: int = 0) -> "Recurrent":
        """Train on whole forecasts, and keep the weights that validate best."""
        early, late = _validation_split(shares)
        with seeded(seed):
            network = cls(shares)
            descent = Descent(network, 0.01, updates)
            best, least = network, np.inf
            for update in range(updates + 1):
                if update % 5 == 0:
                    error = jensen_shannon(network.forecast(late[:, 0]), late).mean()
                    if error < least:
                        best, least = copy.deepcopy(network), error
                batch = torch.tensor(early)[torch.randperm(len(early))[:64]]
                logs = (network(batch[:, 0])[:, 1:] + 1e-12).log()
                descent.step(-(batch[:, 1:] * logs).sum(-1).mean())
        return best


def fit_popularity(shares: NDArray) -> PopularityPolicy:
    """Return the paper's policy with the theta that forecasts `shares` best."""
    _, times, states = shares.shape
    policy = partial(PopularityPolicy, np.ones((states, states), bool), times - 1)

    def error(theta: float) -> float:
        return jensen_shannon(policy(theta).forecast(shares[:, 0]), shares).mean()

    # The error has several dips, so search widely and then closely.
    sizes = np.geomspace(0.1, 100, 25)
    rough = min((0, *sizes, *-sizes), key=error)
    return policy(min(rough * np.geomspace(0.75, 1 / 0.75, 31), key=error))
