"""One PPO update from one rollout."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from hideseek.agents.normalizer import measure
from hideseek.envs.contract import View
from hideseek.training.advantages import advantages
from hideseek.training.compute import Compute
from hideseek.training.config import PpoConfig
from hideseek.training.model import Model
from hideseek.training.optimizers import Optimizers
from hideseek.training.peers import ALONE, Peers
from hideseek.training.rollout import Rollout

HEALTH = ("policy_loss", "value_loss", "entropy", "kl", "clip_share", "gradient_norm")
NORMALIZER_ROWS = 2048
"""World-steps of each rollout that the input normalisers take in. More adds only time."""


class Minibatch(NamedTuple):
    """Whole chunks, as [time, chunk, agent, ...]."""

    view: View
    starts: Tensor
    actions: Tensor
    log_probability: Tensor
    advantage: Tensor
    target: Tensor
    """Returns, in the critic's normalised units."""
    memory: Tensor
    """[chunk, agent, size] before the first step."""


def _mean(values: Tensor, counts: Tensor) -> Tensor:
    return values.where(counts, 0).sum() / counts.sum().clamp(min=1)


def loss(model: Model, batch: Minibatch, config: Any) -> tuple[Tensor, Tensor]:
    """Return the loss, and the first five of HEALTH. `config` is a resolved PpoConfig."""
    parts = []
    for policy, slots in model.lineup():
        view = batch.view.of_agents(slots)
        distribution, _ = policy(view, batch.memory[:, slots], batch.starts[..., slots])
        taken = distribution.log_probability(batch.actions[:, :, slots])
        parts.append((taken, distribution.entropy()))
    taken, entropy = (torch.cat(part, -1) for part in zip(*parts, strict=True))

    active = batch.view.active
    log_ratio = (taken - batch.log_probability).where(active, 0)
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
    policy_loss = -_mean(torch.minimum(ratio * batch.advantage, clipped * batch.advantage), active)
    value_loss = _mean((model.critic(batch.view) - batch.target).square(), batch.view.present)
    entropy, kl = _mean(entropy, active), _mean(ratio - 1 - log_ratio, active)
    health = (policy_loss, value_loss, entropy, kl, _mean((ratio != clipped).float(), active))
    return policy_loss - config.entropy_weight * entropy + value_loss, torch.stack(health).detach()


def gather(rollout: Rollout, advantage: Tensor, target: Tensor, chunks: Tensor) -> Minibatch:
    """Copy some chunks out of a rollout. They are numbered by start time, then by world."""
    steps, worlds = rollout.reward.shape[:2]
    length = steps // len(rollout.memory)
    times = chunks // worlds * length + torch.arange(length, device=chunks.device)[:, None]
    rows = times * worlds + chunks % worlds

    def pick(tensor: Tensor) -> Tensor:
        return tensor.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, rows.shape)

    stored = (rollout.starts, rollout.actions, rollout.log_probability, advantage, target)
    return Minibatch(
        rollout.view.map(pick), *map(pick, stored), rollout.memory.flatten(0, 1)[chunks]
    )  # type: ignore[call-arg]


class Ppo:
    def __init__(self, model: Model, config: PpoConfig, compute: Compute) -> None:
        self.model = model
        self.config: Any = config  # Resolved, so that none of its fields is None.
        self.optimizers = Optimizers(
            model, config, torch.bfloat16 if compute.bfloat16 else torch.float32
        )
        self._loss = compute.wrap(loss)

    def _split(self, order: Tensor) -> tuple[Tensor, ...]:
        return order.tensor_split(self.config.minibatches)

    def warm_up(self, rollout: Rollout) -> None:
        """Compile the loss and its gradient for each size of minibatch, changing nothing."""
        order = torch.arange(rollout.memory.shape[:2].numel(), device=rollout.memory.device)
        for chunks in {len(chunks): chunks for chunks in self._split(order)}.values():
            batch = gather(rollout, rollout.reward, rollout.reward, chunks)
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

        health, count = [], rollout.memory.shape[:2].numel()
        for _ in range(config.epochs):
            order = torch.randperm(count, generator=generator, device=generator.device)
            for chunks in self._split(order):
                health.append(self._descend(gather(rollout, advantage, target, chunks), peers))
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
                    batch.view.active.sum(),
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
