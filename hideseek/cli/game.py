from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import tyro

from hideseek.cli.parsing import parse_flags, report
from hideseek.errors import unknown

if TYPE_CHECKING:
    from hideseek.games.payoffs import Game

ACTIONS = {"solve": "find a matrix game's equilibria", "learn": "let two learners play it"}
SEATS = ("row", "column")
MOST_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class Solve:
    """Find a matrix game's equilibria."""

    file: tyro.conf.Positional[Path]
    """The row player's payoffs as CSV, or a run with a league.csv. Alone, it is zero-sum."""
    column_payoffs: tyro.conf.Positional[Path | None] = None
    """The column player's payoffs, laid out the same way."""
    labels: Literal["auto", "none", "rows", "columns", "both"] = "auto"
    """Which edges of the table hold labels. Needed only if they could be mistaken for payoffs."""
    plot: Path | None = None
    """Save a picture: PNG, SVG or PDF."""
    json: bool = False
    """Print one JSON object."""


@dataclass(frozen=True, kw_only=True)
class Learn(Solve):
    """Let two learners play a matrix game."""

    learner: Literal["fictitious", "calibrated", "rational"] = "fictitious"
    rounds: int | None = None
    """By default 10,000 for fictitious learners, 5,000 for calibrated and 100 for rational."""
    row_prior: tuple[float, ...] | None = None
    """What is first believed of the row player: a weight for each action. Rational learners take
    two more, for grim and tit for tat. By default, uniform."""
    column_prior: tuple[float, ...] | None = None
    """The same, of the column player."""
    prior_weight: float = 1.0
    """Fictitious: the rounds of evidence that a prior is worth."""
    resolution: int | None = None
    """Calibrated: forecasts come in steps of 1 / resolution."""
    discount: float = 0.9
    """Rational: the worth of the next round, against this one."""
    seed: int = 0


def run(arguments: Sequence[str]) -> None:
    action, *rest = arguments or ["--help"]
    if action in ("-h", "--help"):
        print("usage: hideseek game solve|learn FILE.csv [COLUMN_PAYOFFS.csv] [--help]\n")
        print("\n".join(f"  {name:<9}{purpose}" for name, purpose in ACTIONS.items()))
        return
    if action not in ACTIONS:
        raise unknown("game command", action, ACTIONS)
    flags = parse_flags(Solve if action == "solve" else Learn, f"game {action}", rest)
    from hideseek.games.payoffs import read_game

    game = read_game(flags.file, flags.column_payoffs, flags.labels)
    if flags.plot:
        from hideseek.games.plots import check_destination

        check_destination(flags.plot)
    if isinstance(flags, Learn):
        report(partial(_learn, game, flags), flags.json, partial(_show_learning, game))
    else:
        report(partial(_solve, game, flags), flags.json, partial(_show_solution, game))


def _solve(game: "Game", flags: Solve) -> dict[str, Any]:
    from hideseek.games import equilibria, solvers

    first, second = game.row_payoffs, game.column_payoffs
    result: dict[str, Any]
    if flags.column_payoffs is None:
        row, column, value = solvers.solve_zero_sum(first)
        mixtures, gap = [(row, column)], solvers.nash_conv(first, second, row, column)
        result = {"row": row.tolist(), "column": column.tolist(), "value": value, "nash_conv": gap}
    else:
        found = equilibria.nash_equilibria(first, second)
        mixtures = [(each.row, each.column) for each in found]
        listed = [
            {"row": row.tolist(), "column": column.tolist(), "payoffs": payoffs}
            for row, column, payoffs in found
        ]
        result = {"equilibria": listed, "correlated": None}
        if equilibria.can_correlate(first.shape):
            joint = equilibria.correlated_equilibrium(first, second)
            totals = [float((joint * each).sum()) for each in (first, second)]
            result["correlated"] = {"joint": joint.tolist(), "payoffs": totals}
    if flags.plot:
        from hideseek.games.plots import plot_equilibria

        plot_equilibria(game, mixtures, flags.plot)
    return result | {"row_labels": game.row_labels, "column_labels": game.column_labels}


def _learn(game: "Game", flags: Learn) -> dict[str, Any]:
    from hideseek.games.learning import LearningConfig, learn

    settings = {field.name: getattr(flags, field.name) for field in fields(LearningConfig)}
    learning = learn(game.row_payoffs, game.column_payoffs, LearningConfig(**settings))
    if flags.plot:
        from hideseek.games.plots import plot_learning

        plot_learning(game, learning, flags.plot)
    return learning.summary | {"row_labels": game.row_labels, "column_labels": game.column_labels}


def _show_solution(game: "Game", result: dict[str, Any]) -> None:
    _show_game(game)
    if "value" in result:
        # The solver's tolerance would otherwise show as a value like 1e-12.
        negligible = abs(result["value"]) < 1e-9 * abs(game.row_payoffs).max()
        value = 0 if negligible else result["value"]
        print(f"Zero-sum equilibrium of greatest entropy, worth {value:.6g} to the row player")
        _show_mixtures(game, result)
        return
    for number, found in enumerate(result["equilibria"], 1):
        print(f"Nash equilibrium {number} of {len(result['equilibria'])}, {_paying(found)}")
        _show_mixtures(game, found)
    if best := result["correlated"]:
        print(f"Correlated equilibrium of greatest total payoff, {_paying(best)}")
        for row, shares in zip(game.row_labels, best["joint"], strict=True):
            if any(shares):
                print(f"  {row} with {_mixture(game.column_labels, shares)}")


def _show_learning(game: "Game", result: dict[str, Any]) -> None:
    _show_game(game)
    print(f"{result['rounds']:,} rounds of {result['learner']} learners, {_paying(result)} a round")
    _show_mixtures(game, result)
    for name, value in result.items():
        if isinstance(value, float):
            print(f"  {name:<26}{value:.4g}")
    for seat, shares in result.get("posteriors", {}).items():
        print(f"  believed of the {seat} player: {_mixture(list(shares), list(shares.values()))}")


def _show_game(game: "Game") -> None:
    """Print what was read, so that a file which meant something else is noticed."""
    rows, columns = game.row_payoffs.shape
    print(f"A {rows}×{columns} game")
    if max(rows, columns) <= MOST_SHOWN:
        table = [["", *game.column_labels]] + [
            [label, *(f"{own:g}, {other:g}" for own, other in zip(*pair, strict=True))]
            for label, *pair in zip(game.row_labels, *game[:2], strict=True)
        ]
        widths = [max(map(len, cells)) + 3 for cells in zip(*table, strict=True)]
        for line in table:
            print("".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))


def _show_mixtures(game: "Game", result: dict[str, Any]) -> None:
    for seat, labels in zip(SEATS, (game.row_labels, game.column_labels), strict=True):
        print(f"  {seat:<8}{_mixture(labels, result[seat])}")


def _mixture(labels: list[str], shares: list[float]) -> str:
    pairs = zip(labels, shares, strict=True)
    return ", ".join(f"{label}: {share:.4f}" for label, share in pairs if share >= 5e-5)


def _paying(result: dict[str, Any]) -> str:
    return "paying {:.6g} and {:.6g}".format(*result["payoffs"])
