"""The pool's members taking over some teams in some of a rollout's worlds.

The last worlds are split into tables, at each of which the learner plays one team. Each draws one
member for a rollout, so its opponents act as one batch of a fixed shape. A world changes opponent
only between episodes, so for a while a table may hold the outgoing member too.
"""

import itertools
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np
import torch
from torch import Tensor

from hideseek.agents.checkpoint import prefixed, section
from hideseek.agents.players import Player, TrainedPlayer
from hideseek.agents.policy import Policy
from hideseek.envs.contract import BatchEnv, Tensors, View
from hideseek.training.compute import Compute
from hideseek.training.config import PoolConfig
from hideseek.training.league.pool import Pool


def _act(
    policy: Policy,
    view: View,
    memory: Tensor,
    starts: Tensor,
    noise: Tensor,
    at: tuple[slice, slice],
) -> tuple[Tensor, Tensor]:
    """Args: at: the worlds and slots to act for. Cutting them out here lets that be compiled."""
    own = view._replace(state={}).map(itemgetter(at))
    distribution, memory = policy(own, memory, starts[at].contiguous())
    return distribution.sample(noise[at]), memory


@dataclass
class _Guest:
    """A member while it sits at a table."""

    player: Player
    weights: Tensors
    memory: Tensors = field(default_factory=dict)
    """[world, agent, size] for each team that it plays."""


@dataclass
class _Table:
    worlds: slice
    learners_team: int
    rivals: dict[str, slice]
    opponent: Tensor
    """[world] the number of the member in each world's episode."""
    incoming: int = 0
    guests: dict[int, _Guest] = field(default_factory=dict)


