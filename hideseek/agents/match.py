"""Players meeting in an environment."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import torch
from torch import Tensor

from hideseek.agents.players import Player
from hideseek.agents.tally import Tally
from hideseek.envs import registry
from hideseek.envs.contract import BatchEnv, Step, View
from hideseek.errors import InputError

LONGEST_EPISODE = 100_000
"""Steps, in an environment that states no limit on its episodes."""


def play(
    env: BatchEnv, players: Sequence[Player], seed: int
) -> tuple[View, Iterator[tuple[Step, Tensor]]]:
    """Reset `env`. Return the first view, and endless steps, each with who was present before it.

    Args:
        players: one for every team, or one for all.
    """
    slots = env.spec.team_slots
    if len(players) not in (1, len(slots)):
        raise InputError(f"Give one player, or one for each of {', '.join(slots)}.")
    first_view = env.reset(seed)
    generator = torch.Generator(env.device).manual_seed(seed)
    actors = [
        (players[index % len(players)].actor(env, team, generator), slots[team])
        for index, team in enumerate(slots)
    ]

    def steps() -> Iterator[tuple[Step, Tensor]]:
        view, starts = first_view, torch.ones_like(first_view.present)
        while True:
            actions = [act(view.of_agents(own), starts[:, own].contiguous()) for act, own in actors]
            present = view.present.clone()
            step = env.advance(torch.cat(actions, 1))
            view, starts = step.view, step.starts(present)
            yield step, present

    return first_view, steps()


def first_endings(
    env: BatchEnv, players: Sequence[Player], seed: int
) -> Iterator[tuple[Step, Tensor, Tensor]]:
    """Like `play` until every world has ended once, adding [world] which just did so.

    Taking episodes as they finish, from whichever world, would favour short ones.
    """
    playing = torch.ones(env.worlds, dtype=torch.bool, device=env.device)
    limit = env.spec.episode_steps or LONGEST_EPISODE
    for step, present in itertools.islice(play(env, players, seed)[1], limit):
        yield step, present, playing & step.ended
        playing &= ~step.ended
        if not playing.any():
            return
    raise InputError(f"An episode did not end in {limit:,} steps; give it a time limit.")


def first_episodes(env: BatchEnv, players: Sequence[Player], seed: int) -> dict[str, Tensor]:
    """Return each `Tally` name's [world] results, from the first episode of every world."""
    tally = Tally(env)
    results = torch.zeros(env.worlds, len(tally.names), device=env.device)
    for step, present, first in first_endings(env, players, seed):
        tally.add(step.reward, present)
        results += tally.close(step).where(first[:, None], 0)
    return dict(zip(tally.names, results.cpu().T, strict=True))


def open_batch(
    name: str, options: Mapping[str, Any], episodes: int, device: str | torch.device
) -> BatchEnv:
    """Return an environment of a good size for `many_episodes` to play so many in."""
    with closing(registry.batch_env(name, 1, device, **options)) as sample:
        most = 64 if sample.spec.slow else 1024
    # Batches of one size, the last perhaps a little too large, so that one environment serves.
    return registry.batch_env(
        name, math.ceil(episodes / math.ceil(episodes / most)), device, **options
    )


def many_episodes(
    env: BatchEnv, players: Sequence[Player], seed: int, episodes: int
) -> dict[str, Tensor]:
    """Return each `Tally` name's [episode] results. Episode `i` has the layout of `seed + i`."""
    batches = [first_episodes(env, players, seed + at) for at in range(0, episodes, env.worlds)]
    return {
        key: torch.cat([batch[key] for batch in batches])[:episodes].double() for key in batches[0]
    }
