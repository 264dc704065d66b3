"""A physical scenario. Two teams fight for a hill, with boxes to shove and lock.

hideseek check examples/king_of_the_hill.py:king_of_the_hill
hideseek train examples/king_of_the_hill.py:king_of_the_hill --out runs/hill --minutes 2
hideseek watch runs/hill
"""

from hideseek.envs import arena

ANYWHERE = (arena.WHOLE_ARENA,)


def king_of_the_hill(team_size: int = 2, hill_radius: float = 0.4) -> arena.Scenario:
    """Each step, a team earns its agents on the hill, less the other team's."""
    return arena.Scenario(
        teams={"blues": team_size, "reds": team_size},
        steps=60,
        boxes=3,
        markers=1,
        walls=4,
        lay_out=lay_out,
        score=score,
        stats=["agents_on_hill"],
        variables={"team_size": team_size, "hill_radius": hill_radius, "hill": 0},
    )


def lay_out(world, game):
    arena.add_outer_walls(world)
    game.hill = arena.add_marker(world, 2 * game.hill_radius, 1.0, True)
    arena.place(world, game.hill, ANYWHERE)
    for slot in range(2 * game.team_size):
        arena.place(world, arena.add_agent(world, slot, slot // game.team_size), ANYWHERE)
    for _ in range(arena.integer(world, 1, 4)):
        arena.place(world, arena.add_box(world), ANYWHERE)


def is_on_hill(world, game, agent):
    hill = world.bodies[game.hill]
    return arena.length(agent.x - hill.x, agent.y - hill.y) < game.hill_radius


def score(world, game):
    blue_lead = 0
    for slot in arena.agents(world):
        agent = world.bodies[slot]
        if is_on_hill(world, game, agent):
            blue_lead += 1 if agent.team == 0 else -1
            game.agents_on_hill += 1 / world.info.steps
    for slot in arena.agents(world):
        agent = world.bodies[slot]
        agent.reward = blue_lead if agent.team == 0 else -blue_lead
