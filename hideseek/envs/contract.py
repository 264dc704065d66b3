"""The batch environment: the one interface that the trainer and the players use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import NamedTuple

import torch
from torch import Tensor

from hideseek.envs.spec import Actions, Entities, Fields, Image, Spec, mask_name
from hideseek.envs.stages import Stage
from hideseek.errors import InputError
from hideseek.replay import Frame, Scene, Setting

Tensors = dict[str, Tensor]


class View(NamedTuple):
    """What there is to know before acting."""

    observations: Tensors
    """[world, agent, ...] for each field and mask of `Spec.observations`."""
    state: Tensors
    """[world, ...] for each field and mask of `Spec.state`."""
    present: Tensor
    """[world, agent] bool: the slot holds an agent whose episode is still going."""
    active: Tensor
    """[world, agent] bool: present, and its next action counts."""
    action_mask: Tensor | None = None
    """[world, agent, option] bool, true where legal: the options of all choices, end to end."""

    def map(self, change: Callable[[Tensor], Tensor]) -> "View":
        return View(
            {name: change(value) for name, value in self.observations.items()},
            {name: change(value) for name, value in self.state.items()},
            change(self.present),
            change(self.active),
            None if self.action_mask is None else change(self.action_mask),
        )

    def tensors(self) -> list[Tensor]:
        masks = [] if self.action_mask is None else [self.action_mask]
        return [
            *self.observations.values(),
            *self.state.values(),
            self.present,
            self.active,
            *masks,
        ]

    def of_agents(self, slots: slice) -> "View":
        """Return what the agents in some slots know, which leaves out the state."""
        index = (slice(None),) * (self.present.ndim - 1) + (slots,)
        return self._replace(state={}).map(lambda value: value[index])


def blank_view(spec: Spec, device: torch.device, worlds: int = 1) -> View:
    """Return a view of zeros, with the shapes and types that `spec` calls for."""

    def zeros(dtype: torch.dtype, *shape: int) -> Tensor:
        return torch.zeros(worlds, *shape, dtype=dtype, device=device)

    def tensors(fields: Fields, *leading: int) -> Tensors:
        result = {}
        for name, field in fields.items():
            dtype = torch.uint8 if isinstance(field, Image) else torch.float32
            result[name] = zeros(dtype, *leading, *field.shape)
            if isinstance(field, Entities):
                result[mask_name(name)] = zeros(torch.bool, *leading, field.count)
        return result

    options = sum(spec.actions.choices)
    return View(
        tensors(spec.observations, spec.agents),
        tensors(spec.state),
        present=zeros(torch.bool, spec.agents),
        active=zeros(torch.bool, spec.agents),
        action_mask=zeros(torch.bool, spec.agents, options) if spec.actions.masked else None,
    )


def random_actions(space: Actions, view: View, generator: torch.Generator) -> Tensor:
    """Return [world, agent, width] actions, uniform over the legal ones."""
    options = sum(space.choices)
    shape = (*view.present.shape, options + space.continuous)
    draws = torch.rand(shape, generator=generator, device=generator.device)
    if view.action_mask is not None:
        draws[..., :options] += view.action_mask
    *choices, values = draws.split([*space.choices, space.continuous], -1)
    actions = torch.cat([*(each.argmax(-1, keepdim=True) for each in choices), 2 * values - 1], -1)
    return actions if space.continuous else actions.int()


class Step(NamedTuple):
    """The outcome of one action by every agent. The next step overwrites its tensors."""

    view: View
    """What to act on next. In a world that ended, this is the start of its next episode."""
    reward: Tensor
    """[world, agent] float32."""
    terminated: Tensor
    """[world, agent] bool: this action ended the agent's episode, and no value is left."""
    truncated: Tensor
    """[world, agent] bool: the agent's episode was cut off after this action."""
    ended: Tensor
    """[world] bool: play is over for everyone, and the world has reset itself."""
    final: View
    """The view before that reset. Valid in worlds that ended or have a truncated agent."""
    stats: Tensor
    """[world, statistic] float32. Valid in worlds that ended."""

    def starts(self, was_present: Tensor) -> Tensor:
        """Return [world, agent] bool: the slot's observation in `view` starts a new life.

        Args:
            was_present: `present` of the view that was acted on.
        """
        return self.terminated | self.truncated | self.ended[:, None] | ~was_present


def check_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) <= 2**62:
        raise InputError(f"seed must be a whole number from 0 to 2**62, got {seed!r}.")
    return int(seed)


class BatchEnv(ABC):
    """Many worlds that step together, each resetting itself when it ends."""

    spec: Spec
    worlds: int
    device: torch.device
    stages: tuple[Stage, ...] = ()
    """Strategies that may emerge in training, in order."""

    @abstractmethod
    def reset(self, seed: int) -> View:
        """Start every world afresh. World `i` plays as a lone world would with `seed + i`."""

    @abstractmethod
    def advance(self, actions: Tensor) -> Step:
        """Apply [world, agent, `Actions.width`] actions that are known to be valid."""

    @abstractmethod
    def get_state(self) -> Tensors:
        """Return a copy of everything that decides the future, random streams included."""

    @abstractmethod
    def set_state(self, state: Mapping[str, Tensor]) -> View:
        """Go back to a state from `get_state`."""

    def step(self, actions: object) -> Step:
        """Check and apply [world, agent, `Actions.width`] actions. Bad ones change nothing."""
        return self.advance(self._checked(actions))

    def warm_up(self) -> None:  # noqa: B027
        """Do any compiling that the first steps would otherwise do, changing nothing."""

    def keep_leftovers(self, worlds: int) -> None:
        """From now on, start objects in the first `worlds` where their last episode left bodies."""
        raise InputError("leftover_share needs a game on the physics engine; leave it at 0.")

    def own_fault(self) -> str | None:
        """For `hideseek check`: describe anything wrong just now that the tensors cannot show."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release any processes or windows."""

    def prepare_to_record(self) -> bool:
        """Say whether `scene` and `setting` will work after the next reset."""
        return False

    def scene(self, final: bool = False) -> Scene | Frame:
        """Return a picture of world 0: as it is, or as it was just before its last reset."""
        raise NotImplementedError

    def bodies_in(self, field: str) -> Tensor | None:
        """Return [agent, entity] which of a scene's bodies each row of an observed set is."""
        return None

    def setting(self, title: str) -> Setting:
        """Return what a viewer needs to know besides the scenes."""
        raise NotImplementedError

    def _checked(self, given: object) -> Tensor:
        space = self.spec.actions
        shape = (self.worlds, self.spec.agents, space.width)
        try:
            actions = torch.as_tensor(given, device=self.device)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"Actions must be numbers shaped {shape}: {error}.") from None
        if actions.shape != shape:
            raise InputError(
                f"Actions must be shaped [world, agent, action] = {shape}, "
                f"got {tuple(actions.shape)}."
            )
        chosen = actions[..., : len(space.choices)]
        legal = (chosen >= 0) & (chosen < torch.tensor(space.choices, device=self.device))
        if actions.is_floating_point():
            if not actions.isfinite().all():
                raise InputError("Actions must be finite numbers.")
            legal &= chosen == chosen.round()
        if not legal.all():
            world, agent, column = (~legal).nonzero()[0].tolist()
            raise InputError(
                f"Action {column} of agent {agent} in world {world} must be a whole number from "
                f"0 to {space.choices[column] - 1}, got {chosen[world, agent, column].item()}."
            )
        return actions
