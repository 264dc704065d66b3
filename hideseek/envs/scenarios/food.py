"""Hide-and-seek in which hidden hiders are also paid for eating."""

from dataclasses import replace

from hideseek.envs.arena import (
    AGENT,
    Game,
    Scenario,
    World,
    add_marker,
    agents,
    length,
    lose_sight_of,
    markers,
    move_to,
    rule,
    uniform,
)
from hideseek.envs.scenarios import full, hide_and_seek
from hideseek.envs.scenarios.hide_and_seek import HIDERS, all_hidden

ARENA_SIDE = 6.0
PELLET_SIZE = 0.14
EATING_DISTANCE = 0.5
CLUSTER_SPREAD = 0.25


def static_food(steps: int = 240, area_side: float = 1 / 4) -> Scenario:
    """The full game, with five pellets near the centre that feed hiders while all are unseen."""
    game = full.full(steps=steps)
    return _with_food(game, area_side, pellets=5, bites=40, refill_steps=5, wanders=False)


def dynamic_food(steps: int = 240, area_side: float = 1 / 5) -> Scenario:
    """Three hiders, eight long boxes, no walls, and one pellet that moves when it is eaten."""
    game = long_box_game(8, walled=False, steps=steps)
    return _with_food(game, area_side, pellets=1, bites=1, refill_steps=0, wanders=True)


def long_box_game(boxes: int, walled: bool, steps: int) -> Scenario:
    """Return the full game at 3 v 2, with only long boxes: no ramps and no inner walls."""
    return full.full(
        hiders=3,
        min_boxes=boxes,
        max_boxes=boxes,
        min_long_boxes=boxes,
        ramps=0,
        max_rooms=1,
        outer_wall_chance=float(walled),
        steps=steps,
    )


def _with_food(game: Scenario, area_side: float, pellets: int, **rules: int) -> Scenario:
    """Args: area_side: of the central square that holds the food, as a share of the arena's."""
    food = {"area_side": float(area_side), "pellets": pellets, "empty_for": [0] * pellets, **rules}
    return replace(
        game,
        markers=pellets,
        lay_out=lay_out,
        score=score,
        stats=(*game.stats, "food_eaten"),
        variables={**game.variables, **food},
    )


@rule
def central(world: World, game: Game, margin: float) -> float:
    """Draw a coordinate in the food's square, at least `margin` from its edge."""
    half = max(game.area_side * ARENA_SIDE / 2 - margin, 0.0)
    return uniform(world, ARENA_SIDE / 2 - half, ARENA_SIDE / 2 + half)


@rule
def can_eat(world: World, slot: int, index: int) -> bool:
    agent, pellet = world.bodies[slot], world.bodies[index]
    return (
        world.sees[slot, index] and length(agent.x - pellet.x, agent.y - pellet.y) < EATING_DISTANCE
    )


def lay_out(world: World, game: Game) -> None:
    full.lay_out(world, game)
    spread = CLUSTER_SPREAD if game.pellets > 1 else 0.0
    x, y = central(world, game, spread), central(world, game, spread)
    for _ in range(game.pellets):
        pellet = world.bodies[add_marker(world, PELLET_SIZE, game.bites)]
        move_to(pellet, x + uniform(world, -spread, spread), y + uniform(world, -spread, spread))


def score(world: World, game: Game) -> None:
    hide_and_seek.score(world, game)
    may_eat = world.info.step > world.info.prep_steps and all_hidden(world)
    bites, hiders = 0, 0
    for slot in agents(world):
        if world.bodies[slot].kind == AGENT and world.bodies[slot].team == HIDERS:
            hiders += 1
            for index in markers(world):
                if may_eat and world.bodies[index].value > 0 and can_eat(world, slot, index):
                    world.bodies[index].value -= 1
                    bites += 1
    for slot in agents(world):
        if world.bodies[slot].team == HIDERS:
            world.bodies[slot].reward += bites / hiders
    game.food_eaten += bites
    _refill(world, game)


@rule
def _refill(world: World, game: Game) -> None:
    for index in markers(world):
        pellet, number = world.bodies[index], index - world.info.first_marker
        if pellet.value > 0:
            continue
        game.empty_for[number] += 1
        if game.empty_for[number] > game.refill_steps:
            pellet.value, game.empty_for[number] = game.bites, 0
            if game.wanders:
                move_to(pellet, central(world, game, 0.0), central(world, game, 0.0))
                lose_sight_of(world, index)
