"""Things that choose actions: trained policies, random play and scripts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor

from hideseek.agents.actions import Distribution, playable
from hideseek.agents.checkpoint import Checkpoint, Header, section
from hideseek.agents.critic import Critic
from hideseek.agents.encoder import Encoder
from hideseek.agents.policy import Policy
from hideseek.agents.scripted import ScriptedPlayer
from hideseek.envs.contract import BatchEnv, Tensors, View, random_actions
from hideseek.envs.spec import Entities, Spec
from hideseek.errors import InputError

Actor = Callable[[View, Tensor], Tensor]
"""Takes one team's view and its [world, agent] `starts`; returns [world, agent, width] actions."""


class Player(Protocol):
    def actor(self, env: BatchEnv, team: str, generator: torch.Generator) -> Actor:
        """Return a fresh actor for one team of `env`, which draws from `generator`."""


class RandomPlayer:
    """Uniform over legal actions."""

    def actor(self, env: BatchEnv, team: str, generator: torch.Generator) -> Actor:
        return lambda view, starts: random_actions(env.spec.actions, view, generator)


class TrainedPlayer:
    """The policies of a checkpoint: a frozen copy, with normalisers of its own."""

    def __init__(self, checkpoint: Checkpoint, greedy: bool = False) -> None:
        self.header: Header = checkpoint.header
        self.greedy, self._critic_weights = greedy, section(checkpoint.tensors, "critic")
        header = self.header
        self.policies: dict[str, Policy] = {}
        """Each team's policy."""
        for index, team in enumerate(header.spec.teams):
            with torch.random.fork_rng(devices=[]):
                policy = Policy(header.spec, header.network).requires_grad_(False)
            weights = section(checkpoint.tensors, f"policies.{index if header.per_team else 0}")
            try:
                policy.load_state_dict(weights)
            except RuntimeError:
                raise InputError("The checkpoint's weights do not match its header.") from None
            self.policies[team] = policy

    def mind(self, env: BatchEnv, team: str) -> Callable[[View, Tensor], Distribution]:
        """Like `actor`, but it returns what it would draw the actions from."""
        self._check_fit(env.spec, team)
        policy = self.policies[team].to(env.device)
        memory = policy.new_memory(env.worlds, env.spec.teams[team])

        def think(view: View, starts: Tensor) -> Distribution:
            nonlocal memory
            distribution, memory = policy(view, memory, starts)
            return distribution

        return think

    def actor(self, env: BatchEnv, team: str, generator: torch.Generator) -> Actor:
        think = self.mind(env, team)

        def act(view: View, starts: Tensor) -> Tensor:
            distribution = think(view, starts)
            if self.greedy:
                return playable(distribution.mode(), env.spec.actions)
            shape = (*starts.shape, env.spec.actions.width)
            noise = torch.rand(shape, generator=generator, device=env.device)
            return playable(distribution.sample(noise), env.spec.actions)

        return act

    def attention(self, team: str, view: View) -> Tensors:
        """Return [..., agent, entity] weights for each set. A user's own encoder gives none."""
        policy = self.policies[team]
        if not isinstance(policy.encoder, Encoder):
            return {}
        return policy.encoder.attention_weights(policy.normalizer(view.observations, view.present))

    def value(self, spec: Spec, view: View) -> Tensor:
        """Return the critic's [..., agent] values, or NaN in a game whose state it cannot read."""
        own = self.header.spec
        with torch.random.fork_rng(devices=[]):
            critic = Critic(
                replace(own, teams=spec.teams, state=own.state | spec.state), self.header.network
            )
        shapes = [
            {key: each[key].shape for key in each}
            for each in (critic.state_dict(), self._critic_weights)
        ]
        if shapes[0] != shapes[1] or list(spec.teams) != list(own.teams):
            return torch.full(view.present.shape, torch.nan)
        critic.load_state_dict(self._critic_weights)
        return critic.requires_grad_(False).to(view.present.device).value(view)

    def _check_fit(self, spec: Spec, team: str) -> None:
        """Sets may have other counts, or be absent. Everything else must be as in training."""
        own = self.header.spec

        def layout(spec: Spec, sets: bool) -> set[tuple[object, ...]]:
            return {
                (name, field.size) if isinstance(field, Entities) else (name, field)
                for name, field in spec.observations.items()
                if isinstance(field, Entities) == sets
            }

        misfits = (layout(spec, False) ^ layout(own, False)) | (
            layout(spec, True) - layout(own, True)
        )
        if misfits or spec.actions != own.actions or team not in own.teams:
            part = f"observation {min(str(key[0]) for key in misfits)!r}" if misfits else None
            raise InputError(
                f"A policy trained on {self.header.env} cannot play this environment: "
                f"it was not trained with its {part or 'actions or teams'}."
            )


@dataclass(frozen=True)
class Overruled:
    """A player, except that one agent of world 0 does as it is told."""

    player: Player
    slot: int
    ask: Callable[[], list[int]]

    def actor(self, env: BatchEnv, team: str, generator: torch.Generator) -> Actor:
        act, slots = self.player.actor(env, team, generator), env.spec.team_slots[team]

        def overrule(view: View, starts: Tensor) -> Tensor:
            actions = act(view, starts)
            actions[0, self.slot - slots.start] = torch.tensor(self.ask())
            return actions

        return overrule if slots.start <= self.slot < slots.stop else act


def load_policy(path: str | Path, greedy: bool = False, trust: bool = False) -> TrainedPlayer:
    """Load a checkpoint, or the latest one of a run folder.

    Args:
        trust: import the plug-in network that it names, even if you have not trained with that.
    """
    checkpoint = Checkpoint.load(Path(path))
    checkpoint.header.require_trust("encoder", trust)
    return TrainedPlayer(checkpoint, greedy)


def load_player(name: str | Path, greedy: bool = False, trust: bool = False) -> Player:
    """Resolve "random", "scripted", a run folder or a checkpoint."""
    if name == "random":
        return RandomPlayer()
    return ScriptedPlayer() if name == "scripted" else load_policy(name, greedy, trust)
