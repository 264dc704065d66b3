"""Pictures of a fit and of a solution."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hideseek.errors import InputError
from hideseek.files import replacing
from hideseek.games.mean_field.game import Outcome
from hideseek.games.mean_field.solver import Solution

if TYPE_CHECKING:
    from hideseek.games.mean_field.forecasting import Fit

SHOWN_STATES, SHOWN_EPISODES = 5, 4
SUFFIXES = (".png", ".svg", ".pdf")


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"A plot's name must end in {', '.join(SUFFIXES)}; got {path.name!r}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to put the plot in.")


def plot_fit(fit: "Fit", path: Path | str) -> None:
    """Draw the largest states' forecasts, and every model's error by step."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    truth = fit.held_out.shares[:SHOWN_EPISODES]
    episodes, times, _ = truth.shape
    # A column of NaN breaks the lines between episodes.
    truth, forecast = (
        np.pad(each[:episodes], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
        for each in (truth, fit.forecasts["mean_field"])
    )
    for colour, state in enumerate(np.argsort(-np.nanmean(truth, (0, 1)))[:SHOWN_STATES]):
        label = _literal(fit.held_out.states[state])
        left.plot(truth[..., state].ravel(), ".", color=f"C{colour}", markersize=4)
        left.plot(forecast[..., state].ravel(), color=f"C{colour}", label=label)
    left.set_xticks(np.arange(episodes) * (times + 1))
    left.set_xticklabels(map(_literal, fit.held_out.episodes[:episodes]), ha="left")
    left.set(title="Observed (dots) and forecast (lines)", ylabel="share")
    left.set(xlabel="held-out episode")
    for name, errors in fit.divergences().items():
        style = {"color": "black", "linewidth": 2} if name == "mean_field" else {"linewidth": 1.2}
        right.plot(np.arange(1, times), errors.mean(0)[1:], ".-", label=name, **style)
    right.set(title="Forecast error", xlabel="steps ahead", ylabel="Jensen-Shannon divergence")
    if any(errors.any() for errors in fit.divergences().values()):
        right.set_yscale("log")
    right.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (left, right):
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3, frameon=False)
    _save(figure, Path(path))


def plot_solution(
    solutions: Mapping[str, Outcome], states: Sequence[str], path: Path | str
) -> None:
    """Draw each named solution's shares over time, and how its solver converged."""
    figure = Figure(figsize=(3.6 * (len(solutions) + 1), 3.4), layout="constrained")
    *maps, progress = figure.subplots(1, len(solutions) + 1)
    most = max(solution.shares.max() for solution in solutions.values())
    for axes, (name, solution) in zip(maps, solutions.items(), strict=True):
        image = axes.imshow(solution.shares.T, aspect="auto", cmap="Blues", vmin=0, vmax=most)
        axes.set(title=f"{name}: return {solution.mean_return:.4g}", xlabel="step")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        ticks = range(0, len(states), len(states) // 16 + 1)
        axes.set_yticks(ticks, [_literal(states[at]) for at in ticks])
        if isinstance(solution, Solution):
            progress.semilogy(np.maximum(solution.gaps, 1e-16), label=name)
    figure.colorbar(image, ax=maps[-1], label="share")
    progress.set(title="Convergence", xlabel="iteration", ylabel="gain still to be had")
    progress.xaxis.set_major_locator(MaxNLocator(integer=True))
    progress.legend(frameon=False)
    _save(figure, Path(path))


def _literal(name: str) -> str:
    """Matplotlib reads what is between dollar signs as mathematics."""
    return name[:28].replace("$", r"\$")


def _save(figure: Figure, path: Path) -> None:
    check_destination(path)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=90, bbox_inches="tight")
