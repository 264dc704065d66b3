"""The pool's members taking over some teams in some of a rollout's worlds.

The last worlds are split into tables. Each draws one member and one side for a rollout, so that its
opponents act as one batch of a fixed shape. A world changes opponent only between episodes, so for
a while a table may hold the outgoing member too.
"""

import itertools
from dataclasses import dataclass, field
from operator import itemgetter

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
    policy: Policy, view: View, memory: Tensor, starts: Tensor, noise: Tensor
) -> tuple[Tensor, Tensor]:
    distribution, memory = policy(view, memory, starts.contiguous())
    return distribution.sample(noise), memory


@dataclass
class _Guest:
    """A member while it sits at a table."""

    number: int
    learners_team: int
    player: Player
    weights: Tensors
    memory: Tensors = field(default_factory=dict)
    """[world, agent, size] for each team that it plays."""


@dataclass
class _Table:
    """Its guests go by a ticket: the member's number times the count of teams, plus the side."""

    worlds: slice
    tickets: Tensor
    """[world] the guest in each world's episode."""
    incoming: int
    guests: dict[int, _Guest] = field(default_factory=dict)


class Opponents:
    def __init__(self, env: BatchEnv, pool: Pool, compute: Compute, config: PoolConfig) -> None:
        slots, self._teams = env.spec.team_slots, len(env.spec.teams)
        self._env, self._pool = env, pool
        self.first_world = env.worlds - config.worlds_of(env.worlds, self._teams)
        # Outside checkpoints may have any shape, and compiling for one would stall an update.
        self._act = {is_self: compute.wrap(_act, is_self, small=True) for is_self in (True, False)}
        self._rivals = [{rival: slots[rival] for rival in slots if rival != team} for team in slots]
        blocks = torch.arange(self.first_world, env.worlds).tensor_split(config.opponents)
        self._tables = [
            _Table(slice(int(block[0]), int(block[-1]) + 1), 0 * block.to(env.device), index)
            for index, block in enumerate(blocks)
        ]
        self._takes_turns = config.opponents % self._teams != 0
        """The tables cannot be shared evenly among the sides, so each goes through them all."""
        self._fresh = torch.ones(env.worlds, dtype=torch.bool, device=env.device)
        self._results: dict[tuple[int, int], Tensor] = {}

    def restart(self) -> None:
        self._fresh.fill_(True)

    def warm_up(self, player: TrainedPlayer, view: View, starts: Tensor, noise: Tensor) -> None:
        """Compile for a past self, changing nothing."""
        for table, team in itertools.product(self._tables, self._env.spec.teams):
            self._actions(_Guest(0, 0, player, {}), table, team, view, starts, noise)

    def draw(self, generator: torch.Generator) -> None:
        """Choose whom each table's next episodes meet. Call it before each rollout."""
        pool, self._generator, self._results = self._pool, generator, {}
        for table in self._tables:
            playing = set(table.tickets[~self._fresh[table.worlds]].tolist())
            if playing <= {table.incoming}:
                side = (table.incoming + self._takes_turns) % self._teams
                chances = torch.tensor(pool.chances(side), device=generator.device)
                number = list(pool.members)[int(chances.multinomial(1, generator=generator))]
                table.incoming = number * self._teams + side
                guest = _Guest(number, side, pool.players[number], pool.weights[number])
                table.guests.setdefault(table.incoming, guest)
            table.guests = {each: table.guests[each] for each in sorted({*playing, table.incoming})}

    def act(
        self, view: View, starts: Tensor, noise: Tensor, actions: Tensor, learns: Tensor
    ) -> None:
        """For the members' agents, overwrite `actions`, and clear [world, agent] `learns`."""
        for table in self._tables:
            table.tickets.masked_fill_(self._fresh[table.worlds], table.incoming)
            for ticket, guest in table.guests.items():
                for team, slots in self._rivals[guest.learners_team].items():
                    at = (table.worlds, slots)
                    chosen = self._actions(guest, table, team, view, starts, noise)
                    if len(table.guests) == 1:
                        actions[at], learns[at] = chosen, False
                    else:
                        seated = (table.tickets == ticket)[:, None]
                        actions[at] = torch.where(seated[..., None], chosen, actions[at])
                        learns[at] &= ~seated
        self._fresh.fill_(False)

    def _actions(
        self, guest: _Guest, table: _Table, team: str, view: View, starts: Tensor, noise: Tensor
    ) -> Tensor:
        at, player = (table.worlds, self._env.spec.team_slots[team]), guest.player
        own = view._replace(state={}).map(itemgetter(at))
        if not isinstance(player, TrainedPlayer):
            return player.actor(self._env, team, self._generator)(own, starts[at]).float()
        policy = player.policies[team]
        if team not in guest.memory or policy.head.bias.device != starts.device:
            fresh = policy.to(starts.device).new_memory(*starts[at].shape)
            guest.memory.setdefault(team, fresh)
        act = self._act[guest.number >= 0]
        actions, guest.memory[team] = act(policy, own, guest.memory[team], starts[at], noise[at])
        return actions

    def credit(self, returns: Tensor, ended: Tensor) -> None:
        """Count the episodes that just ended. Args: returns: [world, team]. ended: [world]."""
        self._fresh.copy_(ended)
        for table in self._tables:
            block = returns[table.worlds]
            for ticket, guest in table.guests.items():
                own = block[:, guest.learners_team]
                score = ((own - (block.sum(1) - own) / (self._teams - 1)).sign() + 1) / 2
                counts = ended[table.worlds] & (table.tickets == ticket)
                new = torch.stack([score.where(counts, 0).sum(), counts.sum()])
                key = (guest.number, guest.learners_team)
                self._results[key] = self._results.get(key, 0) + new

    def results(self) -> Tensor:
        """Return [member + 1, team, 2] new wins and games. The last row is of dropped members."""
        numbers = list(self._pool.members)
        results = torch.zeros(len(numbers) + 1, self._teams, 2, device=self._env.device)
        for (number, team), counts in self._results.items():
            results[numbers.index(number) if number in numbers else -1, team] += counts
        return results

    def get_state(self) -> Tensors:
        state = {"fresh": self._fresh}
        for index, table in enumerate(self._tables):
            state[f"{index}.tickets"] = table.tickets
            state[f"{index}.seated"] = torch.tensor([table.incoming, *table.guests])
            for ticket, guest in table.guests.items():
                state |= prefixed(f"{index}.{ticket}.memory", guest.memory)
                if guest.number not in self._pool.members:  # Dropped from the pool in mid-episode.
                    state |= prefixed(f"{index}.{ticket}.weights", guest.weights)
        return {name: tensor.clone() for name, tensor in state.items()}

    def set_state(self, state: Tensors) -> None:
        pool, device = self._pool, self._env.device
        self._fresh.copy_(state["fresh"])
        for index, table in enumerate(self._tables):
            table.tickets.copy_(state[f"{index}.tickets"])
            table.incoming, *tickets = state[f"{index}.seated"].tolist()
            table.guests = {}
            for ticket in tickets:
                number, side = divmod(ticket, self._teams)
                weights = pool.weights.get(number, section(state, f"{index}.{ticket}.weights"))
                memory = section(state, f"{index}.{ticket}.memory")
                table.guests[ticket] = _Guest(
                    number,
                    side,
                    pool.players.get(number) or pool.player_from(weights),
                    weights,
                    {team: each.to(device, copy=True) for team, each in memory.items()},
                )
