"""Why a pool helps: plain self-play goes round in circles, while a mixture of past selves settles.

python examples/rock_paper_scissors.py --plot pool.png

It trains with the real trainer, and works out NashConv exactly from the policies' probabilities.
With --rock-payoff 2, the untrained, uniform policy is not already the equilibrium.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

import hideseek
from hideseek.games.solvers import nash_conv

POOL = {"share": 1.0, "every": 10, "size": 100, "opponents": 8, "episodes": 512}
METHODS = {
    "plain self-play, newest policy": {},
    "fictitious self-play, mixture": POOL | {"draw": "uniform"},
    "PSRO, mixture": POOL | {"draw": "nash"},
}
WORLDS = 128
NETWORK = dict.fromkeys(("own_size", "hidden_size", "memory_size", "critic_hidden_size"), 16)


def strategy(player, env, team):
    """Return a policy's three probabilities."""
    view = env.reset(0).of_agents(env.spec.team_slots[team])
    distribution = player.mind(env, team)(view, torch.ones_like(view.present))
    return distribution.log_probabilities[0].exp().flatten().double().numpy()


def measure(method, seed, flags):
    options = {"rock_payoff": flags.rock_payoff}
    env = hideseek.batch_env("rock_paper_scissors", **options)
    with tempfile.TemporaryDirectory() as run:
        hideseek.train(
            "rock_paper_scissors",
            run,
            episodes=flags.updates * WORLDS,
            seed=seed,
            worlds=WORLDS,
            options=options,
            pool=METHODS[method] and METHODS[method] | {"afresh": not flags.keep_weights},
            network=NETWORK,
            ppo={"minibatches": 1, "learning_rate": 0.01},
            device="cpu",
            threads=1,
            precision="float32",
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
    parser.add_argument("--updates", type=int, default=400)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rock-payoff", type=float, default=1.0)
    parser.add_argument("--keep-weights", action="store_true", help="do not set pool.afresh")
    parser.add_argument("--plot", type=Path)
    flags = parser.parse_args()
    figure = Figure(figsize=(6, 2), layout="constrained")
    axes = figure.add_subplot(xlabel="NashConv of each seed; lower is better")
    for method in METHODS:
        results = [measure(method, seed, flags) for seed in range(flags.seeds)]
        print(f"{method:<32}", np.round(results, 3), flush=True)
        axes.plot(results, [method] * flags.seeds, "o")
    if flags.plot:
        figure.savefig(flags.plot)


if __name__ == "__main__":
    main()
