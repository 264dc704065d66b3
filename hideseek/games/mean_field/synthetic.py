"""Games and populations whose rewards are known, for testing methods on."""

from dataclasses import replace

import numpy as np

from hideseek.games.mean_field.description import Description
from hideseek.games.mean_field.population import Population
from hideseek.games.mean_field.solver import solve


def ring_edges(states: int) -> list[tuple[int | str, int | str]]:
    return [(state, (state + 1) % states) for state in range(states)]


def beach_bar(states: int = 10, steps: int = 10) -> Description:
    """Everybody on a ring wants to be near one bar, and away from everybody else."""
    distances = np.abs(np.arange(states) - states // 2)
    return Description(
        states=states,
        steps=steps,
        edges=ring_edges(states),
        reward=1 - 4 * distances / states,
        move_cost=0.1,
        crowding=states / 2,
    )


def random_game(states: int, steps: int, seed: int, temperature: float = 0.0) -> Description:
    """Return a monotone game on a random graph, in which states also affect each other."""
    random = np.random.default_rng(seed)
    square = (states, states)
    shortcuts = np.argwhere(random.random(square) < 0.3)
    rivalry = random.normal(size=square)
    return Description(
        states=states,
        steps=steps,
        start=random.dirichlet(np.ones(states)),
        edges=[*ring_edges(states), *((int(origin), int(end)) for origin, end in shortcuts)],
        directed=True,
        reward=random.normal(size=(steps, states)),
        move_cost=random.random(square),
        crowding=states * random.uniform(0.5, 1.5, states),
        interaction=(rivalry - rivalry.T) / 2,
        temperature=temperature,
    )


def generate_population(
    states: int = 8, steps: int = 12, days: int = 27, people: int = 2000, seed: int = 0
) -> Population:
    """Return days on which `people` play an equilibrium, each day from a new random start.

    They pay to switch topics, dislike crowded ones, and like each best at its own hour.
    """
    random = np.random.default_rng(seed)
    hours = np.arange(steps)[:, None] / steps
    description = Description(
        states=states,
        steps=steps,
        reward=0.3 * random.normal(size=states)
        + 0.5 * np.cos(2 * np.pi * (hours - random.random(states))),
        move_cost=random.uniform(3, 4, (states, states)) * (1 - np.eye(states)),
        crowding=states / 4,
        temperature=1.0,
    )
    counts = np.zeros((days, steps + 1, states), int)
    flows = np.zeros((days, steps, states, states), int)
    for day in range(days):
        counts[day, 0] = random.multinomial(people, random.dirichlet(np.full(states, 2.0)))
        moves = solve(replace(description.game, start=counts[day, 0])).moves
        for step in range(steps):
            flows[day, step] = random.multinomial(counts[day, step], moves[step])
            counts[day, step + 1] = flows[day, step].sum(0)
    return Population(counts, flows)
