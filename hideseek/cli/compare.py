from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import tyro

from hideseek.cli.parsing import Options, Trust, parse_flags, parse_options, report
from hideseek.training.config import Machine


@dataclass(frozen=True, kw_only=True)
class Compare(Machine):
    """Train on a task from each start, and from scratch, with equal budgets."""

    env: tyro.conf.Positional[str]
    starts: tyro.conf.Positional[tuple[str, ...]] = ()
    """Run folders or checkpoints."""
    out: Path | None = None
    """A new folder for the runs."""
    probe: str | None = None
    """In place of --out: keep each policy frozen, and predict this statistic from its memory."""
    episodes: int = 50_000
    """For each run."""
    seeds: int = 1
    """Runs for each start."""
    option: Options = field(default_factory=list)
    trust: Trust = False
    json: bool = False
    """Print one JSON object."""


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Compare, "compare", arguments)
    from hideseek.training.comparison import compare

    names = ("episodes", "seeds", "probe", "trust", *vars(Machine()))
    settings = {name: getattr(flags, name) for name in names}
    work = partial(
        compare, flags.env, flags.starts, flags.out, options=parse_options(flags.option), **settings
    )
    report(work, flags.json, _show)


def _show(results: dict[str, Any]) -> None:
    columns, width = list(next(iter(results.values()))[0]), max(map(len, results))
    print("start".ljust(width), *(f"{column:>9}" for column in columns), sep="  ")
    for start, rows in results.items():
        means = (f"{fmean(row[key] for row in rows):{max(len(key), 9)}.3f}" for key in columns)
        print(start.ljust(width), *means, sep="  ")