class Opponents:
    def __init__(self, env: BatchEnv, pool: Pool, compute: Compute, config: PoolConfig) -> None:
        worlds = config.worlds_of(env.worlds, len(env.spec.teams))
        self._env, self._pool, self.first_world = env, pool, env.worlds - worlds
        # Outside checkpoints may have any shape, and compiling for one would stall an update.
        self._act = {True: compute.wrap(_act), False: compute.wrap(_act, compiled=False)}
        slots = env.spec.team_slots
        blocks = np.array_split(
            np.arange(self.first_world, env.worlds), len(slots) * config.opponents
        )
        self._tables = [
            _Table(
                slice(int(block[0]), int(block[-1]) + 1),
                index,
                {rival: slots[rival] for rival in slots if rival != team},
                torch.zeros(len(block), dtype=torch.int64, device=env.device),
            )
            for (index, team), block in zip(itertools.cycle(enumerate(slots)), blocks)
        ]
        self.learns = torch.ones(env.worlds, env.spec.agents, dtype=torch.bool, device=env.device)
        """[world, agent] the learner, not a member, chooses this agent's actions."""
        for table in self._tables:
            for rival in table.rivals.values():
                self.learns[table.worlds, rival] = False
        self._fresh = torch.ones_like(self.learns[:, 0])
        self._results: dict[tuple[int, int], Tensor] = {}

    def restart(self) -> None:
        self._fresh.fill_(True)

    def warm_up(self, player: TrainedPlayer, view: View, starts: Tensor, noise: Tensor) -> None:
        """Compile for a past self, changing nothing."""
        for table in self._tables:
            guest = _Guest(player, {})
            for team in table.rivals:
                self._actions(guest, True, table, team, view, starts, noise)

    def draw(self, generator: torch.Generator) -> None:
        """Choose whom each table's next episodes meet. Call it before each rollout."""
        pool, self._generator, self._results = self._pool, generator, {}
        for table in self._tables:
            playing = set(table.opponent[~self._fresh[table.worlds]].tolist())
            if playing <= {table.incoming}:
                chances = torch.tensor(pool.chances(table.learners_team), device=generator.device)
                number = list(pool.members)[int(chances.multinomial(1, generator=generator))]
                table.guests.setdefault(number, _Guest(pool.players[number], pool.weights[number]))
                table.incoming = number
            table.guests = {
                number: table.guests[number] for number in sorted({*playing, table.incoming})
            }

    def act(self, view: View, starts: Tensor, noise: Tensor, actions: Tensor) -> None:
        """Overwrite the members' agents in [world, agent, width] `actions`."""
        for table in self._tables:
            table.opponent.masked_fill_(self._fresh[table.worlds], table.incoming)
            for number, guest in table.guests.items():
                for team, slots in table.rivals.items():
                    chosen = self._actions(guest, number >= 0, table, team, view, starts, noise)
                    if len(table.guests) > 1:
                        seated = (table.opponent == number)[:, None, None]
                        chosen = torch.where(seated, chosen, actions[table.worlds, slots])
                    actions[table.worlds, slots] = chosen
        self._fresh.fill_(False)

    def _actions(
        self,
        guest: _Guest,
        is_self: bool,
        table: _Table,
        team: str,
        view: View,
        starts: Tensor,
        noise: Tensor,
    ) -> Tensor:
        at, player = (table.worlds, table.rivals[team]), guest.player
        if not isinstance(player, TrainedPlayer):
            act = player.actor(self._env, team, self._generator)
            return act(view._replace(state={}).map(itemgetter(at)), starts[at]).float()
        policy = player.policies[team]
        if team not in guest.memory or policy.head.bias.device != starts.device:
            fresh = policy.to(starts.device).new_memory(*starts[at].shape)
            guest.memory.setdefault(team, fresh)
        step = self._act[is_self](policy, view, guest.memory[team], starts, noise, at)
        guest.memory[team] = step[1]
        return step[0]

    def credit(self, returns: Tensor, ended: Tensor) -> None:
        """Count the episodes that just ended. Args: returns: [world, team]. ended: [world]."""
        self._fresh.copy_(ended)
        for table in self._tables:
            block, team = returns[table.worlds], table.learners_team
            others = (block.sum(1) - block[:, team]) / len(table.rivals)
            score = ((block[:, team] - others).sign() + 1) / 2
            for number in table.guests:
                counts = ended[table.worlds] & (table.opponent == number)
                new = torch.stack([score.where(counts, 0).sum(), counts.sum()])
                self._results[number, team] = self._results.get((number, team), 0) + new

    def results(self) -> Tensor:
        """Return [member + 1, team, 2] new wins and games. The last row is of dropped members."""
        numbers = list(self._pool.members)
        results = torch.zeros(
            len(numbers) + 1, len(self._env.spec.teams), 2, device=self._env.device
        )
        for (number, team), counts in self._results.items():
            results[numbers.index(number) if number in numbers else -1, team] += counts
        return results

    def get_state(self) -> Tensors:
        state = {"fresh": self._fresh}
        for index, table in enumerate(self._tables):
            state[f"{index}.opponent"] = table.opponent
            state[f"{index}.seated"] = torch.tensor([table.incoming, *table.guests])
            for number, guest in table.guests.items():
                state |= prefixed(f"{index}.{number}.memory", guest.memory)
                if number not in self._pool.members:  # Dropped from the pool in mid-episode.
                    state |= prefixed(f"{index}.{number}.weights", guest.weights)
        return {name: tensor.clone() for name, tensor in state.items()}

    def set_state(self, state: Tensors) -> None:
        pool, device = self._pool, self._env.device
        self._fresh.copy_(state["fresh"])
        for index, table in enumerate(self._tables):
            table.opponent.copy_(state[f"{index}.opponent"])
            table.incoming, *numbers = state[f"{index}.seated"].tolist()
            table.guests = {}
            for number in numbers:
                weights = pool.weights.get(number, section(state, f"{index}.{number}.weights"))
                memory = section(state, f"{index}.{number}.memory")
                table.guests[number] = _Guest(
                    pool.players.get(number) or pool.player_from(weights),
                    weights,
                    {team: each.to(device, copy=True) for team, each in memory.items()},
                )
