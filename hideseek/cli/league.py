from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import tyro

from hideseek.cli.parsing import Trust, parse_flags, report
from hideseek.errors import InputError


@dataclass(frozen=True, kw_only=True)
class League:
    """Play a run's checkpoints against each other. Writes league.json and league.csv in the run."""

    run: tyro.conf.Positional[Path]
    others: tyro.conf.Positional[tuple[str, ...]] = ()
    """More players, as for eval."""
    checkpoints: int = 20
    """The most to take from the run, spread from its first to its last."""
    episodes: int | None = None
    """For each pair. By default 256, or 4 with --identify."""
    seed: int = 0
    best_response: float | None = None
    """Minutes to train a fresh policy against the Nash mixture, to bound its exploitability."""
    plot: Path | None = None
    """Also draw the matrix and the ratings in this .png, .svg or .pdf."""
    identify: str | None = None
    """In place of cross-play: tell from its play which checkpoint this player behaves like."""
    pool: bool = False
    """With --identify: choose among the run's opponent pool, not its checkpoints."""
    device: str = "cpu"
    trust: Trust = False
    json: bool = False
    """Print one JSON object."""


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(League, "league", arguments)
    plot = flags.plot
    if plot and (plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir()):
        raise InputError(
            f"--plot must be a .png, .svg or .pdf in a folder that exists, got {plot}."
        )
    shared = {name: getattr(flags, name) for name in ("checkpoints", "episodes", "seed", "trust")}
    shared = {name: value for name, value in shared.items() if value is not None}
    if flags.identify:
        if flags.others or plot or flags.best_response is not None:
            raise InputError("--identify takes no other players, --plot or --best-response.")
        from hideseek.training.league.identification import identify

        work = partial(identify, flags.run, flags.identify, pool=flags.pool, **shared)
        return report(work, flags.json, _show_likeness)
    if flags.pool:
        raise InputError("--pool goes with --identify.")
    from hideseek.training.league.tournament import league

    def play() -> dict[str, Any]:
        minutes = flags.best_response
        result = league(
            flags.run, *flags.others, best_response_minutes=minutes, device=flags.device, **shared
        )
        if plot:
            from hideseek.render.report.charts import cross_play

            plot.write_bytes(cross_play(result, plot.suffix[1:].lower()))
        return result

    report(play, flags.json, _show)


def _show(result: dict[str, Any]) -> None:
    names, (first, second), nash = result["players"], result["teams"], result["nash"]
    width, errors = (
        max(map(len, names)),
        [each for row in result["standard_errors"] for each in row],
    )
    print(f"Margin of {first} (rows) over {second} (columns); standard errors to {max(errors):.2g}")
    print(" " * (width + 3), *(f"{column:6}" for column in range(len(names))))
    for number, (name, row) in enumerate(zip(names, result["matrix"], strict=True)):
        print(
            f"{number:2} {name:{width}}",
            *(f"{entry:6.{2 if abs(entry) < 10 else 1}f}" for entry in row),
        )
    print(
        "\n" + " " * (width + 3), *(f"{f'{team}: Elo, Nash share':>28}" for team in (first, second))
    )
    elo, error = result["ratings"]["elo"], result["ratings"]["elo_standard_errors"]
    for at, name in enumerate(names):
        cells = (
            f"{elo[team][at]:15.0f} ± {error[team][at]:3.0f} {nash['mixtures'][team][at]:6.2f}"
            for team in (first, second)
        )
        print(f"{at:2} {name:{width}}", *cells)
    print(f"\nThe mixtures' value: {nash['value']:.3g} ± {nash['value_standard_error']:.2g}")
    for cycle in result["cycles"]:
        print("Cycle:", " beats ".join([*cycle, cycle[0]]))
    if not result["cycles"]:
        print("No cycles.")
    if best := result.get("best_response"):
        for team, gain in best["gains"].items():
            error = best["standard_errors"][team]
            print(f"Against the mixture, a fresh policy gains {gain:.3g} ± {error:.2g} as {team}.")
        print(f"So its NashConv is at least {best['nash_conv_at_least']:.3g}.")


def _show_likeness(result: dict[str, Any]) -> None:
    for team, evidence in result.items():
        print(f"As {team}: posterior, and log-likelihood of an action")
        scores = evidence["log_likelihood"]
        for name in sorted(scores, key=scores.get, reverse=True)[:5]:
            print(f"  {name:<20}{evidence['posterior'][name]:7.3f}{scores[name]:9.3f}")
