"""Recording an episode, with what the networks attended to and expected."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from hideseek.agents.match import play
from hideseek.agents.players import Player, TrainedPlayer
from hideseek.agents.tally import Tally
from hideseek.envs.contract import BatchEnv, View
from hideseek.errors import InputError
from hideseek.replay import Replay, Scene

LONGEST_RECORDING = 500
"""Steps, in an environment that states no limit on its episodes."""


class Recording:
    """One episode of world 0, which grows as it is played."""

    def __init__(self, env: BatchEnv, players: Sequence[Player], seed: int, title: str) -> None:
        if not env.prepare_to_record():
            raise InputError(
                "This environment cannot be recorded: it has no rgb_array render mode."
            )
        self._env, self._players = env, players
        first, self._steps = play(env, players, seed)
        self.replay = Replay(env.setting(title), [env.scene()])
        self.results: dict[str, float] = {}
        """Its returns and statistics, once it has ended."""
        self._views: list[View] = []
        self._keep(first)

    def _keep(self, view: View) -> None:
        if isinstance(self.replay.scenes[0], Scene):
            self._views.append(view.map(lambda tensor: tensor[:1].clone()))

    def grow(self) -> Iterator[Replay]:
        """Play the episode, yielding the replay after each step."""
        env, tally = self._env, Tally(self._env)
        limit = env.spec.episode_steps or LONGEST_RECORDING
        for step, present in itertools.islice(self._steps, limit):
            ended = bool(step.ended[0])
            tally.add(step.reward, present)
            self.replay.scenes.append(env.scene(final=ended))
            self._keep(step.final if ended else step.view)
            yield self.replay
            if ended:
                self.results = dict(zip(tally.names, tally.close(step)[0].tolist(), strict=True))
                return

    def finish(self) -> Replay:
        """Play to the end, and add attention and values for the teams that have networks."""
        for _ in self.grow():
            pass
        if not self._views:
            return self.replay
        env, scenes = self._env, self.replay.scenes
        # Neither depends on memory, so all steps pass through at once, as if they were worlds.
        rows = map(torch.cat, zip(*(view.tensors() for view in self._views), strict=True))
        views = self._views[0].map(lambda _: next(rows))
        attention = torch.zeros(len(scenes), *scenes[0].sees.shape)
        value = torch.full(attention.shape[:2], torch.nan)
        for player, (team, slots) in zip(
            itertools.cycle(self._players), env.spec.team_slots.items()
        ):
            if isinstance(player, TrainedPlayer):
                for name, weights in player.attention(team, views.of_agents(slots)).items():
                    if (bodies := env.bodies_in(name)) is not None:
                        index: Tensor = bodies[slots].expand_as(weights)
                        attention[:, slots].scatter_add_(-1, index, weights.float().cpu())
                value[:, slots] = player.value(env.spec, views)[:, slots]
        extras = {"attention": attention.half(), "value": value}
        known = {name: rows.numpy() for name, rows in extras.items() if rows.nan_to_num().any()}
        return replace(
            self.replay,
            scenes=[
                scene._replace(**{name: rows[at] for name, rows in known.items()})
                for at, scene in enumerate(scenes)
            ],
        )


def record(env: BatchEnv, players: Sequence[Player], seed: int, title: str) -> Replay:
    return Recording(env, players, seed, title).finish()
