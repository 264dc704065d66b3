"""The opponent pool: frozen past selves and outside players, and how often each is drawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pydantic
import torch
from numpy.typing import NDArray

from hideseek.agents.checkpoint import Checkpoint, Header, prefixed, section
from hideseek.agents.players import Player, TrainedPlayer, load_player
from hideseek.envs.contract import Tensors
from hideseek.errors import InputError
from hideseek.runs import thinned
from hideseek.settings import parse
from hideseek.training.config import PoolConfig

RECORD, WEIGHTS = "pool_record", "pool_weights"
"""The pool's names among a checkpoint's tensors. Its weights change only when it takes a member."""
FORGETTING = 0.99
"""What is left of old results after an update. A win rate that goes untested drifts back to 1/2."""
_BUILT_IN = ("random", "scripted")


@dataclass
class Member:
    name: str
    header: Header | None = None
    """Of another run's checkpoint."""
    wins: list[float] = field(default_factory=list)
    games: list[float] = field(default_factory=list)
    """The learner's recent wins and games, by the team that it played. A draw is half a win."""
    payoffs: dict[int, float] = field(default_factory=dict)
    """Its margin as the first team against each member. Kept only for the Nash mixture."""


_MEMBERS = pydantic.TypeAdapter(dict[int, Member])


class Pool:
    """Past selves are numbered by their count of updates, and outside players from -1 down."""

    def __init__(self, header: Header, config: PoolConfig) -> None:
        self._header, self._config = header, config
        self.members: dict[int, Member] = {}
        self.players: dict[int, Player] = {}
        self.weights: dict[int, Tensors] = {}
        self._nash: tuple[NDArray, NDArray] | None = None

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "Pool":
        settings = checkpoint.header.training.get("config", {}).get("pool", {})
        pool = cls(checkpoint.header, parse(PoolConfig, settings, "pool setting"))
        pool.set_state(checkpoint.tensors)
        return pool

    def _add(self, number: int, member: Member, tensors: Mapping[str, torch.Tensor]) -> None:
        if member.header and member.header.network.encoder not in (
            None,
            self._header.network.encoder,
        ):
            raise InputError(f"{member.name} cannot join the pool: it has another plug-in encoder.")
        for results in (member.wins, member.games):
            results[:] = results or [0.0] * len(self._header.spec.teams)
        self.members[number], self._nash = member, None
        self.weights[number] = {
            name: tensor.to("cpu", copy=True)
            for name, tensor in tensors.items()
            if name.startswith("policies.")
        }
        if number < 0 and not member.header:
            if member.name not in _BUILT_IN:
                raise InputError("The checkpoint's opponent pool is damaged.")
            self.players[number] = load_player(member.name)
        else:
            self.players[number] = self.player_from(self.weights[number], member.header)

    def player_from(self, weights: Tensors, header: Header | None = None) -> TrainedPlayer:
        return TrainedPlayer(Checkpoint(header or self._header, weights))

    def invite_outsiders(self) -> None:
        """Copy in the configured players, so that the run never needs their files again."""
        for number, name in enumerate(self._config.players, 1):
            if name in _BUILT_IN:
                self._add(-number, Member(name), {})
            else:
                checkpoint = Checkpoint.load(Path(name))
                header = replace(checkpoint.header, training={})
                self._add(-number, Member(name, header), checkpoint.tensors)

    def take_snapshot(self, updates: int, tensors: Tensors) -> None:
        """Add a copy of the policies. If the pool is full, drop one where they lie thickest."""
        self._add(updates, Member(f"update {updates}"), tensors)
        selves = [number for number in self.members if number >= 0]
        for number in set(selves) - set(thinned(selves, self._config.size)):
            del self.members[number], self.players[number], self.weights[number]
            for member in self.members.values():
                member.payoffs.pop(number, None)

    def fill_payoffs(self, margins: Callable[[list[tuple[Player, Player]]], list[float]]) -> None:
        """Have the pairs of members that have not met play each other."""
        members = self.members
        pairs = [(a, b) for a in members for b in members if b not in members[a].payoffs]
        lineups = [(self.players[first], self.players[second]) for first, second in pairs]
        for (first, second), margin in zip(pairs, margins(lineups), strict=True):
            members[first].payoffs[second] = margin
        self._nash = None

    def add_results(self, results: NDArray) -> None:
        """Args: results: [member, learner's team, 2] the learner's wins and games."""
        for member, new in zip(self.members.values(), results, strict=True):
            member.wins, member.games = (
                FORGETTING * np.array([member.wins, member.games]) + new.T
            ).tolist()

    def chances(self, learners_team: int) -> NDArray:
        """Return [member] how likely each is to be drawn against the learner on that team."""
        config, members = self._config, self.members
        if config.weights:
            rows = np.reshape(config.weights, (-1, len(members)))
            weights = rows[learners_team % len(rows)]
        elif config.draw == "newest":
            weights = np.array([number == max(members) for number in members], float)
        elif config.draw == "prioritised":
            rates = [
                (m.wins[learners_team] + 1) / (m.games[learners_team] + 2) for m in members.values()
            ]
            weights = (1 - np.array(rates)) ** 2
        elif config.draw == "nash":
            weights = self._nash_mixtures()[1 - learners_team]
        else:
            weights = np.ones(len(members))
        return weights / weights.sum()

    def _nash_mixtures(self) -> tuple[NDArray, NDArray]:
        if self._nash is None:
            from hideseek.games.solvers import solve_zero_sum

            members = self.members
            solution = solve_zero_sum([[a.payoffs[b] for b in members] for a in members.values()])
            self._nash = (np.asarray(solution.row), np.asarray(solution.column))
        return self._nash

    def get_state(self) -> Tensors:
        state = {
            RECORD: torch.frombuffer(bytearray(_MEMBERS.dump_json(self.members)), dtype=torch.uint8)
        }
        for number, weights in self.weights.items():
            state |= prefixed(f"{WEIGHTS}.{number}", weights)
        return state

    def set_state(self, state: Tensors) -> None:
        self.members, self.players, self.weights = {}, {}, {}
        try:
            members = (
                _MEMBERS.validate_json(state[RECORD].numpy().tobytes()) if RECORD in state else {}
            )
        except pydantic.ValidationError:
            raise InputError("The checkpoint's opponent pool is damaged.") from None
        for number, member in members.items():
            self._add(number, member, section(state, f"{WEIGHTS}.{number}"))


def load_pool(run: str | Path, trust: bool = False) -> dict[str, tuple[Player, dict[str, float]]]:
    """Return each member of a run's pool by name, with its chance of being drawn as each team.

    With more than two teams, a chance is that against the learner on the next team.
    """
    checkpoint = Checkpoint.load(Path(run))
    checkpoint.header.require_trust("encoder", trust)
    pool, teams = Pool.of(checkpoint), list(checkpoint.header.spec.teams)
    if not pool.members:
        raise InputError(f"{run} has no opponent pool; train with --pool.share above 0.")
    chances = {team: pool.chances((at + 1) % len(teams)) for at, team in enumerate(teams)}
    return {
        member.name: (pool.players[number], {team: float(chances[team][at]) for team in teams})
        for at, (number, member) in enumerate(pool.members.items())
    }
