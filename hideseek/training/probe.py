"""Measuring what a frozen policy remembers, with a small classifier on its last memory."""

from contextlib import closing
from dataclasses import replace

import torch
from torch import Tensor, nn

from hideseek.agents.checkpoint import Checkpoint
from hideseek.agents.match import first_endings
from hideseek.agents.players import TrainedPlayer
from hideseek.envs import registry
from hideseek.envs.contract import BatchEnv
from hideseek.errors import InputError, unknown
from hideseek.training.config import TrainConfig
from hideseek.training.fine_tuning import adopt
from hideseek.training.learner import Learner

WORLDS = 1024
"""Episodes played at once, and the number held out for testing."""
UNITS, STEPS, MOST_CLASSES = 64, 2000, 100


def accuracy(
    env: str, config: TrainConfig, start: Checkpoint | None, stat: str, episodes: int
) -> float:
    """Fit a classifier of `stat` on `episodes`, and return its accuracy on others.

    Args:
        start: the policy to probe, or None for an untrained one.
    """
    player = _frozen(env, config, start)
    header = player.header
    if stat not in header.spec.stats:
        raise unknown("statistic", stat, header.spec.stats)
    with closing(registry.batch_env(header.env, WORLDS, **header.options)) as game:
        seeds = [(config.seed << 32) + first for first in range(0, episodes + WORLDS, WORLDS)]
        batches = [_last_memories(game, player, header.spec.stats.index(stat), s) for s in seeds]
    memories, labels = (torch.cat(part) for part in zip(*batches, strict=True))
    values, classes = labels.unique(return_inverse=True)
    if len(values) > MOST_CLASSES:
        raise InputError(f"A probe classifies, but {stat} takes {len(values):,} different values.")
    inputs = (memories - memories[:-WORLDS].mean(0)) / (memories[:-WORLDS].std(0) + 1e-6)

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        size = inputs.shape[1]
        classifier = nn.Sequential(
            nn.LayerNorm(size), nn.Linear(size, UNITS), nn.ReLU(), nn.Linear(UNITS, len(values))
        )
        optimizer = torch.optim.Adam(classifier.parameters(), 3e-3)
        for rows in torch.randint(episodes, (STEPS, 256)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(classifier(inputs[rows]), classes[rows]).backward()
            optimizer.step()
    return float((classifier(inputs[-WORLDS:]).argmax(1) == classes[-WORLDS:]).float().mean())


def _frozen(env: str, config: TrainConfig, start: Checkpoint | None) -> TrainedPlayer:
    network = start.header.network if start else config.network
    learner = Learner(env, replace(config, network=network, worlds=8, compile=False))
    with closing(learner.env):
        if start:
            adopt(learner.model, start)
        else:  # Fresh weights still need normalisers, which one update gives.
            weights = {name: value.clone() for name, value in learner.model.named_parameters()}
            learner.update()
            learner.model.load_state_dict(weights, strict=False)
        return TrainedPlayer(learner.checkpoint())


def _last_memories(
    env: BatchEnv, player: TrainedPlayer, stat: int, seed: int
) -> tuple[Tensor, Tensor]:
    """Return the first agent's [world, size] memory as its episode ends, and the statistic."""
    policy = next(iter(player.policies.values()))
    memories, labels = policy.new_memory(WORLDS, 1)[:, 0], torch.zeros(WORLDS)
    latest: dict[str, Tensor] = {}
    with policy.register_forward_hook(lambda _, __, output: latest.update(memory=output[1])):
        for step, _, first in first_endings(env, [player], seed):
            memories[first], labels[first] = latest["memory"][first, 0], step.stats[first, stat]
    return memories, labels
