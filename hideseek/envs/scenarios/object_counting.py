"""Watch six boxes slide out of sight, and remember how many went left."""

from typing import Any

from hideseek.envs.arena import (
    CELLS,
    Game,
    Scenario,
    World,
    add_agent,
    add_box,
    add_outer_walls,
    add_wall,
    boxes,
    integer,
    move_to,
)
from hideseek.errors import InputError

BOXES = 6
TURN_STEPS = 12
"""Steps in which one box slides away, before the next starts."""
SPEED = 2.6
"""m/s, which takes a box 2.2 m in its turn."""
MIDDLE, SCREEN_ROW = 3.0, 20


def object_counting(steps: int = 120) -> Scenario:
    """A pinned agent watches six boxes slide behind walls, and says how many went left.

    Its answer is its last x force level, 0 to 6, and pays 1 if right. `hideseek compare --probe
    went_left` instead reads the count from a frozen policy's memory, as the paper does.
    """
    if steps <= BOXES * TURN_STEPS:
        raise InputError(f"steps must be more than {BOXES * TURN_STEPS}, got {steps}.")
    return Scenario(
        teams={"hiders": 1},
        steps=steps,
        boxes=BOXES,
        walls=6,
        lay_out=lay_out,
        filter_actions=pin,
        score=score,
        stats=("success", "went_left"),
        variables={"goes_left": [0] * BOXES, "answer": 0},
    )


def lay_out(world: World, game: Game) -> None:
    add_outer_walls(world)
    add_wall(world, True, SCREEN_ROW, 0, 12)
    add_wall(world, True, SCREEN_ROW, 17, CELLS - 1)
    move_to(world.bodies[add_agent(world, 0, 0)], MIDDLE, 5.6)
    # Each count is equally likely, so that guessing scores one in seven.
    game.went_left = left = integer(world, 0, BOXES + 1)
    for number in range(BOXES):
        move_to(world.bodies[add_box(world)], MIDDLE, 3.6 - 0.6 * number)
        game.goes_left[number] = integer(world, 0, BOXES - number) < left
        left -= game.goes_left[number]


def pin(world: World, game: Game, actions: Any) -> None:
    game.answer = actions[0, 0]
    actions[0, 0] = actions[0, 1] = actions[0, 2] = 5
    actions[0, 3] = actions[0, 4] = 0
    number = world.info.step // TURN_STEPS
    for index in boxes(world):
        if index - world.info.first_box == number:
            # Left is toward -x, as the viewer draws it.
            world.bodies[index].vx = -SPEED if game.goes_left[number] else SPEED


def score(world: World, game: Game) -> None:
    if world.info.step == world.info.steps:
        game.success = game.answer == game.went_left
        world.bodies[0].reward = game.success
