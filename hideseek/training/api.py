"""Starting and resuming runs."""

import signal
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from hideseek import plugins, runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.errors import InputError
from hideseek.settings import parse
from hideseek.training.config import Machine, TrainConfig, build_config
from hideseek.training.fine_tuning import adopt
from hideseek.training.learner import Learner
from hideseek.training.loop import Budget, Loop
from hideseek.training.progress import Progress
from hideseek.training.run_folder import RunFolder, require_unused, sole_writer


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
    trust: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> Result:
    """Train by self-play in a new run folder, for 30 minutes unless told otherwise.

    Ctrl-C and SIGTERM take effect once the update in progress is finished and saved.

    Args:
        config: a TOML file of settings, which override the preset's.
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
    learner = Learner(env, resolved)
    if resolved.init:
        adopt(learner.model, start)
    _warm(learner, progress)
    with sole_writer(folder):
        require_unused(folder)  # Another trainer may have taken it while this one compiled.
        return _run(learner, folder, budget, progress)


def resume(
    run: str | Path,
    *,
    minutes: float | None = None,
    episodes: int | None = None,
    trust: bool = False,
    quiet: bool = False,
    **machine: Any,
) -> Result:
    """Train a run for that much more, from its latest checkpoint.

    Args:
        trust: run the plug-ins that it names, even if you have not trained with them here.
        machine: fields of `Machine`. Every other setting stays as the run began.
    """
    budget, folder, progress = Budget(minutes, episodes), Path(run), Progress(quiet)
    if fixed := sorted(machine.keys() - vars(Machine())):
        raise InputError(
            f"{fixed[0]} cannot change on resuming; only {', '.join(vars(Machine()))} can."
        )
    runs.latest_checkpoint(folder)
    with sole_writer(folder):
        checkpoint = Checkpoint.load(runs.latest_checkpoint(folder))
        header = checkpoint.header
        for part in header.plugins():
            header.require_trust(part, trust)
        config = parse(TrainConfig, header.training["config"] | machine, "setting")
        # From the header, since that is what was checked for trust.
        learner = Learner(
            header.env, replace(config, network=header.network, options=header.options)
        )
        learner.restore(checkpoint)
        return _run(_warm(learner, progress), folder, budget, progress)


def _warm(learner: Learner, progress: Progress) -> Learner:
    progress.say("Compiling. The first run on a machine takes about a minute.")
    if reason := learner.warm_up():
        progress.say(f"Training without torch.compile, which is slower, because: {reason}")
    return learner


def _run(learner: Learner, path: Path, budget: Budget, progress: Progress) -> Result:
    counters, machine = learner.counters, learner.describe()
    for code in learner.header().plugins().values():
        plugins.remember(code)
    progress.say(
        f"Training {learner.env_name} in {path}: {learner.env.worlds:,} worlds, "
        f"{machine['parameters']:,} parameters, {machine['precision']} on {machine['device']}."
    )
    with (
        closing(RunFolder(path, counters.updates, counters.world_steps)) as folder,
        closing(progress),
        closing(learner.env),
    ):
        folder.write_config({"env": learner.env_name, **asdict(learner.config), "machine": machine})
        metrics, stopped_by = Loop(learner, folder, progress).run(budget)
    progress.say(f"Saved {path} after {counters.episodes:,} episodes.")
    if stopped_by:
        signal.raise_signal(stopped_by)
    return Result(path, metrics)
