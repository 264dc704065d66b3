"""Playing the worlds for a while and keeping what happened."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from operator import itemgetter
from typing import NamedTuple

import torch
from torch import Tensor

from hideseek.agents.actions import playable
from hideseek.agents.checkpoint import prefixed, section
from hideseek.agents.critic import Critic
from hideseek.agents.players import TrainedPlayer
from hideseek.agents.tally import Tally
from hideseek.envs.contract import BatchEnv, Tensors, View
from hideseek.training.compute import Compute
from hideseek.training.league.opponents import Opponents
from hideseek.training.model import Model

VALUE_BLOCK = 2560
"""World-steps that the critic values at once: about what fits in a CPU's cache."""


class Rollout(NamedTuple):
    """Every tensor is [time, world, ...], and per-agent ones are [time, world, agent, ...]."""

    view: View
    starts: Tensor
    """The observation starts an episode, so memory was cleared before reading it."""
    actions: Tensor
    log_probability: Tensor
    reward: Tensor
    terminated: Tensor
    truncated: Tensor
    value: Tensor
    """One step longer than the rest: it ends with the value of the view after the last step."""
    final_value: Tensor
    memory: Tensor
    """[chunk, world, agent, size] before the first step of each chunk."""

    def tensors(self) -> list[Tensor]:
        return [*self.view.tensors(), *self[1:]]


