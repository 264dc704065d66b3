"""Pictures of a game's equilibria, and of learning in it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from hideseek.errors import InputError
from hideseek.files import replacing
from hideseek.games.learning import SEATS, Learning
from hideseek.games.payoffs import Game

FORMATS = (".png", ".svg", ".pdf")
MOST_LINES = 6
MOST_TICKS = 12
_LEGEND: dict[str, Any] = {"fontsize": 7.5, "ncols": 2, "frameon": False, "columnspacing": 1}
_CURVES = {"nash_conv": "NashConv (payoff)", "correlated_gap": "correlated gap (payoff)"}


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"A plot's name must end in {', '.join(FORMATS)}, got {path}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to save the plot in.")


def plot_learning(game: Game, learning: Learning, path: Path) -> None:
    """Save each seat's frequencies, the distances from equilibrium, and the joint play."""
    figure = Figure(figsize=(9, 6), layout="constrained")
    *seats, gaps, joint = figure.subplots(2, 2).ravel()
    figure.suptitle(f"{learning.summary['learner'].capitalize()} learners")
    for axes, seat, shares, labels in zip(
        seats, SEATS, learning.frequencies, game[2:], strict=True
    ):
        shown = np.sort(np.argsort(-shares[-1], kind="stable")[:MOST_LINES])
        lines = axes.plot(learning.times, shares[:, shown])
        with rc_context({"text.parse_math": False}):  # A label may hold dollar signs.
            axes.legend(
                lines, [labels[action][:20] for action in shown], loc="upper center", **_LEGEND
            )
        which = "" if len(shown) == len(labels) else f", top {len(shown)} of {len(labels)}"
        axes.set(title=f"{seat.capitalize()} player{which}", ylabel="share of rounds so far")
        axes.set_ylim(-0.03, 1.1 + 0.11 * -(-len(shown) // 2))
        axes.set_yticks(np.linspace(0, 1, 5))
    for name, values in learning.curves.items():
        style = "-" if name in _CURVES else "--"
        gaps.plot(learning.times, values, style, label=_CURVES.get(name, name.replace("_", " ")))
    gaps.set_title("Distance from equilibrium")
    gaps.set_ylim(top=1.3 * gaps.get_ylim()[1])
    gaps.legend(loc="upper center", **_LEGEND)
    for axes in (*seats, gaps):
        axes.set(xscale="log", xlabel="round")
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    _heat_map(joint, np.array(learning.summary["joint"]), game, "Joint play", "Blues")
    _save(figure, path)


def plot_equilibria(game: Game, found: Sequence[tuple[NDArray, NDArray]], path: Path) -> None:
    """Save the row player's payoffs, and each seat's mixture in the first few equilibria."""
    figure, shown = Figure(figsize=(11, 3.8), layout="constrained"), found[:MOST_LINES]
    table, *seats = figure.subplots(1, 3)
    _heat_map(table, game.row_payoffs, game, "Row player's payoffs", "viridis")
    for seat, (axes, labels) in enumerate(zip(seats, game[2:], strict=True)):
        width = 0.8 / len(shown)
        for number, mixtures in enumerate(shown):
            places = np.arange(len(labels)) - 0.4 + (number + 0.5) * width
            axes.bar(places, mixtures[seat], width, label=f"equilibrium {number + 1}")
        _name_ticks(axes, "x", labels)
        axes.set(title=f"{SEATS[seat].capitalize()} player", ylabel="probability")
        axes.spines[["top", "right"]].set_visible(False)
    if len(found) > 1:
        title = f"{len(shown)} of {len(found)}" if len(shown) < len(found) else None
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", title=title)
    _save(figure, path)


def _heat_map(axes: Axes, values: NDArray, game: Game, title: str, colours: str) -> None:
    image = axes.imshow(values, cmap=colours, aspect="auto", vmin=min(0, values.min()))
    axes.figure.colorbar(image, ax=axes)
    axes.set(title=title, xlabel="column player", ylabel="row player")
    _name_ticks(axes, "x", game.column_labels)
    _name_ticks(axes, "y", game.row_labels)


def _name_ticks(axes: Axes, side: str, labels: list[str]) -> None:
    places = range(0, len(labels), -(-len(labels) // MOST_TICKS))
    names = [labels[place][:20] for place in places]
    slanted = side == "x" and sum(len(name) + 2 for name in names) > 30
    look = {"rotation": 45, "ha": "right"} if slanted else {}
    getattr(axes, f"set_{side}ticks")(places, names, parse_math=False, **look)


def _save(figure: Figure, path: Path) -> None:
    check_destination(path)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=100)
