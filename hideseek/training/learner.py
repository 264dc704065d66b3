"""One learner: its worlds, its networks, and everything needed to carry on from a checkpoint."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from hideseek import plugins
from hideseek.agents.checkpoint import Checkpoint, prefixed, section
from hideseek.agents.players import Player, TrainedPlayer
from hideseek.envs import registry
from hideseek.envs.contract import Tensors
from hideseek.envs.hardware import choose_device, require_memory, use_threads
from hideseek.training.compute import Compute, keep_freed_memory
from hideseek.training.config import TrainConfig
from hideseek.training.faults import BrokenRollout, Diverged, check_rollout
from hideseek.training.footprint import bytes_needed
from hideseek.training.intrinsic import Novelty
from hideseek.training.league import cross_play
from hideseek.training.league.opponents import Opponents
from hideseek.training.league.pool import Pool
from hideseek.training.model import Model
from hideseek.training.peers import ALONE
from hideseek.training.plan import CROSS_PLAY, UPDATES, WEIGHTS, WORLDS, Counters, Plan
from hideseek.training.ppo import Ppo
from hideseek.training.rollout import Collector

EPISODES_IN_PROGRESS = "collector"


class Learner:
    def __init__(self, env_name: str, config: TrainConfig, sharers: int = 1) -> None:
        """Args: sharers: how many learners like this one are about to use the same memory."""
        self.device = device = choose_device(config.device)
        self.threads = use_threads(config.threads)
        keep_freed_memory()
        self.plan = Plan.make(env_name, config, device, device.type == "cuda")
        self.counters, self.peers = Counters(), ALONE
        self.config = config = self.plan.config
        worlds, steps, chunk_steps = config.worlds, config.ppo.rollout_steps, config.ppo.chunk_steps
        assert worlds and steps and chunk_steps  # noqa: PT018

        spec = self.plan.spec
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed(WEIGHTS))
            self.model = Model(spec, config.network, config.policies == "per_team").to(device)
            self.compute = Compute(config, device)
            curious = config.intrinsic.kind != "none"
            self.novelty = Novelty(config, spec, self.compute) if curious else None
        # This is also the networks' first run, uncompiled, where a user's mistake is readable.
        with plugins.blaming("The network"):
            size = bytes_needed(spec, self.model, config, self.compute)
        require_memory(sharers * size, device, f"Training on {sharers * worlds:,} worlds")

        self.env = registry.batch_env(env_name, worlds, device, **config.options)
        self._env_name, self.pool, opponents = env_name, None, None
        if config.pool.share:
            self.pool = Pool(self.plan.header(self.counters), config.pool)
            opponents = Opponents(self.env, self.pool, self.compute, config.pool)
        leftover_worlds, seed = int(config.leftover_share * worlds), self.seed(WORLDS)
        self.collector = Collector(
            self.env, self.model, self.compute, steps, chunk_steps, seed, opponents, leftover_worlds
        )
        self.counters.latest = dict.fromkeys(self.collector.tally.names)
        self.ppo = Ppo(self.model, config.ppo, self.compute)

    def seed(self, stream: int) -> int:
        return self.plan.seed(stream, self.counters, self.peers.rank)

    def warm_up(self) -> str | None:
        """Compile everything, changing nothing. If torch cannot, go without it and say why."""
        self.env.warm_up()
        if not self.compute.compiled:
            return None
        from torch._dynamo.exc import TorchDynamoException

        try:
            has_selves = self.pool and self.config.pool.every
            self.collector.warm_up(TrainedPlayer(self.checkpoint()) if has_selves else None)
            self.ppo.warm_up(self.collector.rollout)
        except TorchDynamoException as error:
            self.compute.compiled = False
            self.model.zero_grad()
            return str(error).strip().splitlines()[0]
        return None

    def describe(self) -> dict[str, Any]:
        """Return what the settings came to on this machine."""
        return {
            "device": str(self.device),
            "threads": self.threads,
            "precision": "bfloat16" if self.compute.bfloat16 else "float32",
            "compiled": self.compute.compiled,
            "parameters": sum(value.numel() for value in self.model.parameters()),
        }

    def update(self) -> dict[str, Any]:
        """Collect a rollout and learn from it, with any peers. Return one line of metrics.

        Raises:
            BrokenRollout: an environment gave a non-finite number. Nothing was learned, and the
                worlds have been restarted.
        """
        counters, peers, started = self.counters, self.peers, time.perf_counter()
        generator = torch.Generator(self.device).manual_seed(self.seed(UPDATES))
        if self.pool and self.config.pool.is_due(counters.updates):
            self._renew(self.pool)
        episodes, results = self._collect(generator)
        against_pool = self._credit(self.pool) if self.pool else {}
        rollout = self.collector.rollout
        bonus = {"bonus": self.novelty.pay(rollout, generator, peers)} if self.novelty else {}
        health = self.ppo.update(rollout, generator, peers) | bonus
        if bad := [name for name, value in health.items() if not np.isfinite(value)]:
            raise Diverged(
                f"Training diverged: {bad[0]} is not finite in update {counters.updates + 1}; "
                "the last checkpoint is intact, and a lower learning rate may help."
            )
        if episodes:
            means = [result / episodes for result in results]
            counters.latest = dict(zip(self.collector.tally.names, means, strict=True))
        counters.updates += 1
        counters.episodes += episodes
        world_steps = peers.size * rollout.reward.shape[:2].numel()
        counters.world_steps += world_steps
        seconds = time.perf_counter() - started
        counters.seconds += seconds
        totals = {name: value for name, value in vars(counters).items() if name != "latest"}
        rate = {"worker_count": peers.size, "world_steps_per_second": world_steps / seconds}
        return totals | rate | counters.latest | against_pool | health

    def _renew(self, pool: Pool) -> None:
        """Every worker holds the same weights, so each takes the same snapshot for itself."""
        config, updates = self.config, self.counters.updates
        if config.pool.every and updates not in pool.members:
            pool.take_snapshot(updates, self.model.state_dict())
            if config.pool.afresh:
                self.model.load_state_dict(pool.weights[0], strict=False)
                self.ppo.optimizers.set_state({})

        def margins(lineups: list[tuple[Player, Player]]) -> list[float]:
            game, seed = (
                (self._env_name, config.options),
                self.plan.seed(CROSS_PLAY, Counters(), self.peers.rank),
            )
            own = cross_play.margins(game, lineups, config.pool.episodes, seed, self.device).mean(1)
            return (
                self.peers.add_up(torch.tensor(own, device=self.device)) / self.peers.size
            ).tolist()

        if config.pool.draw == "nash":
            pool.fill_payoffs(margins)

    def _credit(self, pool: Pool) -> dict[str, float | None]:
        """Count all workers' episodes against the pool, and return the share that was won."""
        opponents = self.collector.opponents
        assert opponents
        results = self.peers.add_up(opponents.results()).double().cpu().numpy()
        pool.add_results(results[:-1])
        wins, games = results.sum((0, 1)).tolist()
        self.counters.pool_episodes += int(games)
        if opponents.first_world:  # Otherwise they are the reported episodes, and count as those.
            self.counters.episodes += int(games)
        return {"pool_win_share": wins / games if games else None}

    def _collect(self, generator: torch.Generator) -> tuple[int, list[float]]:
        """Return how many reported episodes ended on all workers, and the sums of their results."""
        episodes, results = self.collector.collect(generator)
        fault = None
        try:
            check_rollout(self.collector.rollout, results)
        except BrokenRollout as error:
            fault = error
        reported = self.collector.reported
        counts = results.new_tensor(
            [
                fault is not None,
                int(episodes[reported].sum()),
                int(episodes[: reported.start].sum()),
            ]
        )
        faults, ended, leftover, *sums = self.peers.add_up(torch.cat([counts, results])).tolist()
        if faults:
            self.counters.discarded_rollouts += 1
            self.collector.restart(self.seed(WORLDS))
            raise fault or BrokenRollout("", {})  # The worker at fault has the message.
        self.counters.episodes += int(leftover)
        self.counters.leftover_episodes += int(leftover)
        return int(ended), sums

    def shared_state(self) -> Tensors:
        """Return what all workers hold alike: everything but the episodes in progress."""
        tensors = self.model.state_dict() | prefixed("optimizers", self.ppo.optimizers.get_state())
        tensors |= self.pool.get_state() if self.pool else {}
        return tensors | (prefixed("novelty", self.novelty.get_state()) if self.novelty else {})

    def checkpoint(self) -> Checkpoint:
        own = prefixed(EPISODES_IN_PROGRESS, self.collector.get_state())
        return Checkpoint(self.plan.header(self.counters), self.shared_state() | own)

    def restore(self, counters: Counters, tensors: Tensors) -> None:
        """Carry on from a state: exactly, or on fresh seeds if it lacks this batch's episodes."""
        self.counters = replace(counters)
        self.model.load(tensors)
        self.model.zero_grad()
        self.ppo.optimizers.set_state(section(tensors, "optimizers"))
        if self.novelty:
            self.novelty.set_state(section(tensors, "novelty"))
        if self.pool:
            self.pool.set_state(tensors)
        own = section(tensors, EPISODES_IN_PROGRESS)
        if len(own.get("memory", ())) == self.env.worlds:
            self.collector.set_state(own)
        else:
            self.collector.restart(self.seed(WORLDS))

    def close(self) -> None:
        self.env.close()
