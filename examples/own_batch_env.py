"""Your own batch environment, in torch alone, so it runs on any device.

hideseek check examples/own_batch_env.py:Rendezvous
hideseek train examples/own_batch_env.py:Rendezvous --out runs/meet --minutes 1
hideseek eval runs/meet --episodes 100
"""

import torch

from hideseek.envs.contract import BatchEnv, Step, View
from hideseek.envs.spec import Actions, Spec, Vector

PRIME = 2**31 - 1


class Rendezvous(BatchEnv):
    """Two walkers on a line are paid for meeting, and fined for each step until they do."""

    def __init__(self, worlds, device, steps: int = 20):
        self.worlds, self.device, self.steps = worlds, device, steps
        self.spec = Spec(
            teams={"walkers": 2},
            observations={"senses": Vector(3)},
            actions=Actions(choices=(3,)),
            stats=("met",),
            episode_steps=steps,
        )

    def reset(self, seed):
        # A random stream for each world, so that its episodes do not depend on the batch.
        self.stream = (seed + torch.arange(self.worlds, device=self.device)) % (PRIME - 1) + 1
        self.time = torch.zeros_like(self.stream)
        self.places = self._draw_places()
        return self._view()

    def _draw_places(self):
        draws = []
        for _ in range(4):  # The first two only spread out neighbouring seeds.
            self.stream = self.stream * 48271 % PRIME
            draws.append(self.stream % 21)
        return torch.stack(draws[2:], 1)

    def _view(self):
        clock = self.time[:, None].expand(-1, 2)
        senses = torch.stack([self.places, self.places.flip(1) - self.places, clock], -1).float()
        everyone = torch.ones(self.worlds, 2, dtype=torch.bool, device=self.device)
        return View({"senses": senses}, state={}, present=everyone, active=everyone)

    def advance(self, actions):
        self.places, self.time = self.places + actions[..., 0].long() - 1, self.time + 1
        met = self.places[:, 0] == self.places[:, 1]
        ended, final = met | (self.time == self.steps), self._view()
        self.places = torch.where(ended[:, None], self._draw_places(), self.places)
        self.time = self.time * ~ended
        return Step(
            view=self._view(),
            reward=torch.where(met, 1.0, -0.05)[:, None].expand(-1, 2),
            terminated=ended[:, None].expand(-1, 2),
            truncated=~final.present,
            ended=ended,
            final=final,
            stats=met[:, None].float(),
        )

    def get_state(self):
        return {name: getattr(self, name).clone() for name in ("stream", "time", "places")}

    def set_state(self, state):
        for name, tensor in state.items():
            setattr(self, name, tensor.to(self.device, copy=True))
        return self._view()
