"""Measuring players over many episodes."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from hideseek import plugins
from hideseek.agents.match import first_endings, many_episodes, open_batch
from hideseek.agents.players import Player, TrainedPlayer, load_player, load_policy
from hideseek.envs import registry
from hideseek.envs.arena.env import ArenaEnv
from hideseek.envs.spec import mask_name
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
    with closing(open_batch(name, options, episodes, device)) as game:
        spec, results = game.spec, many_episodes(game, loaded, seed, episodes)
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


def final_places(checkpoint: Path, trust: bool = False, episodes: int = 400) -> dict[str, NDArray]:
    """Return [thing, 2] where each team's agents, the boxes and the ramps end self-play, in m."""
    player = load_policy(checkpoint, trust=trust)
    name, options = choose_game([player], None, {}, trust)
    with closing(registry.batch_env(name, episodes, **options)) as game:
        if not isinstance(game, ArenaEnv):
            return {}
        kinds = {team: ("agents", slots) for team, slots in game.spec.team_slots.items()}
        kinds |= {
            kind: (kind, slice(None)) for kind in ("boxes", "ramps") if kind in game.spec.state
        }
        places: dict[str, list[torch.Tensor]] = {kind: [] for kind in kinds}
        for step, _, ended in first_endings(game, [player], 0):
            for kind, (field, slots) in kinds.items() if ended.any() else ():
                exists = step.final.state[mask_name(field)][:, slots] & ended[:, None]
                places[kind].append(step.final.state[field][:, slots, :2][exists])
    return {kind: torch.cat(parts).numpy() for kind, parts in places.items()}
