"""Comparing starting weights on one task: by fine-tuning, or by probing a frozen policy."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from hideseek import runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.agents.match import first_episodes
from hideseek.agents.players import TrainedPlayer
from hideseek.agents.policy import Policy
from hideseek.envs import registry
from hideseek.errors import InputError, unknown
from hideseek.training.api import train
from hideseek.training.config import TrainConfig, build_config
from hideseek.training.evaluation import evaluate
from hideseek.training.fine_tuning import adopt
from hideseek.training.learner import Learner
from hideseek.training.run_folder import require_unused

SCRATCH = "scratch"
PROBE_WORLDS, PROBE_UNITS, PROBE_STEPS = 1024, 64, 2000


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
                config = build_config(settings=settings | {"seed": seed, "worlds": 8})
                player = _frozen(env, config, checkpoints.get(start or ""))
                rows.append({"accuracy": _probe(player, probe, episodes, seed)})
    if out:
        (out / "comparison.json").write_text(json.dumps(results, indent=2) + "\n")
    return results


def _outcome(folder: Path) -> dict[str, float]:
    """Return the trained policy's results on fresh episodes, and its mean return while learning."""
    final = evaluate(folder, trust=True)
    lines = [json.loads(line) for line in (folder / runs.METRICS).read_text().splitlines()]
    team, value = next(iter(final["returns"].items()))
    curve = [line[f"return_{team}"] for line in lines if line[f"return_{team}"] is not None]
    return {"return": value, "return_while_learning": fmean(curve), **final["stats"]}


def _frozen(env: str, config: TrainConfig, start: Checkpoint | None) -> TrainedPlayer:
    learner = Learner(env, replace(config, network=start.header.network) if start else config)
    with closing(learner.env):
        if start:
            adopt(learner.model, start)
        else:  # Fresh weights still need normalisers, which one rollout gives.
            weights = {name: value.clone() for name, value in learner.model.named_parameters()}
            learner.update()
            learner.model.load_state_dict(weights, strict=False)
        return TrainedPlayer(learner.checkpoint())


def _probe(player: TrainedPlayer, stat: str, episodes: int, seed: int) -> float:
    """Fit the classifier on `episodes`, and return its accuracy on PROBE_WORLDS more."""
    header = player.header
    if stat not in header.spec.stats:
        raise unknown("statistic", stat, header.spec.stats)
    policy: Policy = next(iter(player.policies.values()))
    last: list[Tensor] = [torch.zeros(0)]
    policy.register_forward_hook(lambda _, __, output: last.__setitem__(0, output[1][:, 0]))
    memories, labels = [], []
    with closing(registry.batch_env(header.env, PROBE_WORLDS, **header.options)) as env:
        for first in range(0, episodes + PROBE_WORLDS, PROBE_WORLDS):
            labels.append(first_episodes(env, [player], (seed << 32) + first)[stat])
            memories.append(last[0])
    inputs = torch.cat(memories)
    inputs = (inputs - inputs[:-PROBE_WORLDS].mean(0)) / (inputs[:-PROBE_WORLDS].std(0) + 1e-6)
    values, classes = torch.cat(labels).unique(return_inverse=True)
    if len(values) > 100:
        raise InputError(f"A probe classifies, but {stat} takes {len(values):,} different values.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        size = inputs.shape[1]
        classifier = nn.Sequential(
            nn.LayerNorm(size),
            nn.Linear(size, PROBE_UNITS),
            nn.ReLU(),
            nn.Linear(PROBE_UNITS, len(values)),
        )
        optimizer = torch.optim.Adam(classifier.parameters(), 3e-3)
        for rows in torch.randint(episodes, (PROBE_STEPS, 256)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(classifier(inputs[rows]), classes[rows]).backward()
            optimizer.step()
    guesses = classifier(inputs[-PROBE_WORLDS:]).argmax(1)
    return float((guesses == classes[-PROBE_WORLDS:]).float().mean())
