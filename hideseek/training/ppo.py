"""One PPO update from one rollout."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from hideseek.agents.normalizer import measure
from hideseek.envs.contract import View
from hideseek.training.advantages import advantages
from hideseek.training.compute import Compute
from hideseek.training.config import PpoConfig
from hideseek.training.minibatches import Minibatch, deal
from hideseek.training.model import Model
from hideseek.training.optimizers import Optimizers
from hideseek.training.peers import ALONE, Peers
from hideseek.training.rollout import Rollout

HEALTH = ("policy_loss", "value_loss", "entropy", "kl", "clip_share", "gradient_norm")
SMALLEST_STEP_SIZE = 0.2
"""Of the rollout's advantages. Steps with less to learn from are not scaled up any further."""
NORMALIZER_ROWS = 2048
"""World-steps of each rollout that the input normalisers take in. More adds only time."""


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values.where(weights > 0, 0) * weights).sum() / weights.sum().clamp(min=1)


def _size_at_each_step(advantage: Tensor, active: Tensor, peers: Peers) -> Tensor:
    """Return [time, 1, 1] the root mean square of all workers' advantages."""
    sums = torch.stack([advantage.where(active, 0).square(), active]).sum((2, 3), keepdim=True)
    squares, count = peers.add_up(sums)
    return (squares / count.clamp(min=1)).sqrt().clamp(min=SMALLEST_STEP_SIZE)


def loss(model: Model, batch: Minibatch, config: Any) -> tuple[Tensor, Tensor]:
    """Return the loss, and the first five of HEALTH. `config` is a resolved PpoConfig."""
    parts = []
    for policy, played in zip(model.policies, batch.sequences, strict=True):
        distribution, _ = policy(played.view, played.memory, played.starts)
        change = distribution.log_probability(played.actions) - played.log_probability
        parts.append((change, distribution.entropy(), played.advantage, played.weight))
    change, entropy, advantage, weight = (torch.cat(part, -1) for part in zip(*parts, strict=True))

    log_ratio = change.where(weight > 0, 0)
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
    policy_loss = -_mean(torch.minimum(ratio * advantage, clipped * advantage), weight)
    value_loss = _mean((model.critic(batch.view) - batch.target).square(), batch.view.present)
    entropy, kl = _mean(entropy, weight), _mean(ratio - 1 - log_ratio, weight)
    health = (policy_loss, value_loss, entropy, kl, _mean((ratio != clipped).float(), weight))
    return policy_loss - config.entropy_weight * entropy + value_loss, torch.stack(health).detach()


class Ppo:
    def __init__(self, model: Model, config: PpoConfig, compute: Compute) -> None:
        self.model = model
        self.config: Any = config  # Resolved, so that none of its fields is None.
        self.optimizers = Optimizers(
            model, config, torch.bfloat16 if compute.bfloat16 else torch.float32
        )
        self._loss = compute.wrap(loss)

    def _deal(
        self, rollout: Rollout, advantage: Tensor, target: Tensor, generator: torch.Generator
    ) -> Iterator[Minibatch]:
        count, share = self.config.minibatches, self.config.sample_share
        return deal(self.model, rollout, advantage, target, count, share, generator)

    def warm_up(self, rollout: Rollout) -> None:
        """Compile the loss and its gradient, changing nothing."""
        generator = torch.Generator(rollout.reward.device)
        batch = next(self._deal(rollout, rollout.reward, rollout.reward, generator))
        self._loss(self.model, batch, self.config)[0].backward()
        self.model.zero_grad()

    def update(
        self, rollout: Rollout, generator: torch.Generator, peers: Peers = ALONE
    ) -> dict[str, float]:
        """Train on all workers' rollouts. Return the means of HEALTH and the explained variance."""
        config, view, scale = self.config, rollout.view, self.model.critic.returns
        advantage = advantages(
            rollout.reward,
            rollout.value,
            rollout.final_value,
            rollout.terminated,
            rollout.truncated,
            view.present,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
        )
        returns = (advantage + rollout.value[:-1]).where(view.present, 0)
        *_, variances = measure(torch.stack([advantage, returns], -1)[view.present], peers.add_up)
        unexplained = variances[0] / (variances[1] + 1e-8)
        target = (returns - scale.mean) / scale.deviation
        for slots in self.model.slots:
            part = advantage[..., slots]
            _, mean, variance = measure(part[view.active[..., slots]][:, None], peers.add_up)
            part.sub_(mean).div_(variance.sqrt() + 1e-8)
            if config.even_steps:
                part /= _size_at_each_step(part, view.active[..., slots], peers)

        health = [
            self._descend(batch, peers)
            for _ in range(config.epochs)
            for batch in self._deal(rollout, advantage, target, generator)
        ]
        # Only now, so that acting and training saw the same statistics.
        self._update_normalizers(view, returns[view.present], generator, peers)
        # Unlike processors round differently, and the difference would grow.
        peers.follow_first(self.model.parameters())
        means = dict(zip(HEALTH, torch.stack(health).mean(0).tolist(), strict=True))
        return means | {"explained_variance": 1 - float(unexplained.nan_to_num(1))}

    def _descend(self, batch: Minibatch, peers: Peers) -> Tensor:
        total, health = self._loss(self.model, batch, self.config)
        total.backward()
        if peers.size > 1:
            # Each loss is a mean, so a worker counts for as many samples as went into it.
            policy_loss, value_loss, rest = health.split([1, 1, 3])
            peers.average(
                (
                    [*peers.gradients(self.model.policies), policy_loss, rest],
                    torch.cat([each.weight for each in batch.sequences], -1).sum(),
                ),
                ([*peers.gradients(self.model.critic), value_loss], batch.view.present.sum()),
            )
        norms = [
            torch.nn.utils.clip_grad_norm_(
                network.parameters(), self.config.max_gradient_norm, foreach=True
            )
            for network in (*self.model.policies, self.model.critic)
        ]
        self.optimizers.step()
        return torch.cat([health, torch.stack(norms).norm()[None]])

    def _update_normalizers(
        self, view: View, returns: Tensor, generator: torch.Generator, peers: Peers
    ) -> None:
        count = view.present.shape[:2].numel()
        rows = torch.randperm(count, generator=generator, device=returns.device)[:NORMALIZER_ROWS]
        sample = view.map(lambda tensor: tensor.flatten(0, 1).index_select(0, rows))
        for policy, slots in self.model.lineup():
            own = sample.of_agents(slots)
            policy.normalizer.update(own.observations, own.present, peers.add_up)
        self.model.critic.update_normalizers(sample, peers.add_up)
        self.model.critic.returns.update(returns[:, None], peers.add_up)
