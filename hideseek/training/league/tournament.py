"""A run's checkpoints against each other: the matrix, and what follows from it."""

import csv
import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import Progress

from hideseek import runs
from hideseek.errors import InputError
from hideseek.files import replacing
from hideseek.games import ratings
from hideseek.games.solvers import solve_zero_sum
from hideseek.training.league.best_response import exploit
from hideseek.training.league.cross_play import margins
from hideseek.training.league.entrants import Entrants
from hideseek.training.loop import Budget

RESAMPLES = 100
MOST_RESULTS = 50_000_000


def league(
    run: str | Path,
    *others: str | Path,
    checkpoints: int = 20,
    episodes: int = 256,
    seed: int = 0,
    best_response_minutes: float | None = None,
    device: str = "cpu",
    trust: bool = False,
    quiet: bool = False,
) -> dict[str, Any]:
    """Play every pair both ways round, and write league.json and league.csv in the run.

    Args:
        others: more players: runs, checkpoints, "random" or "scripted".
        checkpoints: the most to take from the run, spread from its first to its last.
        episodes: for each entry of the matrix. All entries share their layouts.
        best_response_minutes: train a fresh policy against the Nash mixture for so long.
    """
    Budget(best_response_minutes, None)
    entrants = Entrants(Path(run), others, checkpoints, trust)
    names, players = list(entrants.players), list(entrants.players.values())
    if not 2 <= episodes <= (most := MOST_RESULTS // len(players) ** 2):
        raise InputError(f"episodes must be from 2 to {most:,}, got {episodes}.")
    lineups = [(first, second) for first in players for second in players]
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=quiet or not console.is_terminal) as bar:
        tick = functools.partial(bar.advance, bar.add_task("Cross-play", total=len(lineups)))
        results = margins(entrants.game, lineups, episodes, seed, device, tick)
    results = results.reshape(len(players), len(players), episodes)
    summary: dict[str, Any] = {
        "env": entrants.game[0],
        "episodes": episodes,
        "seed": seed,
        "players": names,
    }
    summary |= _summarise(results, names, entrants.teams, np.random.default_rng(seed))
    _save(Path(run), summary)  # Before the training, which may be long or be interrupted.
    if best_response_minutes is not None:
        mixtures = [summary["nash"]["mixtures"][team] for team in entrants.teams]
        summary["best_response"] = exploit(
            entrants, mixtures, best_response_minutes, episodes, seed, device, quiet
        )
        _save(Path(run), summary)
    return summary


def _summarise(
    results: NDArray, names: list[str], teams: Sequence[str], chance: np.random.Generator
) -> dict[str, Any]:
    """Args: results: [first team's player, second team's player, episode] margins."""
    episodes, wins = results.shape[-1], (np.sign(results) + 1) / 2

    def measure(weights: NDArray) -> tuple[NDArray, NDArray, float]:
        """Return [team, player] ratings and mixtures, and the value, for weighted episodes."""
        solution = solve_zero_sum(results @ weights)
        mixtures = np.array([solution.row, solution.column])
        return np.array(ratings.elo(wins @ weights, episodes)), mixtures, float(solution.value)

    def by_team(rows: Any) -> dict[str, list[float]]:
        return {team: np.asarray(row).tolist() for team, row in zip(teams, rows, strict=True)}

    even, matrix = np.full(episodes, 1 / episodes), results.mean(-1)
    elo, mixtures, value = measure(even)
    # Whole layouts are resampled, since every entry was played on the same ones.
    resampled = [
        measure(counts / episodes) for counts in chance.multinomial(episodes, even, RESAMPLES)
    ]
    elo_error, mixture_error, value_error = (
        np.std(each, 0) for each in zip(*resampled, strict=True)
    )
    return {
        "teams": list(teams),
        "matrix": matrix.tolist(),
        "standard_errors": (results.std(-1, ddof=1) / np.sqrt(episodes)).tolist(),
        "ratings": {
            "elo": by_team(elo),
            "elo_standard_errors": by_team(elo_error),
            "against_nash": by_team([matrix @ mixtures[1], -mixtures[0] @ matrix]),
        },
        "nash": {
            "mixtures": by_team(mixtures),
            "mixture_standard_errors": by_team(mixture_error),
            "value": value,
            "value_standard_error": float(value_error),
        },
        "cycles": [[names[at] for at in cycle] for cycle in ratings.cycles(ratings.beats(results))],
    }


def _save(run: Path, summary: dict[str, Any]) -> None:
    with replacing(run / runs.LEAGUE) as partial:
        partial.write_text(json.dumps(summary, indent=1) + "\n")
    with (
        replacing(run / runs.LEAGUE_MATRIX) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        # Every label begins with a word of ours, so no spreadsheet takes one for a formula.
        corner, names = "rows {} v columns {}".format(*summary["teams"]), summary["players"]
        rows = ([name, *row] for name, row in zip(names, summary["matrix"], strict=True))
        csv.writer(file).writerows([[corner, *names], *rows])
