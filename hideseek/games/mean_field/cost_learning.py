"""Guided cost learning: a deep reward under which an observed population behaves well."""

import copy
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hideseek.games.mean_field.actor_critic import Descent, actor_loss, seeded
from hideseek.games.mean_field.game import TINY
from hideseek.games.mean_field.policies import Deviations, DirichletPolicy, LogitPolicy, Paths
from hideseek.games.mean_field.population import Population, impute_moves, jensen_shannon
from hideseek.settings import require_range


@dataclass(frozen=True, kw_only=True)
class CostLearning:
    rounds: int = 200
    """Each retrains the policy, then updates the reward once."""
    policy_updates: int = 2
    """In a round. A policy that lags far behind the reward makes both oscillate."""
    episodes: int = 16
    """Observed episodes in a round."""
    samples: int | None = None
    """Paths sampled from the start of each. By default 2, or 16 for the noisier actor-critic."""
    estimator: Literal["pathwise", "actor_critic"] = "pathwise"
    """Differentiate through the known forward equation, or use sampled rewards alone."""
    importance: bool = False
    """Weigh samples by 1 over their density. The paper does not, as one then takes all weight."""
    hidden: int = 32
    reward_rate: float = 0.01
    policy_rate: float = 0.15
    penalty: float = 1e-3
    """On the network's squared weights."""

    def __post_init__(self) -> None:
        require_range(self, 1, 1_000_000, "rounds", "policy_updates", "episodes")
        require_range(self, 2, 4096, "samples", "hidden")
        require_range(self, 0, 10, "reward_rate", "policy_rate", "penalty")


class RewardNetwork(nn.Module):
    """Moving from i to j pays edge[i, j] + appeal(step, shares)[j] - ln moves[i, j].

    The last term makes the best policy a smooth function of the reward, without which the two
    chase each other in circles.
    """

    def __init__(self, steps: int, typical: NDArray, hidden: int) -> None:
        super().__init__()
        states = typical.shape[-1]
        self.inputs, self.hidden = Deviations(typical), hidden
        self.edge = nn.Parameter(torch.zeros(states, states))
        self.timing = nn.Parameter(torch.zeros(steps, states))
        self.own = nn.Parameter(torch.zeros(states))
        last = nn.Linear(hidden, states, bias=False)
        nn.init.zeros_(last.weight)
        self.layers = nn.Sequential(
            nn.Linear(states + 1, hidden), nn.Tanh(), nn.Linear(hidden, hidden), nn.Tanh(), last
        )
        self.double()

    def move_rewards(self, shares: Tensor) -> Tensor:
        """Return [..., step, from, to] the learned terms, from [..., step + 1, state]."""
        # Bounded, or a slight taste for company would pay most with everybody in one state.
        inputs = (2 * self.inputs(shares[..., :-1, :])).tanh() / 2
        clock = torch.linspace(-1, 1, len(self.timing))[:, None].expand_as(inputs[..., :1])
        deep = self.layers(torch.cat([inputs, clock], -1)) / self.hidden**0.5
        return self.edge + (self.timing + self.own * inputs + deep)[..., None, :]

    def forward(self, paths: Paths) -> Tensor:
        """Return [..., step] the population's mean reward."""
        rewards = self.move_rewards(paths.shares) - paths.moves.clamp_min(TINY).log()
        return (paths.shares[..., :-1, :] * (paths.moves * rewards).sum(-1)).sum(-1)


class Learned(NamedTuple):
    reward: RewardNetwork
    policy: DirichletPolicy
    """Trained on the reward alone. Its `forecast` predicts the population."""


def cost_loss(observed: Tensor, sampled: Tensor, log_weights: Tensor | float = 0.0) -> Tensor:
    """Return the negative log likelihood of observed paths under p(path) ∝ exp(return).

    Args:
        observed: [episode] returns.
        sampled: [episode, sample] returns from the same starts, each start having its own
            partition function.
        log_weights: [episode, sample] ln z, minus the log density of each sample.
    """
    return ((sampled + log_weights).logsumexp(-1) - math.log(sampled.shape[-1]) - observed).mean()


def learn_reward(
    population: Population, settings: CostLearning | None = None, *, seed: int = 0
) -> Learned:
    """Alternate between a reward that prefers the observed paths, and a policy that earns it.

    Returns the pair that best reproduced `population`.
    """
    settings = settings or CostLearning()
    samples = settings.samples or (2 if settings.estimator == "pathwise" else 16)
    shares = population.shares
    moves = impute_moves(shares) if population.moves is None else population.moves
    observed = Paths(torch.tensor(shares), torch.tensor(moves))
    _, steps, states, _ = moves.shape
    with seeded(seed):
        reward = RewardNetwork(steps, shares, settings.hidden)
        policy = LogitPolicy(np.ones((states, states), bool), steps, shares)
        # Starting from how often each edge is used saves most of the rounds.
        used = (shares[:, :-1, :, None] * moves).mean((0, 1)) + 1e-3 / states**2
        for edge in (reward.edge, policy.edge):
            edge.data = torch.tensor(np.log(used / used.sum(1, keepdims=True)))
        teach = Descent(reward, settings.reward_rate, settings.rounds)
        improve = Descent(policy, settings.policy_rate, settings.rounds * settings.policy_updates)
        best, least = Learned(reward, policy), np.inf
        for left in reversed(range(settings.rounds)):
            chosen = torch.randperm(len(shares))[: settings.episodes]
            shown = Paths(*(part[chosen] for part in observed))
            starts = shown.shares[:, :1].expand(-1, samples, -1)
            for _ in range(settings.policy_updates):
                loss, sampled = _policy_loss(policy, reward, starts, settings.estimator)
                with torch.no_grad():
                    log_weights = -policy.log_density(sampled).sum(-1) if settings.importance else 0
                improve.step(loss)
            loss = cost_loss(reward(shown).sum(-1), reward(sampled).sum(-1), log_weights)
            size = sum(weight.square().sum() for weight in reward.layers.parameters())
            teach.step(loss + settings.penalty * size)
            # The two are adversaries, so the last round need not be the best.
            if left % 10 == 0:
                error = jensen_shannon(policy.forecast(shares[:, 0]), shares).mean()
                if error < least:
                    best, least = copy.deepcopy(Learned(reward, policy)), error
    return best


def _policy_loss(
    policy: DirichletPolicy, reward: RewardNetwork, starts: Tensor, method: str
) -> tuple[Tensor, Paths]:
    """Sample paths from [episode, sample, state]. Return what the policy descends, and them."""
    with torch.set_grad_enabled(method == "pathwise"):
        paths = policy.roll_out(starts)
        earned = reward(paths)
    if method == "pathwise":
        return -earned.sum(-1).mean(), Paths(*(part.detach() for part in paths))
    flat = Paths(*(part.flatten(0, 1) for part in paths))
    return actor_loss(policy, flat, earned.flatten(0, 1)), paths
