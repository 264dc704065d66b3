"""The Dirichlet actor-critic, which solves the MDP of a game from sampled rewards alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from hideseek.errors import InputError
from hideseek.games.mean_field.game import Game
from hideseek.games.mean_field.policies import DirichletPolicy, LogitPolicy, Paths


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block. Its Dirichlet draws cannot take a generator of their own."""
    if not 0 <= seed < 2**63:
        raise InputError(f"seed must be from 0 to 2**63 - 1, got {seed}.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Descent:
    """Adam, with a rate that falls to zero over a known number of steps."""

    def __init__(self, module: torch.nn.Module, rate: float, steps: int) -> None:
        self.parameters = list(module.parameters())
        # Little momentum, since what is minimised may be moving.
        self.adam = torch.optim.Adam(self.parameters, rate, betas=(0.5, 0.99))
        self.schedule = torch.optim.lr_scheduler.LinearLR(self.adam, 1.0, 0.0, steps)

    def step(self, loss: Tensor) -> None:
        self.adam.zero_grad()
        loss.backward(inputs=self.parameters)
        self.adam.step()
        self.schedule.step()


def monomials(shares: Tensor) -> Tensor:
    """Return [..., feature] the monomials of [..., state] of degrees 1 and 2."""
    first, second = torch.triu_indices(shares.shape[-1], shares.shape[-1])
    return torch.cat([shares, shares[..., first] * shares[..., second]], -1)


def temporal_differences(shares: Tensor, rewards: Tensor) -> Tensor:
    """Return [episode, step] reward + V(next shares) - V(shares), for a critic fitted to them.

    Each step has its own critic, linear in `monomials` and a constant. It is solved by ridge
    regression, so it is where updates along difference × features would settle.

    Args:
        shares: [episode, step + 1, state].
        rewards: [episode, step].
    """
    features = monomials(shares[:, :-1]).transpose(0, 1)
    features = features - features.mean(1, keepdim=True)
    # Sampled populations differ by very little, so the ridge must not depend on their scale.
    features = features / (features.std(1, keepdim=True) + 1e-9)
    kernels = features @ features.mT / features.shape[-1]
    # Not `solve`: MKL's batched LU can give wrong answers once torch's thread count has been set.
    smoothers = kernels.cholesky_solve(torch.linalg.cholesky(kernels + torch.eye(len(shares))))
    differences, values = torch.empty_like(rewards), torch.zeros_like(rewards[:, 0])
    for step in reversed(range(rewards.shape[1])):
        targets = rewards[:, step] + values
        values = targets.mean() + smoothers[step] @ (targets - targets.mean())
        differences[:, step] = targets - values
    return differences


def actor_loss(policy: DirichletPolicy, paths: Paths, rewards: Tensor) -> Tensor:
    """Return what the actor descends, given [episode, ...] sampled paths and their rewards."""
    return -(temporal_differences(paths.shares, rewards) * policy.log_density(paths)).sum(1).mean()


def train_actor_critic(
    game: Game,
    policy: DirichletPolicy | None = None,
    *,
    updates: int = 300,
    episodes: int = 64,
    rate: float = 0.1,
    seed: int = 0,
) -> DirichletPolicy:
    """Train a policy for the population's mean return. That is a planner's aim, not an agent's.

    Args:
        policy: trained in place. By default, a new `LogitPolicy`.
        episodes: sampled for each update.
    """
    if updates < 1 or episodes < 2 or not 0 < rate < np.inf:
        raise InputError("The actor-critic needs updates ≥ 1, episodes ≥ 2 and a rate above 0.")
    policy = policy or LogitPolicy(game.edges, game.steps, game.start)
    descent = Descent(policy, rate, updates)
    starts = torch.tensor(game.start).expand(episodes, -1)
    with seeded(seed):
        for _ in range(updates):
            with torch.no_grad():
                paths = policy.roll_out(starts)
            rewards = torch.from_numpy(game.payments(paths.shares.numpy(), paths.moves.numpy()))
            descent.step(actor_loss(policy, paths, rewards))
    return policy
