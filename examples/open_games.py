"""Three open games: Cournot by gradient steps, market entry, and a GAN of two learners.

python examples/open_games.py --plot open-games.png
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy import stats
from torch import nn

from hideseek.games import open as games

BATCH = 256
MODES, WEIGHTS, SPREAD = (-1.0, 1.0), (0.35, 0.65), 0.45
"""The GAN's target: a mixture of two normal distributions."""


def cournot(rate: float) -> games.OpenGame:
    """Two firms that each step along their marginal profit, at price 13 − total and unit cost 1."""

    def targets(first: float, second: float) -> tuple[float, float]:
        margin = 13 - first - second - 1
        return first + (margin - first), second + (margin - second)

    names = ["first", "second"]
    first, second = (games.to_game(games.value_learner(name, 0.0, rate=rate)) for name in names)
    return first @ second >> games.payoffs(targets, names)


def market_entry(perfect: bool) -> games.OpenGame:
    """An entrant moves; the incumbent sees that, then fights or shares the market."""

    def profits(entry: str, reply: str) -> tuple[int, int]:
        if entry == "out":
            return 0, 2
        return (-1, -1) if reply == "fight" else (1, 1)

    entrant = games.decision("entrant", ["in", "out"])
    incumbent = games.decision("incumbent", ["fight", "share"], observes="entrant")
    moves = games.in_turn(entrant, incumbent, perfect=perfect)
    return moves >> games.payoffs(profits, ["entrant", "incumbent"])


def sample_target(count: int) -> torch.Tensor:
    modes = torch.where(torch.rand(count, 1) < WEIGHTS[0], *MODES)
    return modes + SPREAD * torch.randn(count, 1)


def target_distribution(points: np.ndarray) -> np.ndarray:
    return stats.norm.cdf(points[:, None], MODES, SPREAD) @ WEIGHTS


def network() -> nn.Module:
    return nn.Sequential(
        nn.Linear(1, 32), nn.LeakyReLU(0.2), nn.Linear(32, 32), nn.LeakyReLU(0.2), nn.Linear(32, 1)
    )


def gan() -> tuple[games.OpenGame, games.Learner]:
    """Return the minimax game, whose inputs are noise and real samples, and its generator."""
    # A module learner sums over the batch, so the rates are divided by its size.
    generator = games.module_learner("generator", network(), rate=0.02 / BATCH)
    discriminator = games.module_learner("discriminator", network(), rate=0.3 / BATCH)

    def oppose(pair: tuple[torch.Tensor, torch.Tensor], request: torch.Tensor) -> tuple:
        # The discriminator asks for fakes that are easier to spot; pass on the opposite.
        fake, real = pair
        return 2 * fake - request[: len(fake)], real

    def judge(logits: torch.Tensor) -> torch.Tensor:
        # One step down the cross-entropy: its gradient is then the learner's error.
        is_real = (torch.arange(len(logits)) >= len(logits) // 2).float()[:, None]
        return logits - (logits.sigmoid() - is_real)

    game = (
        games.to_game(generator) @ games.identity(1, back=1)
        >> games.to_game(games.fixed_learner(torch.cat, oppose, inputs=2))
        >> games.to_game(discriminator)
        >> games.payoffs(judge, 1)
    )
    return game, generator


def train_gan(rounds: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return generated samples from before and after `rounds` best responses."""
    torch.manual_seed(seed)
    game, generator = gan()
    profile = game.initial
    for _ in range(rounds):
        batch = torch.randn(BATCH, 1), sample_target(BATCH)
        profile = games.best_response(game, profile, x=batch)
    noise = torch.randn(20_000, 1)
    before = generator.implement(generator.initial, noise)
    after = generator.implement({"generator": profile["generator"]}, noise)
    return before.numpy().ravel(), after.numpy().ravel()


def distance(samples: np.ndarray) -> float:
    """Return the Kolmogorov-Smirnov distance from the target."""
    return float(stats.ks_1samp(samples, target_distribution, method="asymp").statistic)


def plot(paths: dict[float, list[float]], before: np.ndarray, after: np.ndarray) -> Figure:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.axhline(4, color="black", linestyle="--", linewidth=1, label="equilibrium")
    for rate, path in paths.items():
        left.plot(path, marker=".", label=f"rate {rate}")
    left.set(title="Cournot by gradient steps", xlabel="round", ylabel="each firm's quantity")
    left.locator_params(axis="x", integer=True)
    edges = np.linspace(-3, 3, 61)
    for samples, label, colour in (before, "before (cut off)", "0.7"), (after, "after", "C0"):
        right.hist(samples, edges, density=True, alpha=0.6, color=colour, label=label)
    density = np.diff(target_distribution(edges)) / np.diff(edges)
    right.plot((edges[1:] + edges[:-1]) / 2, density, color="black", label="target")
    right.set(title="A GAN by best responses", xlabel="sample", ylabel="density", ylim=(0, 1))
    for axes in left, right:
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=2000, help="best responses in the GAN")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, help="save a picture here")
    options = parser.parse_args(arguments)

    paths = {}
    for rate in 0.1, 0.6:
        paths[rate] = [profile["first"] for profile in games.iterate(cournot(rate), 20)]
        print(f"Cournot at rate {rate}: quantity {paths[rate][-1]:.3f} after 20 rounds")

    for perfect, concept in (False, "Nash"), (True, "Subgame-perfect"):
        print(f"\n{concept} equilibria of market entry:")
        for profile in games.equilibria(market_entry(perfect)):
            print(f"  {profile}")
    print("\nThe threat to fight, checked in every subgame:")
    print(games.check(market_entry(True), {"entrant": "out", "incumbent": "fight"}))

    before, after = train_gan(options.rounds, options.seed)
    print(f"\nGAN: Kolmogorov-Smirnov distance {distance(before):.3f} -> {distance(after):.3f}")
    if options.plot:
        options.plot.parent.mkdir(parents=True, exist_ok=True)
        plot(paths, before, after).savefig(options.plot, dpi=100)


if __name__ == "__main__":
    main()
