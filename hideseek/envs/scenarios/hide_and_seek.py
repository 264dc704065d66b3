"""The rules of hide-and-seek, whatever the arena: preparation, reward and statistics."""

from typing import Any

from hideseek.envs.arena import AGENT, NOBODY, Body, Game, World, agents, boxes, length, ramps, rule
from hideseek.errors import unknown
from hideseek.replay import CLIMB_HEIGHT

HIDERS, SEEKERS = 0, 1
PREP_FRACTION = 0.4
OUT_OF_BOUNDS_REWARD = -10.0
SURF_DISTANCE = 1.0

_TOOL_USE = ("box_moved", "ramp_moved", "boxes_locked", "ramps_locked")
STATS = (
    "hidden_share",
    *_TOOL_USE,
    *(f"{name}_prep" for name in _TOOL_USE),
    "climb_share",
    "surf_share",
)


REWARDS = ("joint_zero_sum", "joint_mean", "selfish")
_ZERO_SUM, _MEAN, _SELFISH = range(3)


def variables(
    slots: int, bounds: tuple[float, float], objects_bounded: bool, reward: str = REWARDS[0]
) -> dict[str, Any]:
    """Return the variables that `score` needs, for a game with `slots` agents."""
    if reward not in REWARDS:
        raise unknown("reward", reward, REWARDS)
    return {
        "low": bounds[0],
        "high": bounds[1],
        "objects_bounded": objects_bounded,
        "reward_kind": REWARDS.index(reward),
        "hidden_steps": 0,
        "surfed": [0.0] * slots,
        "was_x": [0.0] * slots,
        "was_y": [0.0] * slots,
    }


@rule
def hold_seekers(world: World) -> None:
    """Keep the seekers from acting until preparation is over."""
    for slot in agents(world):
        agent = world.bodies[slot]
        if agent.kind == AGENT and agent.team == SEEKERS:
            agent.active = world.info.step >= world.info.prep_steps


@rule
def score(world: World, game: Game) -> None:
    info = world.info
    hold_seekers(world)
    if info.step > info.prep_steps:
        _pay(world, game)
    keep_statistics(world, game)


@rule
def keep_statistics(world: World, game: Game) -> None:
    info = world.info
    if info.step > info.prep_steps:
        game.hidden_steps += all_hidden(world)
    _watch_seekers(world, game)
    if info.step == info.prep_steps:
        game.box_moved_prep, game.boxes_locked_prep = _tool_use(world, boxes(world))
        game.ramp_moved_prep, game.ramps_locked_prep = _tool_use(world, ramps(world))
    if info.step == info.steps:
        game.box_moved, game.boxes_locked = _tool_use(world, boxes(world))
        game.ramp_moved, game.ramps_locked = _tool_use(world, ramps(world))
        game.hidden_share = game.hidden_steps / (info.steps - info.prep_steps)


@rule
def all_hidden(world: World) -> bool:
    for slot in agents(world):
        if world.bodies[slot].team == SEEKERS and _is_winning(world, slot):
            return False
    return True


@rule
def _is_winning(world: World, slot: int) -> bool:
    """Say whether a seeker sees any hider, or whether a hider is seen by no seeker."""
    team = world.bodies[slot].team
    for other in agents(world):
        if world.bodies[other].team != team:
            seeker, hider = (slot, other) if team == SEEKERS else (other, slot)
            if world.sees[seeker, hider]:
                return team == SEEKERS
    return team == HIDERS


@rule
def _share_winning(world: World, team: int) -> float:
    members, winning = 0, 0
    for slot in agents(world):
        if world.bodies[slot].kind == AGENT and world.bodies[slot].team == team:
            members += 1
            winning += _is_winning(world, slot)
    return winning / max(members, 1)


@rule
def _pay(world: World, game: Game) -> None:
    hidden = all_hidden(world)
    object_out = False
    if game.objects_bounded:
        for box in boxes(world):
            object_out |= _is_out(world.bodies[box], game)
        for ramp in ramps(world):
            object_out |= _is_out(world.bodies[ramp], game)
    for slot in agents(world):
        agent = world.bodies[slot]
        if object_out or _is_out(agent, game):
            agent.reward = OUT_OF_BOUNDS_REWARD
        elif game.reward_kind == _ZERO_SUM:
            agent.reward = 1.0 if hidden == (agent.team == HIDERS) else -1.0
        elif game.reward_kind == _MEAN:
            agent.reward = 2 * _share_winning(world, agent.team) - 1
        else:
            agent.reward = 1.0 if _is_winning(world, slot) else -1.0


@rule
def _is_out(body: Body, game: Game) -> bool:
    return min(body.x, body.y) < game.low or max(body.x, body.y) > game.high


@rule
def _watch_seekers(world: World, game: Game) -> None:
    for slot in agents(world):
        agent = world.bodies[slot]
        if agent.team != SEEKERS:
            continue
        if agent.z > CLIMB_HEIGHT:
            game.climb_share = 1.0
        on_box = world.info.first_box <= agent.support < world.info.first_ramp
        if on_box and agent.support == agent.held:
            game.surfed[slot] += length(agent.x - game.was_x[slot], agent.y - game.was_y[slot])
            if game.surfed[slot] >= SURF_DISTANCE:
                game.surf_share = 1.0
        game.was_x[slot], game.was_y[slot] = agent.x, agent.y


@rule
def _tool_use(world: World, objects: range) -> tuple[float, int]:
    """Return the largest distance of any object from where it spawned, and how many are locked."""
    moved, locked = 0.0, 0
    for index in objects:
        body = world.bodies[index]
        moved = max(moved, length(body.x - body.spawn_x, body.y - body.spawn_y))
        locked += body.lock_team != NOBODY
    return moved, locked
