"""Measuring players over many episodes."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from hideseek.agents.match import first_episodes
from hideseek.agents.players import Player, TrainedPlayer, load_player
from hideseek.envs import registry
from hideseek.errors import HideSeekError, InputError

DEFAULT_ENV = "quadrant"
WORLDS_AT_ONCE = 1024


def choose_game(
    players: Sequence[Player], env: str | None, options: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Return an environment's name and options: by default, those the first policy trained on."""
    headers = [player.header for player in players if isinstance(player, TrainedPlayer)]
    name = env or (headers[0].env if headers else DEFAULT_ENV)
    trained_with = next((header.options for header in headers if header.env == name), {})
    return name, registry.resolve_options(name, {**trained_with, **options})


def evaluate(
    *players: str | Path | Player,
    env: str | None = None,
    episodes: int = 1000,
    seed: int = 0,
    greedy: bool = False,
    device: str = "cpu",
    options: Mapping[str, Any] = {},
) -> dict[str, Any]:
    """Return mean `returns` for each team and mean `stats`, each with its `standard_errors`.

    Episode `i` has the layout of seed `seed + i`, so that matches with one seed share layouts.

    Args:
        players: one for all teams, or one for each in the environment's order.
        greedy: policies loaded here take their likeliest action instead of sampling.
    """
    if episodes < 1:
        raise InputError(f"episodes must be at least 1, got {episodes}.")
    loaded = [
        load_player(each, greedy) if isinstance(each, str | Path) else each for each in players
    ]
    name, options = choose_game(loaded, env, options)
    batches, game = [], None
    for start in range(0, episodes, WORLDS_AT_ONCE):
        worlds = min(WORLDS_AT_ONCE, episodes - start)
        if game is None or game.worlds != worlds:
            game = registry.batch_env(name, worlds, device, **options)
        batches.append(first_episodes(game, loaded, seed + start))
    assert game is not None
    results = {key: torch.cat([batch[key] for batch in batches]).double() for key in batches[0]}
    for key, values in results.items():
        if not values.isfinite().all():
            raise HideSeekError(f"{name} gave a {key} that is not finite.")

    def summary(measure: Any) -> dict[str, Any]:
        return {
            "returns": {team: measure(results[f"return_{team}"]) for team in game.spec.teams},
            "stats": {stat: measure(results[stat]) for stat in game.spec.stats},
        }

    errors = summary(
        lambda values: float(values.std() / math.sqrt(episodes)) if episodes > 1 else None
    )
    means = summary(lambda values: float(values.mean()))
    return {"env": name, "episodes": episodes, **means, "standard_errors": errors}
