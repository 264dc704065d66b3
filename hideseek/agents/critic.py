"""The critic: one trunk over a whole world, and a value read from each agent's token."""

import torch
from torch import Tensor, nn

from hideseek.agents.config import NetworkConfig
from hideseek.agents.encoder import Encoder, observation_encoder
from hideseek.agents.layers import Dense
from hideseek.agents.normalizer import AddUp, Moments, Normalizer, alone
from hideseek.envs.contract import Tensors, View
from hideseek.envs.spec import Entities, Spec, mask_name


class Critic(nn.Module):
    """It has no memory: it sees the state, so it needs none, and a lookup changes nothing."""

    def __init__(self, spec: Spec, config: NetworkConfig) -> None:
        super().__init__()
        size, hidden = config.critic_entity_size, config.critic_hidden_size
        self.normalizer = Normalizer(spec.state)
        self.returns = Moments(1)
        fields = dict(spec.state)
        self.observer: nn.Module | None = None
        if "agents" in fields:
            token_size = fields.pop("agents").shape[-1]
        else:
            token_size = config.hidden_size
            self.observation_normalizer = Normalizer(spec.observations)
            self.observer = observation_encoder(spec.observations, config, size, token_size)
        # Each team is a set of its own, so that the trunk never has to tell them apart.
        self.teams = {f"team {team}": slots for team, slots in spec.team_slots.items()}
        for name, slots in self.teams.items():
            fields[name] = Entities(slots.stop - slots.start, token_size)
        self.encoder = Encoder(fields, config, size, hidden)
        self.trunk = Dense(hidden, hidden)
        self.head = Dense(hidden, size + len(self.teams), relu=False)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias.zero_()

    def read_out(self, view: View) -> tuple[Tensor, Tensors]:
        """Return the head's output for each world, and each set's embeddings."""
        inputs = self.normalizer(view.state)
        if self.observer is None:
            agents = inputs["agents"]
        else:
            agents, _ = self.observer(self.observation_normalizer(view.observations, view.present))
        for name, slots in self.teams.items():
            inputs[name], inputs[mask_name(name)] = agents[..., slots, :], view.present[..., slots]
        world, tokens = self.encoder(inputs)
        return self.head(self.trunk(world)).float(), tokens

    def forward(self, view: View) -> Tensor:
        """Return [..., agent] values, in units of `returns`."""
        readout, tokens = self.read_out(view)
        # The trunk gives each team a value, and each agent's token reads its own difference.
        weights = readout[..., len(self.teams) :]
        values = [
            readout[..., team] + (tokens[name] * weights).mean(-1)
            for team, name in enumerate(self.teams)
        ]
        return torch.cat(values).movedim(0, -1)

    def value(self, view: View) -> Tensor:
        """Return [..., agent] values, in units of reward."""
        return self(view) * self.returns.deviation + self.returns.mean

    def update_normalizers(self, view: View, add_up: AddUp = alone) -> None:
        self.normalizer.update(view.state, None, add_up)
        if self.observer is not None:
            self.observation_normalizer.update(view.observations, view.present, add_up)
