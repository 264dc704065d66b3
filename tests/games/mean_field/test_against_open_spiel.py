"""OpenSpiel scores and solves the same random games by its own forward and backward passes."""

import numpy as np
import pytest

from hideseek.games import mean_field

pyspiel = pytest.importorskip("pyspiel")
from open_spiel.python import policy  # noqa: E402
from open_spiel.python.mfg.algorithms import mirror_descent, nash_conv  # noqa: E402

Kind, Player = pyspiel.GameType, pyspiel.PlayerId
ACTOR = 0


class Game(pyspiel.Game):
    def __init__(self, description):
        kind = Kind(
            short_name="graph",
            long_name="graph",
            dynamics=Kind.Dynamics.MEAN_FIELD,
            chance_mode=Kind.ChanceMode.EXPLICIT_STOCHASTIC,
            information=Kind.Information.PERFECT_INFORMATION,
            utility=Kind.Utility.GENERAL_SUM,
            reward_model=Kind.RewardModel.REWARDS,
            max_num_players=1,
            min_num_players=1,
            provides_information_state_string=True,
            provides_information_state_tensor=False,
            provides_observation_string=True,
            provides_observation_tensor=False,
        )
        sizes = pyspiel.GameInfo(
            num_distinct_actions=description.states,
            max_chance_outcomes=description.states,
            num_players=1,
            min_utility=-np.inf,
            max_utility=np.inf,
            utility_sum=None,
            max_game_length=description.steps,
        )
        super().__init__(kind, sizes, {})
        self.description = description

    def new_initial_state(self):
        return State(self)


class State(pyspiel.State):
    """An agent chooses, pays for the move, sees the crowd, and is paid by it."""

    def __init__(self, game):
        super().__init__(game)
        self.player, self.time, self.place, self.origin = Player.CHANCE, -1, None, None
        self.shares = None

    @property
    def rules(self):
        return self.get_game().description

    def __str__(self):
        return f"{self.player} {self.time} {self.place} {self.origin}"

    def observation_string(self, player=0):
        return str(self)

    information_state_string = observation_string

    def current_player(self):
        return Player.TERMINAL if self.is_terminal() else self.player

    def is_terminal(self):
        return self.player == ACTOR and self.time == self.rules.steps

    def chance_outcomes(self):
        return list(enumerate(self.rules.start))

    def _legal_actions(self, player):
        ends = {end for origin, end in self.rules.edges if origin == self.place}
        return sorted(ends | {self.place})

    def _apply_action(self, action):
        if self.time < 0:
            self.player, self.time, self.place = ACTOR, 0, action
        else:
            self.player, self.origin, self.place = Player.MEAN_FIELD, self.place, action
            self.time += 1

    def distribution_support(self):
        pairs = np.ndindex(self.rules.states, self.rules.states)
        return [f"{self.player} {self.time} {place} {origin}" for place, origin in pairs]

    def update_distribution(self, distribution):
        self.player, self.origin = ACTOR, None
        self.shares = np.reshape(distribution, (self.rules.states, -1)).sum(1)

    def rewards(self):
        rules, place = self.rules, self.place
        if self.origin is not None:
            return [-rules.move_cost[self.origin, place]]
        if self.player != ACTOR or self.time < 1:
            return [0.0]
        crowd = rules.interaction[place] @ self.shares - rules.crowding[place] * self.shares[place]
        return [rules.reward[self.time - 1, place] + crowd]


class Moves(policy.Policy):
    def __init__(self, game, moves):
        super().__init__(game, [0])
        self.moves = moves

    def action_probabilities(self, state, player_id=None):
        return {end: self.moves[state.time, state.place, end] for end in state.legal_actions()}


@pytest.mark.parametrize("seed", range(4))
def test_exploitability_agrees_at_random_policies_and_at_our_equilibrium(seed):
    description = mean_field.random_game(states=4 + seed % 2, steps=3, seed=seed)
    game, theirs = description.game, Game(description)
    noise = np.random.default_rng(seed).random(game.uniform().shape)
    arbitrary, solution = mean_field.evaluate(game, game.edges * noise), mean_field.solve(game)
    assert arbitrary.exploitability > 0.1
    assert solution.exploitability < 1.01e-6
    for outcome in (arbitrary, solution):
        score = nash_conv.NashConv(theirs, Moves(theirs, outcome.moves)).nash_conv()
        assert score == pytest.approx(outcome.exploitability, abs=1e-9)


def test_its_mirror_descent_approaches_our_flow():
    description = mean_field.random_game(states=3, steps=2, seed=5)
    solver = mirror_descent.MirrorDescent(Game(description), lr=0.5)
    for _ in range(100):
        solver.iteration()
    last = [solver.distribution.value_str(f"{ACTOR} 2 {place} None") for place in range(3)]
    np.testing.assert_allclose(last, mean_field.solve(description.game).shares[-1], atol=0.01)
