from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Literal

import tyro

from hideseek.cli.parsing import parse_flags, report
from hideseek.errors import InputError, unknown
from hideseek.games import mean_field
from hideseek.games.mean_field.reading import Columns
from hideseek.games.mean_field.solver import Method
from hideseek.occupancy import Zones, read_occupancy

USAGE = """usage: hideseek crowd fit|solve FILE [--help]

  fit    learn a reward from a population over time, and forecast held-out episodes
  solve  find the equilibrium of a game described in JSON or TOML"""


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Learn a reward from a population over time, and forecast held-out episodes."""

    file: tyro.conf.Positional[Path]
    """Counts or shares in CSV or JSON, long or wide; or a run folder, or a folder of replays."""
    columns: tyro.conf.OmitArgPrefixes[Columns]
    zones: tyro.conf.OmitArgPrefixes[Zones]
    held_out: int | None = None
    """How many of the last episodes to forecast. By default, 30%."""
    rounds: int = 200
    """Of guided cost learning."""
    seed: int = 0
    plot: Path | None = None
    """Save a picture here, as PNG, SVG or PDF."""
    json: bool = False
    """Print one JSON object."""


@dataclass(frozen=True, kw_only=True)
class Solve:
    """Find the equilibrium of a mean field game on a graph."""

    file: tyro.conf.Positional[Path]
    """The game, in JSON or TOML; see docs/mean-field.md."""
    method: Method = "auto"
    """auto is the interior point method, then mirror prox if that stalls."""
    tolerance: float = 1e-6
    """The exploitability to stop at."""
    iterations: int = 5000
    """The most to run."""
    step_size: float | None = None
    """Of mirror descent. By default, 1 over the spread of the rewards."""
    planner: Literal["exact", "actor_critic"] | None = None
    """Also solve the game's MDP, which gives the best mean return and not an equilibrium."""
    seed: int = 0
    """Of the actor-critic."""
    plot: Path | None = None
    """Save a picture here, as PNG, SVG or PDF."""
    json: bool = False
    """Print one JSON object."""


def run(arguments: Sequence[str]) -> None:
    action, *rest = arguments or ["--help"]
    if action in ("-h", "--help"):
        print(USAGE)
        return
    actions: dict[str, Any] = {"fit": (Fit, _fit, _show_fit), "solve": (Solve, _solve, _show_solve)}
    if action not in actions:
        raise unknown("crowd command", action, actions)
    kind, work, show = actions[action]
    flags = parse_flags(kind, f"crowd {action}", rest)
    if flags.plot:  # Before the work, not after.
        from hideseek.games.mean_field.plots import check_destination

        check_destination(flags.plot)
    report(partial(work, flags), flags.json, show)


def _fit(flags: Fit) -> dict[str, Any]:
    replays = flags.file.is_dir()
    unused = flags.columns if replays else flags.zones
    for field in fields(unused):
        if getattr(unused, field.name) != field.default:
            raise InputError(
                f"--{field.name} does not apply to {'replays' if replays else 'a table'}."
            )
    if replays:
        population = read_occupancy(flags.file, flags.zones)
    elif flags.file.suffix == ".npz":
        raise InputError("One replay is only one episode; give a folder of them.")
    else:
        population = mean_field.read_population(flags.file, flags.columns)
    import torch

    # These tensors are so small that more threads only wait for each other.
    torch.set_num_threads(1)
    settings = mean_field.CostLearning(rounds=flags.rounds)
    fit = mean_field.fit(population, settings, held_out=flags.held_out, seed=flags.seed)
    if flags.plot:
        mean_field.plot_fit(fit, flags.plot)
    return fit.summary()


def _show_fit(result: dict[str, Any]) -> None:
    def span(names: list[str]) -> str:
        return names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"

    print(*result["notes"], sep="\n")
    print(
        f"{len(result['states'])} states and {result['steps']} steps, with {result['moves']} moves."
        f" Trained on {span(result['training'])}; held out {span(result['held_out'])}.\n"
    )
    print("Jensen-Shannon divergence of forecasts from each episode's start (lower is better)")
    print(f"  {'model':<12}{'last step':>11}{'all steps':>11}")
    for name, error in result["divergence"].items():
        print(f"  {name:<12}{error['last_step']:11.5f}{error['all_steps']:11.5f}")


def _solve(flags: Solve) -> dict[str, Any]:
    description = mean_field.read_description(flags.file)
    game, limits = description.game, {"tolerance": flags.tolerance, "iterations": flags.iterations}
    found = {
        "equilibrium": mean_field.solve(game, flags.method, step_size=flags.step_size, **limits)
    }
    if flags.planner == "exact":
        found["planner"] = mean_field.plan(game, **limits)
    elif flags.planner:
        _, moves = mean_field.train_actor_critic(game, seed=flags.seed).expected(game.start)
        found["planner"] = mean_field.evaluate(game, moves)
    if flags.plot:
        mean_field.plot_solution(found, description.names, flags.plot)
    result = {"states": description.names, **found["equilibrium"].summary()}
    return result | ({"planner": found["planner"].summary()} if flags.planner else {})


def _show_solve(result: dict[str, Any]) -> None:
    columns = {"equilibrium": result} | {key: result[key] for key in result.keys() & {"planner"}}
    width = max(20, *map(len, result["states"])) + 4

    def row(label: str, cells: Any, form: str) -> None:
        print(f"{label:<{width}}" + "".join(f"{cell:>13{form}}" for cell in cells))

    row("", columns, "")
    row("mean return", (each["mean_return"] for each in columns.values()), ".6g")
    row("exploitability", (each["exploitability"] for each in columns.values()), ".3g")
    print("last shares")
    for at, name in enumerate(result["states"]):
        row(f"  {name}", (each["shares"][-1][at] for each in columns.values()), ".4f")
    for name, each in columns.items():
        if not each.get("converged", True):
            print(
                f"The {name} did not converge in {each['iterations']:,} iterations; this is the "
                "best policy found. Try more --iterations, another --method, or a temperature."
            )
