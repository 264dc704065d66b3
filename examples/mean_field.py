"""Mean field games: solve one, learn one from a population, and play one with many agents.

python examples/mean_field.py --out plots    # add --short for a quick look
"""

from pathlib import Path

import tyro

import hideseek
from hideseek.games import mean_field
from hideseek.training.mean_field_q import train_mean_field_q


def main(out: Path = Path(), short: bool = False) -> None:
    out.mkdir(parents=True, exist_ok=True)
    effort = 10 if short else 200

    # Selfish walkers crowd the bar more than a planner would let them.
    bar = mean_field.beach_bar(states=10, steps=10)
    game = bar.game
    solutions = {"equilibrium": mean_field.solve(game), "planner": mean_field.plan(game)}
    mean_field.plot_solution(solutions, bar.names, out / "solution.png")

    # The actor-critic learns the planner's answer. Q-learners are selfish, and near the other.
    _, moves = mean_field.train_actor_critic(game, updates=effort).expected(game.start)
    walkers = train_mean_field_q(hideseek.batch_env("crowd", 8, agents=100), episodes=effort)
    learned = {
        "actor-critic": mean_field.evaluate(game, moves),
        "mean-field Q": mean_field.evaluate(game, walkers.moves),
    }
    for name, each in (solutions | learned).items():
        print(f"{name:<14}return {each.mean_return:7.3f}, exploitability {each.exploitability:.3f}")

    # Now the other way round: from days of a population to its reward, then to forecasts.
    days = mean_field.generate_population(states=6, steps=4 if short else 12)
    fit = mean_field.fit(days, mean_field.CostLearning(rounds=effort), held_out=6)
    mean_field.plot_fit(fit, out / "forecast.png")
    for name, errors in fit.divergences().items():
        print(f"{name:<14}Jensen-Shannon divergence {errors.mean():.5f}")


if __name__ == "__main__":
    tyro.cli(main)
