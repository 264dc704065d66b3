"""The batch environment made of shards."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor

from hideseek.envs.contract import BatchEnv, Step, Tensors, View, check_seed
from hideseek.envs.foreign.drivers import drive
from hideseek.envs.foreign.layout import STATE, Arrays
from hideseek.envs.foreign.shard import Recipe, Shard
from hideseek.envs.foreign.worker import Local, Remote
from hideseek.envs.hardware import require_memory
from hideseek.errors import InputError
from hideseek.replay import Setting

WORTH_A_PROCESS = 0.001
"""Seconds of stepping that a process must be given to repay the messages to and from it."""


def _step_seconds(shard: Shard) -> float:
    """Time a lone world, which always takes its first legal options."""
    space, times = shard.layout.spec.actions, []
    view = shard.restore(np.zeros((1, 2), np.int64), [np.zeros(0)])
    for _ in range(7):
        actions = np.zeros((*view["present"].shape, space.width), np.float32)
        legal = np.split(view["legal"], np.cumsum(space.choices, dtype=int), -1)[:-1]
        for column, options in enumerate(legal):
            actions[..., column] = options.argmax(-1)
        started = time.perf_counter()
        shard.step(actions)
        times.append(time.perf_counter() - started)
    return float(np.median(times))


class ForeignEnv(BatchEnv):
    def __init__(
        self, recipe: Recipe, sample: Any, worlds: int, device: torch.device, processes: int = 0
    ) -> None:
        """Args: processes: how many step the worlds, this one included; 0 decides by timing."""
        if not isinstance(processes, int) or not 0 <= processes <= 1024:
            raise InputError(f"processes must be a whole number up to 1,024, got {processes!r}.")
        drive(sample).env.close()
        self.worlds, self.device, self._recipe = worlds, device, recipe
        lone = Shard(recipe, 1)
        self.spec = lone.layout.spec
        if worlds > 1:
            self._require_memory(lone)
            worth = int(worlds * _step_seconds(lone) / WORTH_A_PROCESS)
            processes = processes or min(worth, torch.get_num_threads())
            lone.close()
        parts = np.array_split(np.arange(worlds), min(max(processes, 1), worlds))
        self._rows = [slice(part[0], part[-1] + 1) for part in parts]
        remotes = [Remote(recipe, len(part)) for part in parts[1:]]
        self._local = Local(lone if worlds == 1 else Shard(recipe, len(parts[0])))
        self._shards: list[Local | Remote] = [self._local, *remotes]
        self._final = self._view_of(self._tensors([lone.layout.new_view(worlds)]))
        self._blank_finals = [lone.layout.new_view(len(part)) for part in parts]
        self._started = False

    def _require_memory(self, lone: Shard) -> None:
        process, copies = psutil.Process(), min(self.worlds, 4)
        before = process.memory_info().rss
        several = Shard(self._recipe, copies)
        each = (process.memory_info().rss - before) // copies
        several.close()
        each = max(each, 4096) + 4 * sum(array.nbytes for array in lone.view.values())
        require_memory(
            each * self.worlds, torch.device("cpu"), f"A batch of {self.worlds:,} worlds"
        )

    def _call(self, method: str, *by_world: Any) -> list[Any]:
        for shard, rows in zip(self._shards, self._rows, strict=True):
            shard.ask(method, *(argument[rows] for argument in by_world))
        return [shard.reply() for shard in self._shards]

    def _tensors(self, parts: list[Arrays]) -> Tensors:
        return {
            name: torch.from_numpy(np.concatenate([part[name] for part in parts])).to(self.device)
            for name in parts[0]
        }

    def _view_of(self, tensors: Tensors) -> View:
        return View(
            {name: tensors[name] for name in self.spec.observations},
            {name: tensors[STATE + name] for name in self.spec.state},
            tensors["present"],
            tensors["active"],
            tensors["legal"] if self.spec.actions.masked else None,
        )

    def reset(self, seed: int) -> View:
        streams = np.zeros((self.worlds, 2), np.int64)
        streams[:, 0] = check_seed(seed) + np.arange(self.worlds)
        return self._restore(streams, [np.zeros(0)] * self.worlds)

    def _restore(self, streams: np.ndarray, histories: list[np.ndarray]) -> View:
        self._started = True
        return self._view_of(self._tensors(self._call("restore", streams, histories)))

    def advance(self, actions: Tensor) -> Step:
        if not self._started:
            raise InputError("Call reset(seed) before the first step.")
        views, outcomes, finals = zip(
            *self._call("step", actions.float().cpu().numpy()), strict=True
        )
        if any(finals):
            parts = [
                final or blank for final, blank in zip(finals, self._blank_finals, strict=True)
            ]
            self._final = self._view_of(self._tensors(parts))
        view = self._view_of(self._tensors(list(views)))
        return Step(view=view, final=self._final, **self._tensors(list(outcomes)))

    def get_state(self) -> Tensors:
        streams, histories = zip(*self._call("save"), strict=True)
        episodes = [episode for part in histories for episode in part]
        actions = np.array([rows for episode in episodes for rows in episode], np.float32)
        return {
            "streams": torch.from_numpy(np.concatenate(streams)),
            "lengths": torch.tensor([len(episode) for episode in episodes]),
            "actions": torch.from_numpy(actions).view(
                -1, self.spec.agents, self.spec.actions.width
            ),
        }

    def set_state(self, state: Mapping[str, Tensor]) -> View:
        """Play each episode back from its seed. That is exact if the environment repeats."""
        if (
            state.keys() != {"streams", "lengths", "actions"}
            or len(state["streams"]) != self.worlds
        ):
            raise InputError("The state fits another game or batch size.")
        histories = [part.numpy() for part in state["actions"].split(state["lengths"].tolist())]
        return self._restore(state["streams"].numpy(), histories)

    def own_fault(self) -> str | None:
        return self._local.shard.fault()

    def prepare_to_record(self) -> bool:
        shard = self._local.shard
        if "rgb_array" not in shard.drivers[0].env.metadata.get("render_modes", ()):
            return False
        if not shard.drawn:
            shard.close()
            self._local.shard, self._started = Shard(self._recipe, len(shard.drivers), True), False
        return True

    def scene(self, final: bool = False) -> Any:
        return self._local.shard.last_frame if final else self._local.shard.frame()

    def setting(self, title: str) -> Setting:
        rate = self._local.shard.drivers[0].env.metadata.get("render_fps") or 10
        return Setting(title=title, teams=tuple(self.spec.teams), step_seconds=1 / rate)

    def close(self) -> None:
        for shard in self._shards:
            shard.close()
