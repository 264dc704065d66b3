"""Fitting every forecaster to the earlier episodes, and judging them on the later ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hideseek.errors import InputError
from hideseek.games.mean_field.baselines import (
    Autoregression,
    Recurrent,
    fit_popularity,
)
from hideseek.games.mean_field.cost_learning import CostLearning, Learned, learn_reward
from hideseek.games.mean_field.population import Inertia, Population, jensen_shannon


@dataclass(frozen=True, eq=False)
class Fit:
    training: Population
    held_out: Population
    learned: Learned
    forecasts: dict[str, NDArray]
    """[held-out episode, step + 1, state] by model, each from its episode's first shares alone."""
    parameters: dict[str, float]
    """What the baselines chose."""

    def divergences(self) -> dict[str, NDArray]:
        """Return [held-out episode, step + 1] by model. The first shares are given, so score 0."""
        truth = self.held_out.shares
        return {name: jensen_shannon(each, truth) for name, each in self.forecasts.items()}

    def summary(self) -> dict[str, Any]:
        """Return the results as plain data."""
        return {
            "states": list(self.training.states),
            "steps": self.training.shares.shape[1] - 1,
            "training": list(self.training.episodes),
            "held_out": list(self.held_out.episodes),
            "moves": "imputed" if self.training.moves is None else "measured",
            "notes": list(self.training.notes),
            "parameters": self.parameters,
            "divergence": {
                name: {
                    "last_step": float(errors[:, -1].mean()),
                    "all_steps": float(errors.mean()),
                    "by_episode": errors.mean(1).tolist(),
                }
                for name, errors in self.divergences().items()
            },
            "observed": self.held_out.shares.tolist(),
            "forecast": self.forecasts["mean_field"].tolist(),
        }


def fit(
    population: Population,
    settings: CostLearning | None = None,
    *,
    held_out: int | None = None,
    seed: int = 0,
) -> Fit:
    """Learn from all but the last `held_out` episodes, by default 30%, and forecast those."""
    count = len(population)
    if count < 3:
        raise InputError(f"A fit needs at least 3 episodes, two to learn from; there are {count}.")
    held_out = round(0.3 * count) if held_out is None else held_out
    if not 1 <= held_out <= count - 2:
        raise InputError(f"Of {count} episodes, 1 to {count - 2} can be held out, not {held_out}.")
    training, test = population[:-held_out], population[-held_out:]
    shares, starts = training.shares, test.shares[:, 0]
    learned = learn_reward(training, settings, seed=seed)
    regression, inertia = Autoregression.fit(shares), Inertia.fit(shares)
    popularity = fit_popularity(shares)
    forecasts = {
        "mean_field": learned.policy.forecast(starts),
        "no_change": np.repeat(starts[:, None], shares.shape[1], 1),
        "var": regression.forecast(starts),
        "rnn": Recurrent.fit(shares, seed=seed).forecast(starts),
        "inertia": inertia.forecast(starts),
        "popularity": popularity.forecast(starts),
    }
    chosen = {"var_order": regression.order, "stay": inertia.stay, "theta": popularity.theta.item()}
    return Fit(training, test, learned, forecasts, chosen)
