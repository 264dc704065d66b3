"""Starting and resuming runs."""

import itertools
import signal
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from hideseek import plugins, runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.envs import registry
from hideseek.envs.contract import Tensors
from hideseek.errors import InputError
from hideseek.settings import merge, parse
from hideseek.training.config import Machine, TrainConfig, build_config
from hideseek.training.fine_tuning import adopted
from hideseek.training.league.pool import Pool
from hideseek.training.loop import Budget, Loop
from hideseek.training.plan import Counters
from hideseek.training.progress import Progress
from hideseek.training.run_folder import RunFolder, require_unused, sole_writer
from hideseek.training.trainer import Trainer, open_trainer


@dataclass(frozen=True)
class Result:
    folder: Path
    metrics: dict[str, Any]
    """The last line of metrics.jsonl."""


def train(
    env: str,
    out: str | Path,
    *,
    minutes: float | None = None,
    episodes: int | None = None,
    preset: str = "default",
    config: str | Path | None = None,
    address: str | None = None,
    trust: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Train by self-play in a new run folder, for 30 minutes unless told otherwise.

    Ctrl-C and SIGTERM take effect once the update in progress is finished and saved.

    Args:
        config: a TOML file of settings, which override the preset's.
        address: HOST:PORT of a Ray cluster to put the workers on, or "auto".
        trust: run the plug-in network that an `init` checkpoint names.
        settings: fields of `TrainConfig`, which override both, such as `ppo={"epochs": 2}`.
    """
    budget, folder, progress = Budget(minutes, episodes), Path(out), Progress(quiet)
    resolved = build_config(preset, config, settings)
    require_unused(folder)
    if resolved.init:
        start = Checkpoint.load(Path(resolved.init))
        start.header.require_trust("encoder", trust)
        resolved = replace(resolved, network=start.header.network)
    with open_trainer(env, resolved, address, progress.say) as trainer:
        outsiders = _outsiders(trainer) if resolved.pool.players else {}
        _warm(trainer, progress)
        if resolved.init:
            trainer.restore(trainer.counters, adopted(trainer.checkpoint(), start))
        if outsiders:
            trainer.restore(trainer.counters, trainer.checkpoint().tensors | outsiders)
        with sole_writer(folder):
            require_unused(folder)  # Another trainer may have taken it while this one compiled.
            ending = _run(trainer, folder, budget, progress)
    return _result(folder, *ending)


def resume(
    run: str | Path,
    *,
    minutes: float | None = None,
    episodes: int | None = None,
    address: str | None = None,
    trust: bool = False,
    quiet: bool = False,
    **changes: Any,
) -> Result:
    """Train a run for that much more, from its latest checkpoint.

    Args:
        address: HOST:PORT of a Ray cluster to put the workers on, or "auto".
        trust: run the plug-ins that it names, even if you have not trained with them here.
        changes: fields of `Machine`, `leftover_share` and `ppo`. Other settings stay as they were.
    """
    budget, folder, progress = Budget(minutes, episodes), Path(run), Progress(quiet)
    free = [*vars(Machine()), "leftover_share", "ppo"]
    if fixed := sorted(changes.keys() - free):
        raise InputError(f"{fixed[0]} cannot change on resuming; only {', '.join(free)} can.")
    if "muon_rate" in changes.get("ppo", ()):  # It decides what state the optimisers hold.
        raise InputError("ppo.muon_rate cannot change on resuming.")
    runs.latest_checkpoint(folder)
    if not runs.numbered(folder, runs.CHECKPOINTS):
        raise InputError(f"{folder} holds only stages, so it cannot resume; use --init.")
    with sole_writer(folder):
        checkpoint = Checkpoint.load(runs.latest_checkpoint(folder))
        header = checkpoint.header
        for part in header.plugins():
            header.require_trust(part, trust)
        # A run from before sample_share existed trained on everything, and goes on so.
        stored = merge({"ppo": {"sample_share": 1.0}}, header.training["config"], changes)
        config = parse(TrainConfig, stored, "setting")
        # From the header, since that is what was checked for trust.
        config = replace(config, network=header.network, options=header.options)
        with open_trainer(header.env, config, address, progress.say) as trainer:
            if header.spec != trainer.plan.spec:
                raise InputError(f"The spec of {header.env} has changed since this run was saved.")
            counters = parse(Counters, header.training["counters"], "counter")
            _warm(trainer, progress)
            trainer.restore(counters, checkpoint.tensors)
            ending = _run(trainer, folder, budget, progress)
    return _result(folder, *ending)


def _outsiders(trainer: Trainer) -> Tensors:
    """Return the state of a pool that holds the configured players, once they prove to fit."""
    plan, device = trainer.plan, trainer.device
    pool = Pool(plan.header(trainer.counters), plan.config.pool)
    pool.invite_outsiders()
    with closing(registry.batch_env(plan.env_name, 1, device, **plan.config.options)) as env:
        for player, team in itertools.product(pool.players.values(), plan.spec.teams):
            player.actor(env, team, torch.Generator(device))
    return pool.get_state()


def _warm(trainer: Trainer, progress: Progress) -> None:
    progress.say("Compiling. The first run on a machine takes about a minute.")
    if reason := trainer.warm_up():
        progress.say(f"Training without torch.compile, which is slower, because: {reason}")


def _run(
    trainer: Trainer, path: Path, budget: Budget, progress: Progress
) -> tuple[dict[str, Any], int | None]:
    plan, counters, machine = trainer.plan, trainer.counters, trainer.describe()
    for code in plan.header(counters).plugins().values():
        plugins.remember(code)
    workers = f"{plan.config.workers:,} workers of " if plan.config.workers > 1 else ""
    progress.say(
        f"Training {plan.env_name} in {path}: {workers}{plan.config.worlds:,} worlds, "
        f"{machine['parameters']:,} parameters, {machine['precision']} on {machine['device']}."
    )
    with (
        closing(RunFolder(path, counters.updates, counters.world_steps)) as folder,
        closing(progress),
    ):
        folder.write_config({"env": plan.env_name, **asdict(plan.config), "machine": machine})
        ending = Loop(trainer, folder, progress).run(budget)
    progress.say(f"Saved {path} after {trainer.counters.episodes:,} episodes.")
    return ending


def _result(folder: Path, metrics: dict[str, Any], stopped_by: int | None) -> Result:
    """Let a signal that was held back act, now that all is saved and every worker has ended."""
    if stopped_by:
        signal.raise_signal(stopped_by)
    return Result(folder, metrics)
