"""What a run is, wherever it trains: its game, its resolved settings and how far it has come."""

import json
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import torch

from hideseek import plugins
from hideseek.agents.checkpoint import Header
from hideseek.envs import registry
from hideseek.envs.spec import Spec
from hideseek.errors import InputError
from hideseek.training.config import TrainConfig
from hideseek.training.ppo import HEALTH

# Independent random streams, all derived from the run's seed.
WEIGHTS, WORLDS, UPDATES, REPLAYS, SIDE_MATCHES, CROSS_PLAY = range(6)


@dataclass
class Counters:
    updates: int = 0
    episodes: int = 0
    pool_episodes: int = 0
    """Of `episodes`, those against the opponent pool."""
    leftover_episodes: int = 0
    """Of `episodes`, those in worlds that keep leftovers."""
    world_steps: int = 0
    seconds: float = 0.0
    """Spent training, which leaves out starting up and compiling."""
    discarded_rollouts: int = 0
    regroupings: int = 0
    """Times that the workers started afresh, because one was lost or one joined."""
    latest: dict[str, float | None] = field(default_factory=dict)
    """Mean returns and statistics from the last update in which an episode ended."""


@dataclass(frozen=True)
class Plan:
    env_name: str
    config: TrainConfig
    spec: Spec

    @classmethod
    def make(cls, env_name: str, config: TrainConfig, device: torch.device, on_gpu: bool) -> "Plan":
        """Check a game, by building one world on `device`, and fill in the settings for it."""
        config = portable(env_name, config)
        with closing(registry.batch_env(env_name, 1, device, **config.options)) as sample:
            spec = sample.spec
        if taken := set(spec.stats) & {*vars(Counters()), *HEALTH, "worker_count"}:
            raise InputError(f"The statistic {min(taken)!r} has a metric's name; rename it.")
        return cls(plugins.absolute(env_name), config.resolved(spec, on_gpu, env_name), spec)

    def seed(self, stream: int, counters: Counters, rank: int = 0) -> int:
        """Return a seed for one stream at this point of the run, so there is no state to save."""
        key = [stream, counters.updates, counters.discarded_rollouts]
        if rank or counters.regroupings:
            key += [rank, counters.regroupings]
        sequence = np.random.SeedSequence(self.config.seed, spawn_key=key)
        return int(sequence.generate_state(1, np.uint64)[0]) >> 3

    def header(self, counters: Counters) -> Header:
        return Header(
            env=self.env_name,
            options=self.config.options,
            spec=self.spec,
            network=self.config.network,
            per_team=self.config.policies == "per_team",
            training={"config": asdict(self.config), "counters": asdict(counters)},
        )


def portable(env_name: str, config: TrainConfig) -> TrainConfig:
    """Return settings that are complete, fit in a file, and mean the same from any folder."""
    try:
        options = json.loads(json.dumps(registry.resolve_options(env_name, config.options)))
    except TypeError as error:
        raise InputError(
            f"Options are saved with the run, so they must be plain data: {error}."
        ) from None
    encoder = config.network.encoder and plugins.absolute(config.network.encoder)
    return replace(config, options=options, network=replace(config.network, encoder=encoder))
