"""Pairs of players meeting on the same layouts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hideseek.agents.match import many_episodes, open_batch
from hideseek.agents.players import Player
from hideseek.errors import HideSeekError, InputError


def margins(
    game: tuple[str, Mapping[str, Any]],
    lineups: Sequence[Sequence[Player]],
    episodes: int,
    seed: int,
    device: str | torch.device = "cpu",
    on_match: Callable[[], None] = lambda: None,
) -> NDArray:
    """Return [lineup, episode] half of how much more the first team earned than the second.

    In a zero-sum game, that is the first team's return.

    Args:
        game: an environment's name and options.
    """
    results = np.zeros((len(lineups), episodes))
    with closing(open_batch(*game, episodes, device)) as env:
        if len(env.spec.teams) != 2:
            raise InputError(
                f"Cross-play needs two teams, but {game[0]} has {len(env.spec.teams)}."
            )
        for row, players in zip(results, lineups, strict=True):
            played = many_episodes(env, players, seed, episodes)
            first, second = (played[f"return_{team}"] for team in env.spec.teams)
            row[:] = (first - second) / 2
            on_match()
    if not np.isfinite(results).all():
        raise HideSeekError(f"{game[0]} gave a return that is not finite.")
    return results