def new_rollout(
    view: View, memory: Tensor, action_width: int, steps: int, chunk_steps: int
) -> Rollout:
    """Return zeroed storage for `steps` steps that are like `view` and `memory`."""

    def zeros(like: Tensor, length: int = steps) -> Tensor:
        return like.new_zeros(length, *like.shape)

    flag, number = view.present, view.present.float()
    return Rollout(
        view=view.map(zeros),
        starts=zeros(flag),
        actions=number.new_zeros(steps, *flag.shape, action_width),
        log_probability=zeros(number),
        reward=zeros(number),
        terminated=zeros(flag),
        truncated=zeros(flag),
        value=zeros(number, steps + 1),
        final_value=zeros(number),
        memory=zeros(memory, steps // chunk_steps),
    )


def _act(
    model: Model, view: View, memory: Tensor, starts: Tensor, noise: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Return every agent's action, its log-probability, and its next memory."""
    parts = []
    for policy, slots in model.lineup():
        distribution, recalled = policy(view.of_agents(slots), memory[:, slots], starts[:, slots])
        actions = distribution.sample(noise[:, slots])
        parts.append((actions, distribution.log_probability(actions), recalled))
    actions, log_probability, memory = (torch.cat(part, 1) for part in zip(*parts, strict=True))
    return actions, log_probability, memory


class Collector:
    """Fills one rollout after another. Episodes and memory carry over between them."""

    def __init__(
        self,
        env: BatchEnv,
        model: Model,
        compute: Compute,
        steps: int,
        chunk_steps: int,
        seed: int,
        opponents: Opponents | None = None,
        leftover_worlds: int = 0,
    ) -> None:
        self.env, self.model, self._chunk_steps = env, model, chunk_steps
        self._act, self._value_of_block = compute.wrap(_act), compute.wrap(Critic.value)
        self._value = compute.wrap(Critic.value, compiled=False)
        self.opponents = opponents
        if leftover_worlds:
            env.keep_leftovers(leftover_worlds)
        self.reported = slice(leftover_worlds, (opponents and opponents.first_world) or env.worlds)
        """The worlds whose results are reported: ordinary self-play, or the pool's if all are."""
        self.restart(seed)
        width = env.spec.actions.width
        self.rollout = new_rollout(self.view, self.memory, width, steps, chunk_steps)

    def restart(self, seed: int) -> None:
        """Abandon the episodes in progress."""
        self.view = self.env.reset(seed)
        self.memory = self.model.lineup()[0][0].new_memory(*self.view.present.shape)
        self.starts = self.view.present.new_ones(self.view.present.shape)
        self.tally = Tally(self.env)
        if self.opponents:
            self.opponents.restart()

    @torch.no_grad()
    def warm_up(self, past_self: TrainedPlayer | None = None) -> None:
        """Compile the networks' part of `collect`, changing nothing."""
        with self._acting_threads():
            noise = self.rollout.actions[0].clone()
            self._act(self.model, self.view, self.memory, self.starts, noise)
            if self.opponents and past_self:
                self.opponents.warm_up(past_self, self.view, self.starts, noise)
        self._fill_values()

    @torch.no_grad()
    def collect(self, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Fill `rollout`. Return each world's count of episodes, and `reported` `Tally` sums."""
        with self._acting_threads():
            episodes, results = self._play(generator)
        self._fill_values()
        return episodes, results

    @contextmanager
    def _acting_threads(self) -> Iterator[None]:
        """torch's idle threads spin, which would take cores from a slow environment's processes."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1 if self.env.spec.slow else threads)
        try:
            yield
        finally:
            torch.set_num_threads(threads)

    def _play(self, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        env, rollout, critic = self.env, self.rollout, self.model.critic
        on_cpu = env.device.type == "cpu"
        episodes = torch.zeros(env.worlds, dtype=torch.int64, device=env.device)
        results = torch.zeros(len(self.tally.names), dtype=torch.float64, device=env.device)
        stored, opponents = rollout.view.tensors(), self.opponents
        if opponents:
            opponents.draw(generator)
        for time in range(len(rollout.reward)):
            # Copied now, because the environment reuses its tensors.
            torch._foreach_copy_([tensor[time] for tensor in stored], self.view.tensors())
            rollout.starts[time] = self.starts
            if time % self._chunk_steps == 0:
                rollout.memory[time // self._chunk_steps] = self.memory
            noise = torch.rand(rollout.actions.shape[1:], generator=generator, device=env.device)
            actions, rollout.log_probability[time], self.memory = self._act(
                self.model, self.view, self.memory, self.starts, noise
            )
            rollout.actions[time] = actions
            if opponents:
                # Only the learner's own actions may enter the policy's loss.
                opponents.act(self.view, self.starts, noise, actions, rollout.view.active[time])

            step = env.advance(playable(actions, env.spec.actions))
            present = rollout.view.present[time]
            rollout.reward[time] = step.reward
            rollout.terminated[time], rollout.truncated[time] = step.terminated, step.truncated
            self.view, self.starts = step.view, step.starts(present)
            self.tally.add(step.reward, present)
            # Asking a GPU whether anything ended would stall it, so there the work is always done.
            if env.spec.truncates and (not on_cpu or step.truncated.any()):
                rollout.final_value[time] = self._value(critic, step.final)
            if not on_cpu or step.ended.any():
                closed = self.tally.close(step)
                episodes += step.ended
                results += closed[self.reported].sum(0)
                if opponents:
                    opponents.credit(closed[:, : len(env.spec.teams)], step.ended)
        return episodes, results

    def _fill_values(self) -> None:
        """Value the stored views several steps at a time, which is faster than while acting."""
        rollout, critic = self.rollout, self.model.critic
        steps = len(rollout.reward)
        most = max(VALUE_BLOCK // self.env.worlds, 1)
        block = max(size for size in range(1, most + 1) if steps % size == 0)
        for start in range(0, steps, block):
            views = rollout.view.map(itemgetter(slice(start, start + block)))
            rollout.value[start : start + block] = self._value_of_block(critic, views)
        rollout.value[-1] = self._value(critic, self.view)

    def _carried(self) -> Tensors:
        tally = self.tally
        return {
            "memory": self.memory,
            "starts": self.starts,
            "earned": tally.earned,
            "played": tally.played,
        }

    def get_state(self) -> Tensors:
        seated = prefixed("opponents", self.opponents.get_state()) if self.opponents else {}
        return self._carried() | prefixed("env", self.env.get_state()) | seated

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        for name, tensor in self._carried().items():
            tensor.copy_(state[name])
        self.view = self.env.set_state(section(state, "env"))
        if self.opponents:
            self.opponents.set_state(section(state, "opponents"))
