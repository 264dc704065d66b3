"""Why a pool helps: plain self-play goes round in circles, while a mixture of past selves settles.

python examples/rock_paper_scissors.py --plot pool.png

It trains with the real trainer, and works out NashConv exactly from the policies' probabilities.
Rock wins double here, so that the untrained, uniform policy is not already the equilibrium.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

import hideseek
from hideseek.games.solvers import nash_conv

POOL = {"share": 1.0, "every": 3, "size": 100, "episodes": 512}
METHODS = {
    "plain self-play, newest policy": {},
    "fictitious self-play, mixture": POOL | {"draw": "uniform"},
    "PSRO, mixture": POOL | {"draw": "nash"},
}
WORLDS = 256


def strategy(player, env, team):
    """Return a policy's three probabilities."""
    view = env.reset(0).of_agents(env.spec.team_slots[team])
    distribution = player.mind(env, team)(view, torch.ones_like(view.present))
    return distribution.log_probabilities[0].exp().flatten().double().numpy()


def measure(method, seed, updates, rock_payoff):
    options = {"rock_payoff": rock_payoff}
    env = hideseek.batch_env("rock_paper_scissors", **options)
    with tempfile.TemporaryDirectory() as run:
        hideseek.train(
            "rock_paper_scissors",
            run,
            episodes=updates * WORLDS,
            seed=seed,
            worlds=WORLDS,
            options=options,
            pool=METHODS[method],
            network={"hidden_size": 32, "critic_hidden_size": 32, "memory_size": 8},
            ppo={"minibatches": 2},
            device="cpu",
            threads=1,
            compile=False,
            quiet=True,
        )
        if METHODS[method]:
            members = hideseek.load_pool(run).values()
        else:
            members = [(hideseek.load_policy(run), dict.fromkeys(env.spec.teams, 1))]
    row, column = (
        sum(chance[team] * strategy(player, env, team) for player, chance in members)
        for team in env.spec.teams
    )
    return nash_conv(*env.payoffs, row / row.sum(), column / column.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--updates", type=int, default=120)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rock-payoff", type=float, default=2.0)
    parser.add_argument("--plot", type=Path)
    flags = parser.parse_args()
    figure = Figure(figsize=(6, 2), layout="constrained")
    axes = figure.add_subplot(xlabel="NashConv of each seed; lower is better")
    for method in METHODS:
        results = [
            measure(method, seed, flags.updates, flags.rock_payoff) for seed in range(flags.seeds)
        ]
        print(f"{method:<32}", np.round(results, 3), flush=True)
        axes.plot(results, [method] * flags.seeds, "o")
    if flags.plot:
        figure.savefig(flags.plot)


if __name__ == "__main__":
    main()
