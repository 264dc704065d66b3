"""Adding up what happens in each world's current episode."""

import torch
from torch import Tensor

from hideseek.envs.contract import BatchEnv, Step


class Tally:
    def __init__(self, env: BatchEnv) -> None:
        spec = env.spec
        self.names = [*(f"return_{team}" for team in spec.teams), *spec.stats]
        self.earned = torch.zeros(env.worlds, spec.agents, device=env.device)
        self.played = torch.zeros(env.worlds, spec.agents, dtype=torch.bool, device=env.device)
        self._teams = torch.zeros(spec.agents, len(spec.teams), device=env.device)
        for team, slots in enumerate(spec.team_slots.values()):
            self._teams[slots, team] = 1

    def add(self, reward: Tensor, was_present: Tensor) -> None:
        """Count one step's [world, agent] rewards."""
        self.earned += reward.where(was_present, 0)
        self.played |= was_present

    def close(self, step: Step) -> Tensor:
        """Return [world, name] results, which are zero where no episode ended, and start anew."""
        players = (self.played.float() @ self._teams).clamp(min=1)
        ended = step.ended[:, None]
        results = torch.cat([self.earned @ self._teams / players, step.stats], 1).where(ended, 0)
        self.earned.masked_fill_(ended, 0)
        self.played.masked_fill_(ended, False)
        return results
