"""Mean field games on a graph: solving them, and learning them from observed populations."""

from importlib import import_module
from typing import Any

_MODULES = {
    "game": ("Game", "Outcome", "best_response", "evaluate"),
    "description": ("Description", "read_description"),
    "solver": ("Solution", "plan", "solve"),
    "policies": ("DirichletPolicy", "LogitPolicy", "PopularityPolicy"),
    "actor_critic": ("train_actor_critic",),
    "population": ("Population", "impute_moves", "jensen_shannon"),
    "reading": ("Columns", "read_population"),
    "cost_learning": ("CostLearning", "learn_reward"),
    "forecasting": ("Fit", "fit"),
    "q_learning": ("MeanFieldQ", "mean_actions"),
    "synthetic": ("beach_bar", "generate_population", "random_game"),
    "plots": ("plot_fit", "plot_solution"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that solving a game does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
