"""Telling, from its play alone, which known policy an opponent behaves like."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hideseek.agents.match import first_endings
from hideseek.agents.players import Actor, Player, TrainedPlayer, load_player
from hideseek.envs import registry
from hideseek.envs.contract import BatchEnv, View
from hideseek.errors import InputError
from hideseek.games.bayes import posterior
from hideseek.training.league.entrants import Entrants
from hideseek.training.league.pool import load_pool


class _Watched:
    """A player whose actions each candidate scores, with a memory of its own."""

    def __init__(self, player: Player, candidates: Mapping[str, TrainedPlayer]) -> None:
        self._player, self._candidates = player, candidates
        self.latest = torch.zeros(0)
        """[candidate + 1, world] the last step's log-likelihoods, then its count of actions."""

    def actor(self, env: BatchEnv, team: str, generator: torch.Generator) -> Actor:
        act = self._player.actor(env, team, generator)
        minds = [candidate.mind(env, team) for candidate in self._candidates.values()]

        def watch(view: View, starts: Tensor) -> Tensor:
            actions = act(view, starts)
            scores = [mind(view, starts).log_probability(actions.float()) for mind in minds]
            self.latest = torch.stack([*scores, view.active]).where(view.active, 0).sum(-1)
            return actions

        return watch


def identify(
    run: str | Path,
    unknown: str | Path | Player,
    *,
    checkpoints: int = 20,
    pool: bool = False,
    episodes: int = 4,
    seed: int = 0,
    trust: bool = False,
) -> dict[str, Any]:
    """Watch a player take each team against the run's newest policy, and weigh whom it is like.

    The prior is uniform. For each team, the result has the `posterior` of every candidate, and its
    `log_likelihood` for each action: if even the best is low, the player is like none of them.

    Args:
        pool: the candidates are the run's opponent pool, not its checkpoints.
    """
    if episodes < 1:
        raise InputError(f"episodes must be at least 1, got {episodes}.")
    entrants, result = Entrants(Path(run), (), checkpoints, trust), {}
    known = (
        {name: each[0] for name, each in load_pool(run, trust).items()}
        if pool
        else entrants.players
    )
    candidates = {name: each for name, each in known.items() if isinstance(each, TrainedPlayer)}
    if not candidates:
        raise InputError("The pool holds no policy to compare with.")
    player = load_player(unknown, trust=trust) if isinstance(unknown, str | Path) else unknown
    watched, (game, options) = _Watched(player, candidates), entrants.game
    with closing(registry.batch_env(game, episodes, **options)) as env:
        for team in entrants.teams:
            players = [watched if each == team else entrants.latest for each in entrants.teams]
            totals = torch.zeros(len(candidates) + 1, dtype=torch.float64)
            playing = torch.ones(episodes, dtype=torch.bool)
            for _, _, ended in first_endings(env, players, seed):
                totals += watched.latest[:, playing].sum(1)
                playing &= ~ended
            scores, actions = totals[:-1].numpy(), max(float(totals[-1]), 1)
            belief = np.exp(posterior(np.zeros(len(candidates)), scores))
            result[team] = {
                "posterior": dict(zip(candidates, belief.tolist(), strict=True)),
                "log_likelihood": dict(zip(candidates, (scores / actions).tolist(), strict=True)),
            }
    return result
