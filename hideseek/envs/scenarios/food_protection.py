"""Hiders guard food from the seekers. Nobody is paid for sight."""

from dataclasses import replace

from hideseek.envs.arena import (
    EMPTY,
    Game,
    Scenario,
    World,
    add_marker,
    agents,
    lose_sight_of,
    markers,
    move_to,
)
from hideseek.envs.scenarios import full, hide_and_seek
from hideseek.envs.scenarios.food import ARENA_SIDE, PELLET_SIZE, can_eat, central, long_box_game
from hideseek.envs.scenarios.hide_and_seek import HIDERS, SEEKERS

PELLET_REWARD = 3.0
NEAR_WALL = 0.5
"""A hider this near the arena's edge is fined, m."""


def food_protection(pellets: int = 50, steps: int = 200) -> Scenario:
    """Three hiders with seven long boxes keep two seekers from eating fifty pellets."""
    game = long_box_game(7, walled=True, steps=steps)
    food = {"pellets": pellets, "area_side": 2 / 3, "hiders_freeze": int(0.7 * steps)}
    return replace(
        game,
        prep_steps=steps // 2,
        markers=pellets,
        lay_out=lay_out,
        score=score,
        stats=(*game.stats, "food_eaten"),
        stages=(),
        variables={**game.variables, **food},
    )


def lay_out(world: World, game: Game) -> None:
    full.lay_out(world, game)
    for _ in range(game.pellets):
        pellet = world.bodies[add_marker(world, PELLET_SIZE, 1.0)]
        move_to(pellet, central(world, game, 0.0), central(world, game, 0.0))


def score(world: World, game: Game) -> None:
    info = world.info
    hide_and_seek.hold_seekers(world)
    hide_and_seek.keep_statistics(world, game)
    if info.step <= info.prep_steps:
        return
    eaten = 0
    for slot in agents(world):
        for index in markers(world):
            if world.bodies[slot].team == SEEKERS and can_eat(world, slot, index):
                world.bodies[index].kind = EMPTY
                lose_sight_of(world, index)
                eaten += 1
    game.food_eaten += eaten
    for slot in agents(world):
        agent = world.bodies[slot]
        agent.reward = PELLET_REWARD * eaten
        if agent.team == HIDERS:
            from_middle = max(abs(agent.x - ARENA_SIDE / 2), abs(agent.y - ARENA_SIDE / 2))
            agent.reward = -agent.reward - (from_middle > ARENA_SIDE / 2 - NEAR_WALL)
            agent.active = info.step < game.hiders_freeze
