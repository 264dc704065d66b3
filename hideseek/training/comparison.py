"""Comparing starting weights on one task: by fine-tuning, or by probing a frozen policy."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from hideseek import runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.errors import InputError
from hideseek.training.api import train
from hideseek.training.config import build_config
from hideseek.training.evaluation import evaluate
from hideseek.training.probe import accuracy
from hideseek.training.run_folder import require_unused

SCRATCH = "scratch"


def compare(
    env: str,
    starts: Sequence[str],
    out: Path | None,
    *,
    episodes: int,
    seeds: int = 1,
    probe: str | None = None,
    trust: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> dict[str, list[dict[str, float]]]:
    """Return each start's results, seed by seed. "scratch" has the first start's architecture.

    Args:
        starts: run folders or checkpoints.
        episodes: each run's budget.
        probe: a whole-number statistic. Instead of fine-tuning, freeze each policy and report how
            well a small classifier predicts the statistic from its memory.
    """
    if seeds < 1 or episodes < 1:
        raise InputError("seeds and episodes must each be at least 1.")
    if (out is None) == (probe is None):
        raise InputError("Give either --out, a new folder to fine-tune in, or --probe.")
    checkpoints = {start: Checkpoint.load(Path(start)) for start in starts}
    for checkpoint in checkpoints.values():
        checkpoint.header.require_trust("encoder", trust)
    if checkpoints:
        settings["network"] = vars(checkpoints[starts[0]].header.network)
    if out:
        require_unused(out)
    results: dict[str, list[dict[str, float]]] = {}
    for number, start in enumerate([*starts, None]):
        results[start or SCRATCH] = rows = []
        for seed in range(seeds):
            if out:
                folder = out / f"{number}-{Path(start or SCRATCH).stem}-seed-{seed}"
                budget = {"episodes": episodes, "trust": trust, "quiet": quiet}
                train(env, folder, init=start, seed=seed, **budget, **settings)  # type: ignore[arg-type]
                rows.append(_outcome(folder))
            elif probe:
                config = build_config(settings=settings | {"seed": seed})
                weights = checkpoints[start] if start else None
                rows.append({"accuracy": accuracy(env, config, weights, probe, episodes)})
    if out:
        (out / "comparison.json").write_text(json.dumps(results, indent=2) + "\n")
    return results


def _outcome(folder: Path) -> dict[str, float]:
    """Return the trained policy's results on fresh episodes, and its mean return while learning."""
    final = evaluate(folder, trust=True)
    lines = list(runs.read_metrics(folder))
    team, value = next(iter(final["returns"].items()))
    curve = [line[f"return_{team}"] for line in lines if line[f"return_{team}"] is not None]
    return {"return": value, "return_while_learning": fmean(curve), **final["stats"]}
