"""Rewards for novelty: the two baselines of Baker et al., for any environment."""

from dataclasses import replace
from operator import itemgetter

import torch
from torch import Tensor, nn

from hideseek.agents.checkpoint import prefixed, section
from hideseek.agents.config import NetworkConfig
from hideseek.agents.critic import Critic
from hideseek.agents.layers import Dense
from hideseek.agents.normalizer import measure
from hideseek.envs.contract import Tensors, View
from hideseek.envs.spec import Entities, Spec, mask_name
from hideseek.errors import InputError, unknown
from hideseek.training.compute import Compute
from hideseek.training.config import TrainConfig
from hideseek.training.optimizers import Optimizers
from hideseek.training.peers import ALONE, Peers
from hideseek.training.rollout import Rollout

BINS, DIGITS = 30, 16
TABLE_SIZE = 2**20
COUNT_REWARD = 0.1
RND_OUTPUTS = 64
BLOCK_ROWS = 2560
"""World-steps handled at once, which bounds memory."""


class _Binned(nn.Module):
    """One field's part of a count's key."""

    low: Tensor
    high: Tensor
    digits: Tensor
    multipliers: Tensor

    def __init__(self, spec: Spec, feature: str) -> None:
        super().__init__()
        fields = spec.observations | {f"state.{name}": field for name, field in spec.state.items()}
        name, _, columns = feature.partition(":")
        if name not in fields:
            raise unknown("field to count", name, fields)
        field = fields[name]
        self.in_state, self.name = name not in spec.observations, name.removeprefix("state.")
        self.is_set = isinstance(field, Entities)
        self.axes = 1 if self.is_set else len(field.shape)
        size = torch.Size(field.shape[-self.axes :]).numel()
        if not all(
            column.isdigit() and int(column) < size for column in columns.split(",") if columns
        ):
            raise InputError(f"The columns in {feature!r} must be numbers below {size}.")
        # Of a large field, such as an image, an even sample is enough.
        every = range(0, size, -(-size // 256))
        self.columns = [int(column) for column in columns.split(",")] if columns else list(every)
        self.register_buffer("low", torch.zeros(len(self.columns)))
        self.register_buffer("high", torch.zeros(len(self.columns)))
        self.register_buffer("digits", torch.randint(10, (BINS, DIGITS), dtype=torch.uint8))
        self.register_buffer(
            "multipliers", torch.randint(TABLE_SIZE, (len(self.columns) * DIGITS,))
        )

    def _values(self, view: View) -> tuple[Tensor, Tensor]:
        """Return [row, agent or 1, entity or 1, column] values, and which of them count."""
        tensors = view.state if self.in_state else view.observations
        values = tensors[self.name].flatten(-self.axes)[..., self.columns].float()
        if self.is_set:
            counts = tensors[mask_name(self.name)]
        else:
            values, counts = (
                values[..., None, :],
                torch.ones_like(values[..., :1], dtype=torch.bool),
            )
        if self.in_state:
            return values[:, None], counts[:, None]
        return values, counts & view.present[..., None]

    def fix_range(self, view: View, peers: Peers) -> None:
        """Spread the bins over what `view` holds. They never move again: counts would be lost."""
        values, counts = self._values(view)
        if counts.any():
            self.low[:], self.high[:] = values[counts].aminmax(dim=0)
        peers.follow_first([self.low, self.high])

    def forward(self, view: View) -> Tensor:
        """Return a [row, agent or 1] hash."""
        values, counts = self._values(view)
        place = ((values - self.low) / (self.high - self.low + 1e-6)).nan_to_num(0)
        digits = self.digits[(place * BINS).clamp(0, BINS - 1).long()].flatten(-2)
        # The largest digit over a set's entities, so that their order does not matter.
        return ((digits * counts[..., None]).amax(-2) * self.multipliers).sum(-1)


class Counts(nn.Module):
    visits: Tensor

    def __init__(self, spec: Spec, features: tuple[str, ...]) -> None:
        super().__init__()
        self.parts = nn.ModuleList(_Binned(spec, each) for each in features or spec.observations)
        self.register_buffer("visits", torch.zeros(TABLE_SIZE, dtype=torch.int64))

    def forward(self, view: View, peers: Peers = ALONE) -> Tensor:
        """Count [row, agent] views, and return their rewards."""
        if not self.visits.any():
            for part in self.parts:
                part.fix_range(view, peers)  # type: ignore[operator]
        keys = torch.stack([part(view).expand_as(view.present) for part in self.parts])
        keys = keys.sum(0) % TABLE_SIZE
        # A row for each worker, so that adding them up hands everyone's keys to everyone.
        everyone = keys.new_zeros(peers.size, *keys.shape)
        everyone[peers.rank] = (keys + 1) * view.present
        visited = peers.add_up(everyone)[everyone > 0] - 1
        self.visits.index_add_(0, visited, torch.ones_like(visited))
        return COUNT_REWARD / self.visits[keys].clamp(min=1).sqrt()


class Distillation(nn.Module):
    """Random network distillation: the error of one critic that learns to copy a frozen one."""

    def __init__(self, spec: Spec, config: NetworkConfig) -> None:
        super().__init__()
        self.target, self.predictor = Critic(spec, config), Critic(spec, config)
        for network in (self.target, self.predictor):
            network.head = Dense(config.critic_hidden_size, RND_OUTPUTS, relu=False)
        self.target.requires_grad_(False)

    def forward(self, view: View, peers: Peers = ALONE) -> Tensor:
        """Return the [row, agent] errors, which carry the predictor's gradient."""
        for network in (self.target, self.predictor):
            network.update_normalizers(view.map(lambda rows: rows[:256]), peers.add_up)
        error = self.predictor.read_out(view)[0] - self.target.read_out(view)[0]
        return error.square().sum(-1, keepdim=True).expand_as(view.present)


class Novelty(nn.Module):
    """Replaces a rollout's rewards with a mix of the game's own and a bonus."""

    def __init__(self, config: TrainConfig, spec: Spec, compute: Compute) -> None:
        super().__init__()
        self._config = config.intrinsic
        self.measure: nn.Module
        if config.intrinsic.kind == "count":
            self.measure = Counts(spec, config.intrinsic.features)
        else:
            self.measure = Distillation(spec, config.network)
        self.to(compute.device)
        self._measure = compute.wrap(self.measure.forward, compiled=False)
        adam_only = replace(config.ppo, muon_rate=0)
        learns = config.intrinsic.kind == "rnd"
        self.optimizers = Optimizers(self, adam_only, torch.float32) if learns else None

    def pay(self, rollout: Rollout, generator: torch.Generator, peers: Peers = ALONE) -> float:
        """Change `rollout.reward` in place, and return the mean bonus."""
        rows, present = rollout.view.map(lambda t: t.flatten(0, 1)), rollout.view.present
        novelty = torch.empty_like(rollout.reward)
        # In random order, so that early steps do not look newer merely for being counted first.
        order = torch.randperm(len(rows.present), generator=generator, device=present.device)
        for block in order.split(BLOCK_ROWS):
            measured = self._measure(rows.map(itemgetter(block)), peers)
            novelty.flatten(0, 1)[block] = measured.detach()
            if self.optimizers:
                measured.mean().backward()
                peers.average((peers.gradients(self), 1))
                self.optimizers.step()
        # An action earns the novelty of where it led, or where that is not stored, of its start.
        bonus = novelty.clone()
        bonus[:-1] = torch.where(rollout.starts[1:], novelty[:-1], novelty[1:])
        rollout.reward.mul_(self._config.game_weight).add_(bonus, alpha=self._config.weight)
        return float(measure(bonus[present][:, None], peers.add_up)[1])

    def get_state(self) -> Tensors:
        moments = self.optimizers.get_state() if self.optimizers else {}
        return prefixed("measure", self.measure.state_dict()) | prefixed("optimizers", moments)

    def set_state(self, state: Tensors) -> None:
        self.measure.load_state_dict(section(state, "measure"))
        if self.optimizers:
            self.zero_grad()
            self.optimizers.set_state(section(state, "optimizers"))
