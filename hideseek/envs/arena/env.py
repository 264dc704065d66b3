"""A scenario running on the batched engine, as a batch environment."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hideseek.envs.arena import kernels
from hideseek.envs.arena.handling import CHOICES
from hideseek.envs.arena.hooks import explaining_compile_errors, try_in_python
from hideseek.envs.arena.layout import CELL, CELLS, NO_SLOT
from hideseek.envs.arena.leftovers import leave_objects
from hideseek.envs.arena.perception import Perception
from hideseek.envs.arena.removal import Removal
from hideseek.envs.arena.scenario import Scenario
from hideseek.envs.arena.sight import VIEW_DEGREES
from hideseek.envs.arena.state import (
    FIRST_SLOTS,
    as_records,
    as_world,
    check_state,
    new_info,
    new_state,
    word,
    words,
)
from hideseek.envs.contract import BatchEnv, Step, Tensors, View
from hideseek.envs.hardware import require_memory
from hideseek.envs.physics.bodies import BODY, INFO, STEP_SECONDS, SUBSTEPS, World
from hideseek.envs.physics.launch import CpuLauncher, Rule
from hideseek.envs.spec import Actions, Spec
from hideseek.errors import InputError, unknown
from hideseek.replay import SCENE_BODY, Scene, Setting

Launch = Callable[[], None]
ENGINES = ("batched", "pymunk")
_KIND_NAMES = ("", "agents", "boxes", "ramps", "walls", "markers", "doors", "walls")


def _launcher(device: torch.device) -> Any:
    if device.type == "cpu":
        return CpuLauncher()
    try:
        import numba_cuda  # noqa: F401
    except ImportError:
        raise InputError(
            "Simulating on a GPU needs the cuda extra: pip install '.[cuda]', or use device cpu."
        ) from None
    from hideseek.envs.physics.cuda import CudaLauncher

    return CudaLauncher(device)


class ArenaEnv(BatchEnv):
    def __init__(
        self,
        scenario: Scenario,
        worlds: int,
        device: torch.device,
        physics: str = "batched",
        without: str | Sequence[str] = (),
    ) -> None:
        if physics not in ENGINES:
            raise unknown("physics", str(physics), ENGINES)
        if physics == "pymunk" and device.type != "cpu":
            raise InputError("The pymunk engine runs only on the CPU; use device cpu.")
        try_in_python(scenario)
        self.physics, self.stages = physics, tuple(scenario.stages)
        self._removal = Removal(scenario, without, device)
        self.scenario, self.worlds, self.device = scenario, worlds, device
        cpu = torch.device("cpu")
        sample = [*new_state(scenario, 1, cpu).values(), *Perception(scenario, 1, cpu).buffers * 2]
        size = worlds * sum(tensor.nbytes for tensor in sample)
        require_memory(size, device, f"A batch of {worlds:,} worlds")

        self._state = new_state(scenario, worlds, device)
        self._now, self._final = (Perception(scenario, worlds, device) for _ in range(2))
        self.spec = Spec(
            teams=dict(scenario.teams),
            observations=self._now.observations,
            state=self._now.state,
            actions=Actions(CHOICES, ordered=True),
            stats=tuple(scenario.stats),
            episode_steps=scenario.steps,
            truncates=scenario.time_limit_truncates,
            slow=physics == "pymunk",
        )

        def zeros(dtype: torch.dtype, *shape: int) -> Tensor:
            return torch.zeros(worlds, *shape, dtype=dtype, device=device)

        agents = self.spec.agents
        self._actions = zeros(torch.int32, agents, len(CHOICES))
        self._step = Step(
            view=self._now.view,
            reward=zeros(torch.float32, agents),
            terminated=zeros(torch.bool, agents),
            truncated=zeros(torch.bool, agents),
            ended=zeros(torch.bool),
            final=self._final.view,
            stats=zeros(torch.float32, len(scenario.stats)),
        )
        self._first_world = {name: tensor[:1] for name, tensor in self._state.items()}
        self._first_world_at_end = new_state(scenario, 1, device)
        self._steps_since_check: int | None = None
        self._leftover_worlds = 0
        self._bind_kernels()
        self._try_layout()

    def _bind_kernels(self) -> None:
        scenario, state, step = self.scenario, self._state, self._step
        self._launcher = launcher = _launcher(self.device)
        array, new_game = launcher.array, scenario.new_game()
        world = (array(state["info"], INFO), array(state["bodies"], BODY), array(state["sees"]))
        games = array(state["games"], new_game.dtype)
        start = array(words(new_game).to(self.device), new_game.dtype)
        actions, ended = array(self._actions), array(step.ended)
        every = array(torch.ones_like(step.ended))
        outcome = map(array, (step.reward, step.terminated, step.truncated))

        def kernel(rule: Rule, *arrays: Any, private: bool = False) -> Launch:
            return launcher.kernel(rule, *world, *arrays, private=private)

        self._restart = kernel(kernels.restarting(scenario.lay_out), ended, games, start)
        score = kernels.scoring(scenario.score, scenario.time_limit_truncates)
        simulate = kernel(kernels.simulate, actions, private=True)
        if self.physics == "pymunk":
            parts = (kernels.begin_step, kernels.begin_substep, kernels.end_step)
            simulate = partial(self._simulate_with_pymunk, *(kernel(p, actions) for p in parts))
        self._play = [simulate, kernel(score, games, *outcome, ended)]
        if scenario.filter_actions:
            self._play.insert(0, kernel(kernels.filtering(scenario.filter_actions), games, actions))
        self._look_at_ended = kernel(kernels.look_again, ended)
        self._look_at_all = kernel(kernels.look_again, every)
        self._perceive = kernel(kernels.perceive, every, *map(array, self._now.buffers))
        self._perceive_final = kernel(kernels.perceive, ended, *map(array, self._final.buffers))

    def _simulate_with_pymunk(self, begin: Launch, begin_substep: Launch, end: Launch) -> None:
        from hideseek.envs.physics.chipmunk import PymunkWorld

        begin()
        spaces = [PymunkWorld(bodies) for bodies in as_records(self._state["bodies"], BODY)]
        for _ in range(SUBSTEPS):
            begin_substep()
            for space in spaces:
                space.move_in_plane()
        end()

    def _try_layout(self) -> None:
        """Lay out one world alone, so that an impossible layout fails at once in any batch."""
        self._state["info"].copy_(words(new_info(self.scenario, self.worlds, 0)))
        self._step.ended[0] = True
        self._launcher.prepare()
        with explaining_compile_errors():
            self._restart()
        self._check_layouts()

    def reset(self, seed: int) -> View:
        self._state["info"].copy_(words(new_info(self.scenario, self.worlds, seed)))
        self._step.ended.fill_(True)
        self._launcher.prepare()
        self._restart()
        self._removal.apply(self._state)
        self._check_layouts()
        self._steps_since_check = 0
        return self.refresh()

    def advance(self, actions: Tensor) -> Step:
        if self._steps_since_check is None:
            raise InputError("Call reset(seed) before the first step.")
        self._actions.copy_(actions)
        self._launcher.prepare()
        with explaining_compile_errors():
            for launch in self._play:
                launch()
        self._steps_since_check += 1
        # Asking a GPU whether any world ended would stall it, and its idle threads cost little.
        on_gpu = self.device.type == "cuda"
        if on_gpu or self._step.ended.numpy().any():
            self._end_episodes()
            if not on_gpu or self._steps_since_check >= self.scenario.steps:
                self._steps_since_check = 0
                self._check_layouts()
        self._perceive()
        return self._step

    def keep_leftovers(self, worlds: int) -> None:
        self._leftover_worlds = worlds
        info, bodies, sees = (self._state[name][:worlds] for name in ("info", "bodies", "sees"))
        self._left, array = bodies.clone(), self._launcher.array
        world = (array(info, INFO), array(bodies, BODY), array(sees))
        own = (array(self._step.ended[:worlds]), array(self._left, BODY))
        self._leave_objects = self._launcher.kernel(leave_objects, *world, *own)

    def warm_up(self) -> None:
        state = self.get_state()
        self.advance(self._actions)
        self._end_episodes()
        self.set_state(state)

    def _end_episodes(self) -> None:
        stats = self._step.stats
        stats.copy_(self._state["games"].view(torch.float32)[:, : stats.shape[1]])
        for name, tensor in self._first_world.items():
            self._first_world_at_end[name].copy_(tensor)
        self._perceive_final()
        if self._leftover_worlds:
            self._left.copy_(self._state["bodies"][: self._leftover_worlds])
        self._restart()
        if self._leftover_worlds:
            self._leave_objects()
        self._removal.apply(self._state)
        self._look_at_ended()

    def _check_layouts(self) -> None:
        if fault := int(self._state["info"][:, word(INFO, "fault")].max()):
            kind = _KIND_NAMES[fault % NO_SLOT]
            if fault >= NO_SLOT:
                raise InputError(f"lay_out adds more {kind} than the scenario declares.")
            raise InputError(
                f"The layout is impossible: {kernels.REDRAWS:,} attempts found no room for all "
                f"the {kind}; ask for fewer {kind} or other bodies."
            )

    def get_state(self) -> Tensors:
        return {name: tensor.clone() for name, tensor in self._state.items()}

    def set_state(self, state: Mapping[str, Tensor]) -> View:
        check_state(self.scenario, self._state, state)
        for name, tensor in self._state.items():
            tensor.copy_(state[name])
        self._steps_since_check = 0
        self._launcher.prepare()
        self._perceive()
        return self._now.view

    def world(self, index: int) -> World:
        """Return one world for plain Python. On the CPU it is live: edit it, then `refresh`."""
        rows = {name: tensor[index : index + 1] for name, tensor in self._state.items()}
        return as_world(rows)

    def refresh(self) -> View:
        """Work out sight and observations again, after bodies were moved by hand."""
        self._launcher.prepare()
        self._look_at_all()
        self._perceive()
        return self._now.view

    def prepare_to_record(self) -> bool:
        return True

    def scene(self, final: bool = False) -> Scene:
        world = as_world(self._first_world_at_end if final else self._first_world)
        bodies = np.asarray(world.bodies)[list(SCENE_BODY.names or ())].astype(SCENE_BODY)
        return Scene(bodies, world.sees.copy(), int(world.info.step))

    def bodies_in(self, field: str) -> Tensor | None:
        agents, scenario = self.spec.agents, self.scenario
        rows = torch.arange(self.spec.observations[field].shape[0]).expand(agents, -1)
        if field == "agents":  # Each leaves itself out.
            return rows + (rows >= torch.arange(agents)[:, None])
        return rows + int(new_info(scenario, 1, 0)[0][FIRST_SLOTS[field]])

    def setting(self, title: str) -> Setting:
        return Setting(
            title=title,
            teams=tuple(self.scenario.teams),
            steps=self.scenario.steps,
            prep_steps=self.scenario.prep_steps,
            step_seconds=STEP_SECONDS,
            view_degrees=VIEW_DEGREES,
            size=round(float(CELLS * CELL), 3),
        )
