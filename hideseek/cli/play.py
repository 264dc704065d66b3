import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import tyro

from hideseek.cli.parsing import parse_flags
from hideseek.cli.sources import MatchFlags
from hideseek.cli.watch import WINDOW
from hideseek.errors import InputError, unknown
from hideseek.replay import Replay


@dataclass(frozen=True, kw_only=True)
class Play(MatchFlags):
    """Steer one agent from the keyboard. Players take all the others."""

    source: tyro.conf.Positional[tuple[str, ...]]
    """One or two players, as for eval."""
    agent: str | None = None
    """Such as seeker_0. By default the first."""
    view: Literal["angled", "top"] = "top"


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Play, "play", arguments)
    from hideseek.agents.players import Overruled
    from hideseek.agents.recording import Recording
    from hideseek.envs.arena.env import ArenaEnv
    from hideseek.render import window
    from hideseek.render.painter import Look
    from hideseek.render.pilot import Action, Pilot

    env, players, title = flags.set_up(flags.source)
    if not isinstance(env, ArenaEnv):
        raise InputError("Only games on hideseek's own engine can be played from the keyboard.")
    names, seeds = env.spec.agent_names, itertools.count(flags.seed or 0)
    if flags.agent and flags.agent not in names:
        raise unknown("agent", flags.agent, names)
    slot = names.index(flags.agent or names[0])

    def episode(ask: Callable[[], Action]) -> Iterator[Replay]:
        recording = Recording(
            env, [Overruled(each, slot, ask) for each in players], next(seeds), title
        )
        yield recording.replay
        yield from recording.grow()

    env.reset(0)
    env.warm_up()
    window.show(Pilot(episode, slot, Look(flags.view)), WINDOW)
