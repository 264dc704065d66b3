"""Measuring players over many episodes."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import torch

from hideseek import plugins
from hideseek.agents.match import first_episodes
from hideseek.agents.players import Player, TrainedPlayer, load_player
from hideseek.envs import registry
from hideseek.errors import HideSeekError, InputError

DEFAULT_ENV = "quadrant"


def choose_game(
    players: Sequence[Player], env: str | None, options: Mapping[str, Any], trust: bool
) -> tuple[str, dict[str, Any]]:
    """Return an environment's name and options: by default, those the first policy trained on."""
    headers = [player.header for player in players if isinstance(player, TrainedPlayer)]
    name = plugins.absolute(env) if env else headers[0].env if headers else DEFAULT_ENV
    if header := next((header for header in headers if header.env == name), None):
        header.require_trust("env", trust)
        options = {**header.options, **options}
    return name, registry.resolve_options(name, options)


def evaluate(
    *players: str | Path | Player,
    env: str | None = None,
    episodes: int = 1000,
    seed: int = 0,
    greedy: bool = False,
    device: str = "cpu",
    options: Mapping[str, Any] = {},
    trust: bool = False,
) -> dict[str, Any]:
    """Return mean `returns` for each team and mean `stats`, each with its `standard_errors`.

    Episode `i` has the layout of seed `seed + i`, so that matches with one seed share layouts.

    Args:
        players: one for all teams, or one for each in the environment's order.
        greedy: policies loaded here take their likeliest action instead of sampling.
        trust: run the plug-ins that a checkpoint names, even if you have not trained with them.
    """
    if episodes < 1:
        raise InputError(f"episodes must be at least 1, got {episodes}.")
    loaded = [
        load_player(each, greedy, trust) if isinstance(each, str | Path) else each
        for each in players
    ]
    name, options = choose_game(loaded, env, options, trust)
    with closing(registry.batch_env(name, 1, device, **options)) as sample:
        spec = sample.spec
    # Batches of one size, the last perhaps a little too large, so that one environment serves.
    worlds = math.ceil(episodes / math.ceil(episodes / (64 if spec.slow else 1024)))
    with closing(registry.batch_env(name, worlds, device, **options)) as game:
        batches = [first_episodes(game, loaded, seed + at) for at in range(0, episodes, worlds)]
    results = {
        key: torch.cat([batch[key] for batch in batches])[:episodes].double() for key in batches[0]
    }
    for key, values in results.items():
        if not values.isfinite().all():
            raise HideSeekError(f"{name} gave a {key} that is not finite.")

    def summary(measure: Any) -> dict[str, Any]:
        return {
            "returns": {team: measure(results[f"return_{team}"]) for team in spec.teams},
            "stats": {stat: measure(results[stat]) for stat in spec.stats},
        }

    errors = summary(
        lambda values: float(values.std() / math.sqrt(episodes)) if episodes > 1 else None
    )
    means = summary(lambda values: float(values.mean()))
    return {"env": name, "episodes": episodes, **means, "standard_errors": errors}
