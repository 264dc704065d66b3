"""One learner: its worlds, its networks, and everything needed to carry on from a checkpoint."""

import json
import time
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import torch

from hideseek import plugins
from hideseek.agents.checkpoint import Checkpoint, Header, prefixed, section
from hideseek.envs import registry
from hideseek.envs.hardware import choose_device, require_memory, use_threads
from hideseek.errors import HideSeekError, InputError
from hideseek.settings import parse
from hideseek.training.compute import Compute, keep_freed_memory
from hideseek.training.config import TrainConfig
from hideseek.training.faults import BrokenRollout, check_rollout
from hideseek.training.footprint import bytes_needed
from hideseek.training.intrinsic import Novelty
from hideseek.training.model import Model
from hideseek.training.ppo import HEALTH, Ppo
from hideseek.training.rollout import Collector

# Independent random streams, all derived from the run's seed.
WEIGHTS, WORLDS, UPDATES, REPLAYS = range(4)


@dataclass
class Counters:
    updates: int = 0
    episodes: int = 0
    world_steps: int = 0
    seconds: float = 0.0
    """Spent training, which leaves out starting up and compiling."""
    discarded_rollouts: int = 0
    latest: dict[str, float | None] = field(default_factory=dict)
    """Mean returns and statistics from the last update in which an episode ended."""


def _portable(env_name: str, config: TrainConfig) -> TrainConfig:
    """Return settings that are complete, fit in a file, and mean the same from any folder."""
    try:
        options = json.loads(json.dumps(registry.resolve_options(env_name, config.options)))
    except TypeError as error:
        raise InputError(
            f"Options are saved with the run, so they must be plain data: {error}."
        ) from None
    encoder = config.network.encoder and plugins.absolute(config.network.encoder)
    return replace(config, options=options, network=replace(config.network, encoder=encoder))


class Learner:
    def __init__(self, env_name: str, config: TrainConfig) -> None:
        device = choose_device(config.device)
        self.threads = use_threads(config.threads)
        keep_freed_memory()
        self.env_name, self.counters = plugins.absolute(env_name), Counters()
        config = _portable(env_name, config)
        sample = registry.batch_env(env_name, 1, device, **config.options)
        if taken := set(sample.spec.stats) & {*vars(self.counters), *HEALTH}:
            raise InputError(f"The statistic {min(taken)!r} has a metric's name; rename it.")
        self.config = config = config.resolved(sample.spec, device.type == "cuda")
        worlds, steps, chunk_steps = config.worlds, config.ppo.rollout_steps, config.ppo.chunk_steps
        assert worlds and steps and chunk_steps  # noqa: PT018

        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed(WEIGHTS))
            per_team = config.policies == "per_team"
            self.model = Model(sample.spec, config.network, per_team).to(device)
            self.compute = Compute(config, device)
            curious = config.intrinsic.kind != "none"
            self.novelty = Novelty(config, sample.spec, self.compute) if curious else None
        # This is also the networks' first run, uncompiled, where a user's mistake is readable.
        with closing(sample), plugins.blaming("The network"):
            size = bytes_needed(sample, self.model, config, self.compute)
        require_memory(size, device, f"Training on {worlds:,} worlds")

        self.env = registry.batch_env(env_name, worlds, device, **config.options)
        self.collector = Collector(
            self.env, self.model, self.compute, steps, chunk_steps, self.seed(WORLDS)
        )
        self.counters.latest = dict.fromkeys(self.collector.tally.names)
        self.ppo = Ppo(self.model, config.ppo, self.compute)

    def seed(self, stream: int) -> int:
        """Return a seed for one stream at this point of the run, so there is no state to save."""
        key = (stream, self.counters.updates, self.counters.discarded_rollouts)
        sequence = np.random.SeedSequence(self.config.seed, spawn_key=key)
        return int(sequence.generate_state(1, np.uint64)[0]) >> 3

    def warm_up(self) -> str | None:
        """Compile everything, changing nothing. If torch cannot, go without it and say why."""
        self.env.warm_up()
        if not self.compute.compiled:
            return None
        from torch._dynamo.exc import TorchDynamoException

        try:
            self.collector.warm_up()
            self.ppo.warm_up(self.collector.rollout)
        except TorchDynamoException as error:
            self.compute.compiled = False
            self.model.zero_grad()
            return str(error).strip().splitlines()[0]
        return None

    def describe(self) -> dict[str, Any]:
        """Return what the settings came to on this machine."""
        return {
            "device": str(self.env.device),
            "threads": self.threads,
            "precision": "bfloat16" if self.compute.bfloat16 else "float32",
            "compiled": self.compute.compiled,
            "parameters": sum(value.numel() for value in self.model.parameters()),
        }

    def update(self) -> dict[str, Any]:
        """Collect a rollout and learn from it. Return one line of metrics.

        Raises:
            BrokenRollout: the environment gave a non-finite number. Nothing was learned, and the
                worlds have been restarted.
        """
        counters, collector, started = self.counters, self.collector, time.perf_counter()
        generator = torch.Generator(self.env.device).manual_seed(self.seed(UPDATES))
        episodes, results = collector.collect(generator)
        try:
            check_rollout(collector.rollout, results)
        except BrokenRollout:
            counters.discarded_rollouts += 1
            collector.restart(self.seed(WORLDS))
            raise
        bonus = {"bonus": self.novelty.pay(collector.rollout, generator)} if self.novelty else {}
        health = self.ppo.update(collector.rollout, generator) | bonus
        if bad := [name for name, value in health.items() if not np.isfinite(value)]:
            raise HideSeekError(
                f"Training diverged: {bad[0]} is not finite in update {counters.updates + 1}; "
                "the last checkpoint is intact, and a lower learning rate may help."
            )
        world_steps = collector.rollout.reward.shape[:2].numel()
        seconds = time.perf_counter() - started
        counters.updates += 1
        counters.episodes += episodes
        counters.world_steps += world_steps
        counters.seconds += seconds
        if episodes:
            means = (results / episodes).tolist()
            counters.latest = dict(zip(collector.tally.names, means, strict=True))
        totals = {name: value for name, value in vars(counters).items() if name != "latest"}
        rate = {"world_steps_per_second": world_steps / seconds}
        return totals | rate | counters.latest | health

    def header(self) -> Header:
        return Header(
            env=self.env_name,
            options=self.config.options,
            spec=self.env.spec,
            network=self.config.network,
            per_team=self.config.policies == "per_team",
            training={"config": asdict(self.config), "counters": asdict(self.counters)},
        )

    def checkpoint(self) -> Checkpoint:
        tensors = (
            self.model.state_dict()
            | prefixed("optimizers", self.ppo.optimizers.get_state())
            | prefixed("collector", self.collector.get_state())
        )
        if self.novelty:
            tensors |= prefixed("novelty", self.novelty.get_state())
        return Checkpoint(self.header(), tensors)

    def restore(self, checkpoint: Checkpoint) -> None:
        """Carry on exactly where `checkpoint` was taken, episodes in progress included."""
        if checkpoint.header.spec != self.env.spec:
            raise InputError(f"The spec of {self.env_name} has changed since this run was saved.")
        tensors = checkpoint.tensors
        self.counters = parse(Counters, checkpoint.header.training["counters"], "counter")
        self.model.load(tensors)
        self.ppo.optimizers.set_state(section(tensors, "optimizers"))
        self.collector.set_state(section(tensors, "collector"))
        if self.novelty:
            self.novelty.set_state(section(tensors, "novelty"))
