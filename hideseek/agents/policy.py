"""The policy: one agent's observations and memory in, a distribution over its action out."""

import torch
from torch import Tensor, nn

from hideseek.agents.actions import ActionHead, Distribution
from hideseek.agents.config import NetworkConfig
from hideseek.agents.encoder import observation_encoder
from hideseek.agents.layers import Dense
from hideseek.agents.memory import Lstm, MinimalGru
from hideseek.agents.normalizer import Normalizer
from hideseek.envs.contract import View
from hideseek.envs.spec import Spec


class Policy(nn.Module):
    def __init__(self, spec: Spec, config: NetworkConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.normalizer = Normalizer(spec.observations)
        self.encoder = observation_encoder(spec.observations, config, config.entity_size, size)
        self.memory: Lstm | MinimalGru
        if config.memory == "lstm":
            self.memory, self.mix = Lstm(size, config.memory_size), nn.Sequential()
            size = self.memory.output_size
        else:
            # Its output is linear in its state, so a layer must follow to combine the two.
            self.memory = MinimalGru(size, config.memory_size)
            self.mix = nn.Sequential(Dense(self.memory.output_size, size))
        self.head = ActionHead(size, spec.actions, config.level_degree)

    def new_memory(self, worlds: int, agents: int) -> Tensor:
        return torch.zeros(worlds, agents, self.memory.state_size, device=self.head.bias.device)

    def forward(self, view: View, memory: Tensor, starts: Tensor) -> tuple[Distribution, Tensor]:
        """Return the distribution at each step, and the memory after the last.

        Args:
            view: shaped [time, world, agent, ...], or [world, agent, ...] for a single step.
            memory: [world, agent, size] before the first step.
            starts: shaped like `view.present`; true where an observation starts an episode.
        """
        features, _ = self.encoder(self.normalizer(view.observations, view.present))
        starts_by_step = starts.view(-1, *memory.shape[:-1])
        features = features.view(*starts_by_step.shape, -1)
        recalled, memory = self.memory(features, memory, starts_by_step)
        return self.head(self.mix(recalled).view(*starts.shape, -1), view.action_mask), memory
