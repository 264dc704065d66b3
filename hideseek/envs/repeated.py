"""Repeated matrix games, between two agents or against a learner from `hideseek.games`."""

from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hideseek.envs.contract import BatchEnv, Step, Tensors, View, check_seed
from hideseek.envs.spec import Actions, Spec, Vector
from hideseek.errors import InputError, unknown
from hideseek.games import classics
from hideseek.games.payoffs import Game, Labels, read_game
from hideseek.games.players import Follower, Player
from hideseek.games.strategies import TitForTat, Trigger

Opponent = Literal["none", "fictitious", "calibrated", "rational", "tit-for-tat", "grim"]
SEATS = ("row", "column")
MOST_ROUNDS = 10_000
MOST_REPORTED_ACTIONS = 8
MOST_REGRETS = 100_000_000
"""Numbers that a calibrated opponent may keep over all worlds."""


class RepeatedGame(BatchEnv):
    """Every episode is `rounds` rounds of one game. An opponent sits in the column seat, and
    starts each episode knowing nothing.

    An agent observes its seat, the share of rounds played, and, for itself and then the other,
    the last action and the count of each action over `rounds`.
    """

    def __init__(
        self, worlds: int, device: torch.device, game: Game, rounds: int, opponent: Player | None
    ) -> None:
        if not 1 <= rounds <= MOST_ROUNDS:
            raise InputError(f"rounds must be from 1 to {MOST_ROUNDS:,}, got {rounds}.")
        self.worlds, self.device, self.rounds, self.opponent = worlds, device, rounds, opponent
        self.game = game
        self.payoffs = np.stack([game.row_payoffs, game.column_payoffs])
        """[seat, row, column]."""
        if np.abs(self.payoffs).max() > 1e15:
            raise InputError("Rewards are float32, so payoffs must be within ±1e15.")
        self._agents = 2 if opponent is None else 1
        sizes = self.payoffs.shape[1:]
        self._width, options = max(sizes), max(sizes[: self._agents])
        self._limits = np.array(sizes[: self._agents])
        self._reported = {
            f"{SEATS[seat]}_{label if len(set(labels)) == len(labels) else action}": (seat, action)
            for seat, labels in enumerate((game.row_labels, game.column_labels))
            for action, label in enumerate(labels)
            if self._width <= MOST_REPORTED_ACTIONS
        }
        self.spec = Spec(
            teams=dict.fromkeys(SEATS[: self._agents], 1),
            observations={"play": Vector(3 + 4 * self._width)},
            actions=Actions((options,), masked=bool(self._limits.min() < options)),
            stats=("payoff_row", "payoff_column", *self._reported),
            episode_steps=rounds,
        )

    def reset(self, seed: int) -> View:
        self._seeds, self._episodes = check_seed(seed) + np.arange(self.worlds), 0
        self._begin()
        return self._view()

    def advance(self, actions: Tensor) -> Step:
        # Where the seats have unequal numbers of actions, a masked one counts as the seat's last.
        chosen = np.minimum(actions[..., 0].long().cpu().numpy(), self._limits - 1)
        reward = self._play(chosen)[:, : self._agents]
        view = final = self._view()
        shares = [self._counts[:, seat, action] for seat, action in self._reported.values()]
        stats = np.column_stack([self._earned, *shares]) / self.rounds
        if over := self._time == self.rounds:
            self._episodes += 1
            self._begin()
            view = self._view()
        ended = torch.full((self.worlds,), over, device=self.device)
        return Step(
            view=view,
            reward=self._floats(reward),
            terminated=ended[:, None].repeat(1, self._agents),
            truncated=~view.present,
            ended=ended,
            final=final,
            stats=self._floats(stats),
        )

    def get_state(self) -> Tensors:
        return {
            "seeds": torch.tensor(self._seeds),
            "episodes": torch.full((self.worlds,), self._episodes),
            "time": torch.full((self.worlds,), self._time),
            "history": torch.tensor(self._history),
        }

    def set_state(self, state: Mapping[str, Tensor]) -> View:
        self._seeds, self._episodes = state["seeds"].cpu().numpy().copy(), int(state["episodes"][0])
        self._begin()
        history = state["history"].cpu().numpy()
        for time in range(int(state["time"][0])):  # Replaying rebuilds any opponent's beliefs.
            self._play(history[:, time, : self._agents])
        return self._view()

    def _begin(self) -> None:
        self._time = 0  # Episodes have one length, so all worlds share a clock.
        self._history = np.zeros((self.worlds, self.rounds, 2), dtype=np.int32)
        self._last = np.zeros((self.worlds, 2, self._width))
        self._counts, self._earned = np.zeros_like(self._last), np.zeros((self.worlds, 2))
        if self.opponent is not None:
            self.opponent.reset(self.worlds)

    def _play(self, chosen: NDArray) -> NDArray:
        """Play a round of [world, agent] actions, and return [world, seat] payoffs."""
        joint = self._history[:, self._time]
        joint[:, : self._agents] = chosen
        if self.opponent is not None:
            joint[:, 1] = self.opponent.act(self._chance())
            self.opponent.observe(joint[:, 1], joint[:, 0])
        payoffs = self.payoffs[:, joint[:, 0], joint[:, 1]].T
        self._last = (joint[..., None] == np.arange(self._width)).astype(float)
        self._counts += self._last
        self._earned += payoffs
        self._time += 1
        return payoffs

    def _chance(self) -> NDArray:
        """Return [world] numbers in [0, 1), each a hash of the world's seed and its age."""
        bits = self._seeds.astype(np.uint64)
        for salt in (0, self._episodes * self.rounds + self._time):  # Two rounds of SplitMix64.
            bits = bits + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
            bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            bits ^= bits >> np.uint64(31)
        return (bits >> np.uint64(11)) / 2**53

    def _view(self) -> View:
        shape = (self.worlds, self._agents)
        record = np.concatenate([self._last, self._counts / self.rounds], 2)
        context = np.column_stack([np.eye(2), np.full(2, self._time / self.rounds)])
        parts = np.broadcast_to(context, (self.worlds, 2, 3)), record, record[:, ::-1]
        play = self._floats(np.concatenate(parts, 2)[:, : self._agents])
        everyone, legal = torch.ones(shape, dtype=torch.bool, device=self.device), None
        if self.spec.actions.masked:
            allowed = np.arange(self._width) < self._limits[:, None]
            legal = torch.tensor(allowed, device=self.device).repeat(self.worlds, 1, 1)
        return View({"play": play}, {}, everyone, everyone, legal)

    def _floats(self, array: NDArray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array, dtype=np.float32)).to(self.device)


