"""Measuring speed, in world-steps a second. Compiling is left out."""

import itertools
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import Any

import torch

from hideseek.envs import registry
from hideseek.envs.contract import random_actions
from hideseek.envs.hardware import choose_device, use_threads
from hideseek.training.config import TrainConfig
from hideseek.training.trainer import open_trainer

ACTION_TABLE_STEPS = 61
"""Random actions are drawn beforehand. A prime, so that episodes do not repeat them in phase."""


def _rate(work: Callable[[], int], seconds: float, device: torch.device) -> dict[str, float]:
    """Repeat `work`, which returns how many world-steps it did, for at least `seconds`."""
    work()
    world_steps, elapsed = 0, 0.0
    while not world_steps or elapsed < seconds:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        started = time.perf_counter()
        world_steps += work()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        elapsed += time.perf_counter() - started
    return {"seconds": elapsed, "world_steps_per_second": world_steps / elapsed}


def simulation(
    name: str,
    worlds: int | None,
    device_name: str,
    threads: int | None,
    seconds: float,
    options: Mapping[str, Any],
) -> dict[str, Any]:
    """Time whole episodes of random play: resets, observations, grabs and locks included."""
    device, threads = choose_device(device_name), use_threads(threads)
    if worlds is None:
        with closing(registry.batch_env(name, 1, device, **options)) as sample:
            slow = sample.spec.slow
        worlds = 32 if slow else 65_536 if device.type == "cuda" else 1024
    env = registry.batch_env(name, worlds, device, **options)
    view = env.reset(0)
    act = partial(
        random_actions, env.spec.actions, generator=torch.Generator(device).manual_seed(0)
    )
    table = itertools.cycle([act(view) for _ in range(ACTION_TABLE_STEPS)])
    steps = env.spec.episode_steps or 128

    def work() -> int:
        nonlocal view
        for _ in range(steps):
            # What is legal depends on the moment, so masked actions cannot be drawn beforehand.
            actions = act(view) if env.spec.actions.masked else next(table)
            view = env.advance(actions).view
        return steps * env.worlds

    setup = {"env": name, "worlds": worlds, "device": str(device), "threads": threads}
    with closing(env):
        return setup | _rate(work, seconds, device)


def training(
    name: str, config: TrainConfig, seconds: float, address: str | None = None
) -> dict[str, Any]:
    """Time whole updates: playing, advantages and gradient steps."""
    with open_trainer(name, config, address, print) as trainer:
        trainer.warm_up()

        def work() -> int:
            before = trainer.counters.world_steps
            trainer.update()
            return trainer.counters.world_steps - before

        sizes = {"workers": config.workers, "worlds": trainer.plan.config.worlds}
        return {"env": name, **sizes, **trainer.describe()} | _rate(work, seconds, trainer.device)
