"""The networks of one run, and which agents each policy plays."""

import torch
from torch import nn

from hideseek.agents.checkpoint import Checkpoint
from hideseek.agents.config import NetworkConfig
from hideseek.agents.critic import Critic
from hideseek.agents.policy import Policy
from hideseek.envs.contract import Tensors
from hideseek.envs.spec import Spec


class Model(nn.Module):
    def __init__(self, spec: Spec, config: NetworkConfig, per_team: bool) -> None:
        super().__init__()
        self.slots = list(spec.team_slots.values()) if per_team else [slice(0, spec.agents)]
        self.policies = nn.ModuleList(Policy(spec, config) for _ in self.slots)
        self.critic = Critic(spec, config)

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "Model":
        header = checkpoint.header
        with torch.random.fork_rng(devices=[]):
            model = cls(header.spec, header.network, header.per_team)
        model.load(checkpoint.tensors)
        return model

    def load(self, tensors: Tensors) -> None:
        """Take this model's weights and normalisers from among a checkpoint's tensors."""
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})

    def lineup(self) -> list[tuple[Policy, slice]]:
        """Return each policy with the agent slots that it plays."""
        return list(zip(self.policies, self.slots, strict=True))  # type: ignore[arg-type]
