"""A hand-written hide-and-seek player, as a fixed yardstick. It uses only what it observes.

Seekers sweep open space and chase what they see. Hiders head for tight corners and run from
seekers. Neither uses objects.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from hideseek.envs.contract import BatchEnv, View
from hideseek.errors import InputError

TOP_LEVEL = 5
TURN_PER_LEVEL = math.radians(7.7)


class ScriptedPlayer:
    def actor(
        self, env: BatchEnv, team: str, generator: torch.Generator
    ) -> Callable[[View, Tensor], Tensor]:
        if list(env.spec.teams) != ["hiders", "seekers"] or "lidar" not in env.spec.observations:
            raise InputError("The scripted player knows only hide-and-seek; try random.")
        from hideseek.envs.arena.features import OBSERVED, SELF

        own_at, other_at = SELF.index, OBSERVED["agents"].index
        rays = env.spec.observations["lidar"].shape[0]
        angles = torch.arange(rays, device=env.device) * (math.tau / rays)
        # Directions in the plane are complex numbers here, so that turning is a product.
        directions = torch.polar(torch.ones_like(angles), angles)

        def vector(features: Tensor, x: int) -> Tensor:
            return torch.complex(features[..., x], features[..., x + 1])

        def act(view: View, starts: Tensor) -> Tensor:
            own, others = view.observations["self"], view.observations["agents"]
            lidar = view.observations["lidar"]
            rivals = view.observations["agents_mask"] & (others[..., other_at("teammate")] == 0)
            pull = others[..., other_at("closeness")] * rivals
            toward_rival = (vector(others, other_at("offset_x")).sgn() * pull).sum(-1).sgn()
            sees_rival = rivals.any(-1)

            # Free width, not one ray's length, so that it aims through the middle of a door.
            room = torch.minimum(lidar, (lidar.roll(1, -1) + lidar.roll(-1, -1)) / 2).clamp(max=4)
            keep_going = vector(own, own_at("vx")).sgn()
            wanted = torch.where(sees_rival, -2 * toward_rival, keep_going)
            appeal = room * (1.5 + (directions * wanted[..., None].conj()).real)
            appeal *= 1 + torch.rand(appeal.shape, generator=generator, device=env.device) / 2
            roam = directions[appeal.argmax(-1)]
            facing = vector(own, own_at("cos"))
            if team == "seekers":
                chase = toward_rival * (pull.amax(-1) < 0.5)  # Stop at arm's length.
                force = torch.where(sees_rival, chase, 0.6 * roam)
                gaze = torch.where(sees_rival, toward_rival, facing * 1j)
            else:
                toward_open = (directions * lidar).sum(-1).sgn()
                force = torch.where(sees_rival, roam, -0.6 * toward_open)
                gaze = toward_open
            turn = (gaze * facing.conj()).angle() / TURN_PER_LEVEL
            levels = torch.stack([force.real * TOP_LEVEL, force.imag * TOP_LEVEL, turn], -1)
            levels = levels.round().clamp(-TOP_LEVEL, TOP_LEVEL).int() + TOP_LEVEL
            return torch.cat([levels, torch.zeros_like(levels[..., :2])], -1)

        return act
