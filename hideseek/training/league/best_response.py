"""A lower bound on how exploitable a mixture is, from training a fresh policy against it."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from hideseek.agents.players import load_policy
from hideseek.training.api import train
from hideseek.training.league.cross_play import margins
from hideseek.training.league.entrants import Entrants

NEGLIGIBLE = 1e-4


def exploit(
    entrants: Entrants,
    mixtures: Sequence[Sequence[float]],
    minutes: float,
    episodes: int,
    seed: int,
    device: str,
    quiet: bool,
) -> dict[str, Any]:
    """Args: mixtures: [team, player]."""
    used = np.max(mixtures, 0) > NEGLIGIBLE
    first, second = (row[used] / row[used].sum() for row in np.asarray(mixtures))
    names = list(itertools.compress(entrants.players, used))
    folders = (entrants.run / f"best-response-{number}" for number in itertools.count(1))
    folder = next(each for each in folders if not each.exists())
    pool = {
        "share": 1.0,
        "every": 0,
        "opponents": 2,
        "players": [entrants.sources[name] for name in names],
        "weights": [*second.tolist(), *first.tolist()],
    }
    game, options = entrants.game
    network = vars(entrants.latest.header.network)
    settings: dict[str, Any] = {"options": options, "network": network, "policies": "per_team"}
    train(
        game,
        folder,
        minutes=minutes,
        seed=seed + 1,
        device=device,
        pool=pool,
        quiet=quiet,
        **settings,
    )

    challenger, members = (
        load_policy(folder, trust=True),
        [entrants.players[name] for name in names],
    )
    lineups = list(itertools.product([challenger, *members], repeat=2))
    # On new layouts: the mixture was fitted to the league's, and would look too good there.
    results = margins(entrants.game, lineups, episodes, seed + episodes, device)
    results = results.reshape(len(members) + 1, len(members) + 1, episodes)
    value = np.einsum("i,ije,j->e", first, results[1:, 1:], second)
    gains = np.array([second @ results[0, 1:] - value, value - first @ results[1:, 0]])
    errors = gains.std(1, ddof=1) / np.sqrt(episodes)
    return {
        "run": str(folder),
        "gains": dict(zip(entrants.teams, gains.mean(1).tolist(), strict=True)),
        "standard_errors": dict(zip(entrants.teams, errors.tolist(), strict=True)),
        # Keeping to the mixture gains nothing, so a challenger that loses proves nothing.
        "nash_conv_at_least": float(gains.mean(1).clip(min=0).sum()),
    }
