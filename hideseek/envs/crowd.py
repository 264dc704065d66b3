"""A crowd on a graph: a mean field game, played by a finite number of agents."""

from collections.abc import Mapping

import torch
from torch import Tensor

from hideseek.envs.contract import BatchEnv, Step, Tensors, View, check_seed
from hideseek.envs.hardware import require_memory
from hideseek.envs.spec import Actions, Spec, Vector
from hideseek.errors import InputError
from hideseek.games.mean_field.description import Description, Payoff, read_description
from hideseek.games.mean_field.synthetic import beach_bar

MAX_AGENTS = 100_000
_WORD = 2**32 - 1


def _scramble(keys: Tensor) -> Tensor:
    """Hash to 32 bits. Unlike a generator's draws, a world's then do not depend on the batch."""
    keys = (keys ^ keys >> 32) & _WORD
    for _ in range(3):
        keys = (keys ^ keys >> 16) * 0x45D9F3B & _WORD
    return keys ^ keys >> 16


class Crowd(BatchEnv):
    """Each agent chooses a state next to its own, and is paid on arriving with the others."""

    _SAVED = ("stream", "time", "places", "totals")

    def __init__(
        self, description: Description, agents: int, worlds: int, device: torch.device
    ) -> None:
        game = description.game
        if not 1 <= agents <= MAX_AGENTS:
            raise InputError(f"agents must be from 1 to {MAX_AGENTS:,}, got {agents}.")
        if game.temperature:
            raise InputError(
                "A temperature pays for an agent's chances, which an environment cannot see; "
                "set it to 0."
            )
        require_memory(40 * worlds * agents * game.states, device, "This crowd")
        self.game, self.worlds, self.device = game, worlds, device
        self.spec = Spec(
            teams={"walkers": agents},
            observations={"place": Vector(game.states), "crowd": Vector(game.states + 1)},
            actions=Actions(choices=(game.states,), masked=True),
            stats=("company", "moved_share"),
            episode_steps=game.steps,
        )
        self._edges = torch.tensor(game.edges, device=device)
        self._costs, self._start, *payoff = (
            torch.tensor(array, dtype=torch.float32, device=device)
            for array in (description.move_costs, game.start.cumsum(), *description.payoff)
        )
        self._payoff = Payoff(*payoff)
        self._everyone = torch.ones(worlds, agents, dtype=torch.bool, device=device)

    def reset(self, seed: int) -> View:
        self.stream = _scramble(check_seed(seed) + torch.arange(self.worlds, device=self.device))
        self.time = torch.zeros_like(self.stream)
        self.totals = torch.zeros(self.worlds, len(self.spec.stats), device=self.device)
        self.places = self._draw_places()
        return self._view()

    def advance(self, actions: Tensor) -> Step:
        before, wanted = self.places, actions[..., 0].long()
        # An agent that ignores the mask stays, or takes its first edge where it may not stay.
        fallback = torch.where(
            self._edges[before, before], before, self._edges.int().argmax(1)[before]
        )
        self.places = torch.where(self._edges[before, wanted], wanted, fallback)
        shares = self._occupied().mean(1)
        paid = self._payoff.on_arrival(self.time, shares, torch.log)
        reward = paid.gather(1, self.places) - self._costs[before, self.places]
        measured = [shares.square().sum(1), (self.places != before).float().mean(1)]
        stats = self.totals + torch.stack(measured, 1) / self.game.steps
        self.time, self.stream = self.time + 1, _scramble(self.stream + 1)
        ended, final = self.time == self.game.steps, self._view()
        self.places = torch.where(ended[:, None], self._draw_places(), self.places)
        self.time, self.totals = self.time * ~ended, stats * ~ended[:, None]
        return Step(
            view=self._view(),
            reward=reward,
            terminated=ended[:, None] & self._everyone,
            truncated=~self._everyone,
            ended=ended,
            final=final,
            stats=stats,
        )

    def get_state(self) -> Tensors:
        return {name: getattr(self, name).clone() for name in self._SAVED}

    def set_state(self, state: Mapping[str, Tensor]) -> View:
        for name in self._SAVED:
            setattr(self, name, state[name].to(self.device, copy=True))
        return self._view()

    def _draw_places(self) -> Tensor:
        slots = _scramble(torch.arange(self.spec.agents, device=self.device) + 1)
        # 24 bits, which float32 holds exactly, so that a draw never reaches 1.
        draws = (_scramble(self.stream[:, None] ^ slots) >> 8) / 2**24
        return torch.searchsorted(self._start, draws, right=True)

    def _occupied(self) -> Tensor:
        """Return [world, agent, state] one-hot places."""
        return torch.nn.functional.one_hot(self.places, self.game.states).float()

    def _view(self) -> View:
        place = self._occupied()
        crowd = torch.cat([place.mean(1), self.time[:, None] / self.game.steps], 1)
        observations = {"place": place, "crowd": crowd[:, None].repeat(1, self.spec.agents, 1)}
        return View(observations, {}, self._everyone, self._everyone, self._edges[self.places])


def crowd(
    worlds: int,
    device: torch.device,
    agents: int = 32,
    states: int = 10,
    steps: int = 10,
    game: str = "",
) -> Crowd:
    """Many walkers on a ring want to be near one bar, and away from each other.

    Args:
        game: a JSON or TOML description to play instead, with its own states and steps.
    """
    return Crowd(
        read_description(game) if game else beach_bar(states, steps), agents, worlds, device
    )
