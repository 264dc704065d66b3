"""Your own network. It reads observations; hideseek adds the memory, the heads and the critic.

hideseek train quadrant --network.encoder examples/own_network.py:MaxPooling --out runs/own --minutes 2
hideseek eval runs/own --episodes 100
"""  # noqa: E501

import torch
from torch import nn

from hideseek.envs.spec import Entities, mask_name


class MaxPooling(nn.Module):
    """Embeds every field, and keeps the largest value of each feature over what the agent sees."""

    def __init__(self, fields, output_size):
        super().__init__()
        self.fields = fields
        self.embeddings = nn.ModuleList(nn.Linear(field.size, 32) for field in fields.values())
        self.output = nn.Sequential(nn.Linear(32 * len(fields), output_size), nn.ReLU())

    def forward(self, observations):
        """Turn normalised [batch, ...] tensors into [batch, output_size]."""
        parts = []
        for (name, field), embed in zip(self.fields.items(), self.embeddings, strict=True):
            part = embed(observations[name]).relu()
            if isinstance(field, Entities):
                part = (part * observations[mask_name(name)][..., None]).amax(1)
            parts.append(part)
        return self.output(torch.cat(parts, -1))
