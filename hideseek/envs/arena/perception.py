"""The tensors that perception writes, and the named fields that users read from them."""

import torch
from torch import Tensor

from hideseek.envs.arena import features
from hideseek.envs.arena.scenario import Scenario
from hideseek.envs.contract import Tensors, View
from hideseek.envs.physics.rays import LIDAR_LANES
from hideseek.envs.spec import Entities, Fields, Vector, mask_name
from hideseek.replay import LIDAR_RAYS

Names = dict[str, tuple[str, ...]]


def _entity_fields(scenario: Scenario, agents: int, names: Names) -> dict[str, Entities]:
    counts = {kind: agents if kind == "agents" else getattr(scenario, kind) for kind in names}
    return {kind: Entities(count, len(names[kind])) for kind, count in counts.items() if count}


def _split(fields: dict[str, Entities], rows: Tensor, mask: Tensor) -> Tensors:
    """Cut [..., row, feature] and its mask into a view for each field."""
    tensors, start = {}, 0
    for name, field in fields.items():
        tensors[name] = rows[..., start : start + field.count, : field.size]
        tensors[mask_name(name)] = mask[..., start : start + field.count]
        start += field.count
    return tensors


class Perception:
    """One set of buffers for the `perceive` kernel."""

    def __init__(self, scenario: Scenario, worlds: int, device: torch.device) -> None:
        agents = sum(scenario.teams.values())
        observed = _entity_fields(scenario, agents - 1, features.OBSERVED)
        described = _entity_fields(scenario, agents, features.TOKENS)
        self.observations: Fields = {
            "self": Vector(len(features.SELF)),
            "lidar": Vector(LIDAR_RAYS, circular=True),
            **observed,
        }
        self.state: Fields = {"clock": Vector(len(features.CLOCK)), **described}

        def zeros(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(worlds, *shape, dtype=dtype, device=device)

        rows = sum(field.count for field in observed.values())
        own, lidar = zeros(agents, len(features.SELF)), zeros(agents, LIDAR_LANES)
        entities = zeros(agents, rows, features.OBSERVED_WIDTH)
        visible = zeros(agents, rows, dtype=torch.bool)
        rows = sum(field.count for field in described.values())
        clock, tokens = zeros(len(features.CLOCK)), zeros(rows, features.TOKEN_WIDTH)
        exists, active = zeros(rows, dtype=torch.bool), zeros(agents, dtype=torch.bool)

        self.buffers = (own, lidar, entities, visible, clock, tokens, exists, active)
        self.view = View(
            {"self": own, "lidar": lidar[..., :LIDAR_RAYS], **_split(observed, entities, visible)},
            {"clock": clock, **_split(described, tokens, exists)},
            present=exists[:, :agents],
            active=active,
        )