def _opponent(
    name: Opponent, game: Game, worlds: int, prior_weight: float, resolution: int, discount: float
) -> Player | None:
    """Build the column player. Each learner's libraries load only if it is asked for."""
    rows, columns = game.column_payoffs.shape
    match name:
        case "none":
            return None
        case "fictitious":
            from hideseek.games.fictitious import FictitiousPlayer

            return FictitiousPlayer(game.column_payoffs.T, weight=prior_weight)
        case "calibrated":
            from hideseek.games.calibration import CalibratedPlayer

            player = CalibratedPlayer(game.column_payoffs.T, resolution or None)
            if worlds * player.forecaster.regrets.size > MOST_REGRETS:
                raise InputError("A calibrated opponent needs fewer worlds or a lower resolution.")
            return player
        case "rational":
            from hideseek.games.rational import RationalLearner, stock_belief

            learner = RationalLearner(game.column_payoffs, {0: stock_belief(rows)}, discount)
            return Follower(learner, seat=1)
        case "tit-for-tat":
            return Follower(TitForTat(columns), seat=1)
        case "grim":
            return Follower(Trigger(actions=columns), seat=1)
    raise unknown("opponent", name, get_args(Opponent))


def rock_paper_scissors(
    worlds: int,
    device: torch.device,
    rounds: int = 1,
    opponent: Opponent = "none",
    rock_payoff: float = 1.0,
    prior_weight: float = 1.0,
    resolution: int = 0,
    discount: float = 0.9,
) -> RepeatedGame:
    """Rock, paper, scissors. Rock wins `rock_payoff` from scissors."""
    game = classics.rock_paper_scissors(rock_payoff)
    player = _opponent(opponent, game, worlds, prior_weight, resolution, discount)
    return RepeatedGame(worlds, device, game, rounds, player)


def matching_pennies(
    worlds: int,
    device: torch.device,
    rounds: int = 20,
    opponent: Opponent = "none",
    prior_weight: float = 1.0,
    resolution: int = 0,
    discount: float = 0.9,
) -> RepeatedGame:
    """Repeated matching pennies. The row player wins if the coins match."""
    game = classics.matching_pennies()
    player = _opponent(opponent, game, worlds, prior_weight, resolution, discount)
    return RepeatedGame(worlds, device, game, rounds, player)


def prisoners_dilemma(
    worlds: int,
    device: torch.device,
    rounds: int = 20,
    opponent: Opponent = "none",
    prior_weight: float = 1.0,
    resolution: int = 0,
    discount: float = 0.9,
) -> RepeatedGame:
    """The repeated prisoner's dilemma. Action 0 cooperates."""
    game = classics.prisoners_dilemma()
    player = _opponent(opponent, game, worlds, prior_weight, resolution, discount)
    return RepeatedGame(worlds, device, game, rounds, player)


def repeated_game(
    worlds: int,
    device: torch.device,
    payoffs: str = "",
    column_payoffs: str = "",
    labels: Labels = "auto",
    rounds: int = 20,
    opponent: Opponent = "none",
    prior_weight: float = 1.0,
    resolution: int = 0,
    discount: float = 0.9,
) -> RepeatedGame:
    """Any matrix game, repeated: zero-sum from one CSV file, general from two, or else chicken."""
    if column_payoffs and not payoffs:
        raise InputError("column_payoffs needs payoffs too, the row player's file.")
    game = read_game(payoffs, column_payoffs or None, labels) if payoffs else classics.chicken()
    player = _opponent(opponent, game, worlds, prior_weight, resolution, discount)
    return RepeatedGame(worlds, device, game, rounds, player)
