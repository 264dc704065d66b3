"""Three ways to learn beliefs in a repeated game, and a limit on them all.

python examples/belief_learning.py [PICTURE.png]
"""

import math
import sys
from pathlib import Path

from hideseek.games import classics
from hideseek.games.learning import LearningConfig, learn
from hideseek.games.merging import closeness, grain_of_truth
from hideseek.games.nachbar import check_conditions
from hideseek.games.plots import plot_learning
from hideseek.games.rational import Belief, RationalLearner, simulate, stock_belief
from hideseek.games.strategies import Relabelled, Stationary, Trigger, always


def cycle_or_correlate(picture):
    print(
        "Shapley's game: fictitious play cycles, and calibrated play nears correlated equilibrium"
    )
    game = classics.shapley()
    for config in (
        LearningConfig(rounds=5000, row_prior=(1, 0, 0), column_prior=(1, 0, 0)),
        LearningConfig(rounds=5000, learner="calibrated"),
    ):
        learning = learn(game.row_payoffs, game.column_payoffs, config)
        summary = learning.summary
        print(
            f"  {config.learner}: NashConv {summary['nash_conv']:.3f}, "
            f"{summary['correlated_distance']:.3f} from a correlated equilibrium"
        )
    if picture:
        plot_learning(game, learning, picture)


def learn_to_trust():
    print("The prisoner's dilemma: each suspects that the other will defect at some round")
    game = classics.prisoners_dilemma()
    suspicion = Belief(
        [Trigger(math.inf), *(Trigger(time) for time in range(30))],
        [1 / 2, *(2 ** -(time + 2) for time in range(30))],
    )
    for discount in (0.6, 0.7):
        row = RationalLearner(game.row_payoffs, {1: suspicion}, discount)
        column = RationalLearner(game.column_payoffs, {0: suspicion}, discount)
        history = simulate([row, column], rounds=8).history
        grain = grain_of_truth(suspicion, [row, column], seat=1)
        gaps = [closeness([row, column], row.subjective(), history[:time]) for time in (0, 4, 8)]
        print(
            f"  discount {discount}: {' '.join('CD'[a] + 'CD'[b] for a, b in history)}, "
            f"grain of truth {grain.weight:.2f}, "
            f"epsilon after 0, 4 and 8 rounds {', '.join(f'{gap:.3f}' for gap in gaps)}"
        )


def meet_the_impossible():
    print("Matching pennies: a set of plausible strategies meets two of Nachbar's conditions")
    game = classics.matching_pennies()
    heads, tails, coin = always(0), always(1), Stationary([1, 1], "a fair coin")
    for name, plausible in {
        "heads or tails": Belief([heads, tails]),
        "only a coin": Belief([coin]),
        "all three, sure of the coin": Belief([heads, tails, coin], [0, 0, 1]),
    }.items():
        conditions = check_conditions(game.row_payoffs, None, plausible, plausible)
        for condition, (holds, evidence) in conditions._asdict().items():
            if not holds:
                print(f"  {name}: not {condition}; {evidence}")

    # Adding the best response to the set does not help: richness then adds the twin that beats it.
    belief = stock_belief(2)
    learner = RationalLearner(game.row_payoffs, {1: belief})
    twin = Relabelled(learner, seat=0, labels=[1, 0], actions=2)
    wins = sum(row != column for row, column in simulate([learner, twin], rounds=50).history)
    grain = grain_of_truth(belief, [learner, twin], seat=1)
    print(f"  a learner's twin wins {wins} of 50 rounds; its prior weight was {grain.weight:g}")


if __name__ == "__main__":
    cycle_or_correlate(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
    learn_to_trust()
    meet_the_impossible()
