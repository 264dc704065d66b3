"""Process CPU time to reach an exploitability: our solver, untuned, against MFGLib, tuned.

    pip install mfglib    # best in an environment of its own, as it pins rich and optuna
    OMP_NUM_THREADS=1 python benchmarks/mean_field_solver.py

All five of MFGLib's algorithms try a grid of settings on each game, and the fastest run counts.
A run is stopped once it is slower than the best so far. Both sides measure exploitability at every
iteration, and neither is charged for imports or for building the game.
"""

import contextlib
import io
import time
from itertools import product

import numpy as np
import torch
import tyro
from mfglib import alg
from mfglib.env import Environment
from mfglib.scoring import exploitability_score

from hideseek.games import mean_field

GAMES = {
    "beach bar, 10 states, 10 steps": mean_field.beach_bar(10, 10),
    "random, 10 states, 10 steps": mean_field.random_game(10, 10, seed=0),
    "beach bar, 20 states, 15 steps": mean_field.beach_bar(20, 15),
}


class TooSlow(Exception):
    pass


class Translation:
    """A description in MFGLib's terms. Actions are edges, which keeps its tensors small."""

    def __init__(self, description):
        game, payoff = description.game, description.payoff
        width = game.edges.sum(1).max()
        # [state, action]. A state with fewer edges repeats some.
        self.targets = np.array([np.resize(np.flatnonzero(row), width) for row in game.edges])
        self.deadline = np.inf
        fixed = np.zeros((game.steps + 1, game.states, width))
        fixed[:-1] -= np.take_along_axis(description.move_costs, self.targets, 1)
        fixed[1:] += payoff.reward[..., None]
        rewards = list(torch.tensor(fixed).float())
        interaction = torch.tensor(payoff.interaction).float()
        transitions = torch.eye(game.states)[:, self.targets].contiguous()

        def reward(env, step, flows):
            if time.process_time() > self.deadline:
                raise TooSlow
            return rewards[step] + interaction @ flows.sum(1, keepdim=True) if step else rewards[0]

        self.env = Environment(
            T=game.steps,
            S=(game.states,),
            A=(int(width),),
            mu0=torch.tensor(game.start).float(),
            r_max=float(np.abs(fixed).max() + interaction.abs().max()),
            reward_fn=reward,
            transition_fn=lambda env, step, flows: transitions,
        )

    def policy(self, moves):
        chances = np.take_along_axis(moves, self.targets[None], 2)
        chances /= (self.targets[:, :, None] == self.targets[:, None]).sum(-1)
        return torch.tensor(np.concatenate([chances, chances[-1:]])).float()


def candidates(description):
    """The likeliest winners come first, so that the rest are cut short."""
    # This one is fastest just under the rate at which it diverges, which crowding sets.
    scale = np.linalg.norm(description.payoff.interaction, 2)
    for accuracy, size in product((1e-5, 1e-6), (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 0.3)):
        rate = round(float(size / scale), 4)
        yield (
            f"OccupationMeasureInclusion({rate}, osqp tolerance {accuracy})",
            alg.OccupationMeasureInclusion(rate, osqp_atol=accuracy, osqp_rtol=accuracy),
        )
    for rate in (0.03, 0.1, 0.2, 0.3, 0.5, 1.0, 3.0):
        yield f"OnlineMirrorDescent({rate})", alg.OnlineMirrorDescent(rate)
    for rate in (0.0, 0.01, 0.1):
        yield f"FictitiousPlay({rate})", alg.FictitiousPlay(rate)
    for heat, inner in product((1.0, 3.0, 10.0), (1, 5)):
        yield f"PriorDescent({heat}, {inner})", alg.PriorDescent(heat, inner)
    for rate in (0.001, 0.01, 0.1):
        yield f"MFOMO({rate})", alg.MFOMO(optimizer={"name": "Adam", "config": {"lr": rate}})


def their_seconds(translation, algorithm, target, limit):
    start = time.process_time()
    translation.deadline = start + limit
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            _, gaps, _ = algorithm.solve(translation.env, max_iter=10**6, atol=target, rtol=None)
    except TooSlow:
        return np.inf
    finally:
        translation.deadline = np.inf
    return time.process_time() - start if gaps[-1] <= target else np.inf


def our_seconds(game, target):
    start = time.process_time()
    assert mean_field.solve(game, tolerance=target).converged
    return time.process_time() - start


def main(target: float = 1e-3, limit: float = 0.7) -> None:
    """Args:
    target: the exploitability to reach. This default is MFGLib's.
    limit: CPU seconds that one of MFGLib's runs may take.
    """
    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # Its first use imports much.
    print("| Game | Ours, ms | MFGLib, ms | Ratio | Its best | Its score of our policy |")
    print("|---|---|---|---|---|---|")
    for title, description in GAMES.items():
        translation, game = Translation(description), description.game
        ours = min(our_seconds(game, target) for _ in range(3))
        solution = mean_field.solve(game, tolerance=target)
        score = exploitability_score(translation.env, translation.policy(solution.moves))
        assert abs(score - solution.exploitability) < 1e-4, "The two libraries disagree."
        theirs, name, winner = limit, "none in time", None
        for label, algorithm in candidates(description):
            if (seconds := their_seconds(translation, algorithm, target, theirs)) < theirs:
                theirs, name, winner = seconds, label, algorithm
        for _ in range(2 if winner else 0):
            theirs = min(theirs, their_seconds(translation, winner, target, limit))
        over = "" if winner else "over "
        print(
            f"| {title} | {1000 * ours:.1f} | {over}{1000 * theirs:.0f} | {over}{theirs / ours:.0f}"
            f" | {name} | {score:.6f}; ours {solution.exploitability:.6f} |",
            flush=True,
        )


if __name__ == "__main__":
    tyro.cli(main)
