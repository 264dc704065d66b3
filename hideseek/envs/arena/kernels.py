"""The rules that are launched on every world, in the order that a step uses them.

A scenario's hooks get kernels of their own, so that a new scenario does not recompile the engine.
"""

from typing import Any

from hideseek.envs.arena.features import describe, observe, write_clock
from hideseek.envs.arena.handling import take_actions
from hideseek.envs.arena.hooks import with_helpers
from hideseek.envs.arena.layout import NO_SLOT, clear
from hideseek.envs.arena.sight import look
from hideseek.envs.physics.bodies import SUBSTEPS, Array, World
from hideseek.envs.physics.forces import apply_forces
from hideseek.envs.physics.height import move_in_height
from hideseek.envs.physics.launch import Rule
from hideseek.envs.physics.planar import move_in_plane
from hideseek.envs.physics.rules import ZERO, rule
from hideseek.replay import AGENT

REDRAWS = 2000
"""Attempts at a layout before it counts as impossible."""


def filtering(hook: Any) -> Rule:
    hook = with_helpers(hook)

    @rule
    def filter_actions(world: World, index: int, games: Array, actions: Array) -> None:
        hook(world, games[index], actions[index])

    return filter_actions


@rule
def begin_step(world: World, index: int, actions: Array) -> None:
    take_actions(world, actions[index])


@rule
def begin_substep(world: World, index: int, actions: Array) -> None:
    apply_forces(world)
    move_in_height(world)


@rule
def end_step(world: World, index: int, actions: Array) -> None:
    world.info.step += 1
    look(world)


@rule
def simulate(world: World, index: int, actions: Array) -> None:
    """A whole step of the batched engine. The pymunk engine launches the parts one by one."""
    begin_step(world, index, actions)
    for _ in range(SUBSTEPS):
        begin_substep(world, index, actions)
        move_in_plane(world)
    end_step(world, index, actions)


def scoring(hook: Any, time_limit_truncates: bool) -> Rule:
    hook = with_helpers(hook)

    @rule
    def score(
        world: World,
        index: int,
        games: Array,
        reward: Array,
        terminated: Array,
        truncated: Array,
        ended: Array,
    ) -> None:
        info = world.info
        for slot in range(info.first_box):
            world.bodies[slot].reward = ZERO
        hook(world, games[index])
        ended[index] = info.done != 0 or info.step >= info.steps
        cut_off = time_limit_truncates and info.done == 0
        for slot in range(info.first_box):
            present = world.bodies[slot].kind == AGENT
            reward[index, slot] = world.bodies[slot].reward if present else ZERO
            world.bodies[slot].earned += reward[index, slot]
            terminated[index, slot] = present and ended[index] and not cut_off
            truncated[index, slot] = present and ended[index] and cut_off

    return score


def restarting(hook: Any) -> Rule:
    hook = with_helpers(hook)

    @rule
    def restart(world: World, index: int, ended: Array, games: Array, new_game: Array) -> None:
        if ended[index]:
            world.info.episode += 1
            world.info.draws = 0
            for attempt in range(REDRAWS):
                world.info.redraws = attempt
                clear(world)
                games[index] = new_game[0]
                hook(world, games[index])
                if not 0 < world.info.fault < NO_SLOT:
                    break

    return restart


@rule
def look_again(world: World, index: int, chosen: Array) -> None:
    if chosen[index]:
        look(world)


@rule
def perceive(
    world: World,
    index: int,
    chosen: Array,
    own: Array,
    lidar: Array,
    entities: Array,
    visible: Array,
    clock: Array,
    tokens: Array,
    exists: Array,
    active: Array,
) -> None:
    if not chosen[index]:
        return
    write_clock(world, clock[index], 0)
    describe(world, tokens[index], exists[index])
    for slot in range(world.info.first_box):
        active[index, slot] = world.bodies[slot].active != 0
        at = (index, slot)
        observe(world, slot, own[at], lidar[at], entities[at], visible[at])
