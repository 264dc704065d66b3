"""Newton's method on the equilibrium conditions, as a primal-dual interior point method.

Flows x ≥ 0 conserve the population, each move falls short of the best by a slack s ≥ 0, and xs = 0.
The product is led to zero gradually. Steps couple only to their neighbours in time, so one backward
and one forward sweep solve each Newton system, in O(steps × states³).
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hideseek.games.mean_field.game import best_response, forward
from hideseek.games.mean_field.landscape import Landscape, Point, Slopes, shares_of

MAX_ITERATIONS = 60
"""Monotone games take 10 to 30. If this many fail, more would."""


def interior_point(land: Landscape, point: Point, size: float) -> Iterator[Point]:
    """Yield ever better policies, until there is no more progress to make."""
    game, temperature = land.game, land.game.temperature
    reachable = np.empty((game.steps, game.states), bool)
    reachable[0] = game.start > 0
    for step in range(1, game.steps):
        reachable[step] = reachable[step - 1] @ game.edges
    # Other flows are zero under every policy, so they have no interior.
    live = reachable[..., None] & game.edges
    idle_moves, _ = best_response(game, forward(game.start, point.moves))
    flows = live / live.sum((1, 2), keepdims=True)
    slack = np.full(flows.shape, 1 / size)
    values = np.zeros((game.steps + 1, game.states))
    centring = 0.3
    for _ in range(MAX_ITERATIONS):
        target = centring * np.vdot(flows, slack) / live.sum()
        divisor = np.where(live, flows, 1.0)
        present = np.where(reachable, flows.sum(2), 1.0)
        excess = land.rewards(flows) + values[1:, None, :] - values[:-1, :, None] + target / divisor
        slopes = land.slopes(flows)
        if temperature:
            excess -= temperature * np.log(divisor / present[..., None])
            own = np.arange(game.states)
            slopes.reward[:, own, own] += (temperature / present)[..., None]
        try:
            with np.errstate(all="raise", under="ignore"):
                give = flows / (slack + temperature)
                flow_change, value_change = _newton(game.start, flows, give, excess, slopes)
                slack_change = live * (target - slack * (flows + flow_change)) / divisor
        except (np.linalg.LinAlgError, FloatingPointError):
            return
        shrinking = -min((flow_change / divisor).min(), (slack_change / slack).min())
        length = 0.99 / max(shrinking, 0.99)
        if not length > 1e-6:
            return
        flows = flows + length * flow_change
        slack += length * slack_change
        values += length * value_change
        centring = max((1 - length) ** 2, land.least_centring)
        totals = flows.sum(2, keepdims=True)
        yield land.at(np.divide(flows, totals, out=idle_moves.copy(), where=totals > 0))


def _newton(
    start: NDArray, flows: NDArray, give: NDArray, excess: NDArray, slopes: Slopes
) -> tuple[NDArray, NDArray]:
    """Return the changes of the flows, [step, from, to], and of the values, [step + 1, state].

    They conserve the population, and each flow changes by `give` × (`excess` + its change).
    """
    steps, states, _ = flows.shape
    shares, identity, pushed = shares_of(flows), np.eye(states), give * excess
    # Two balances a step, of departures and of arrivals. The unknowns are the changes of this
    # step's values and of the next shares, each affine in the change of this step's shares.
    sides = np.empty((steps, 2 * states, states + 1))
    sides[:, :states, :-1] = np.einsum("nkij,nij->nik", slopes.reward, give) - identity
    sides[:, states:, :-1] = np.einsum("nkij,nij->njk", slopes.reward, give)
    sides[:, :states, -1] = pushed.sum(2)
    sides[:, states:, -1] = (pushed + flows).sum(1) - shares[1:]
    leaving = give.sum(2)
    systems = np.zeros((steps, 2 * states, 2 * states))
    systems[:, :states, :states] = identity * np.where(leaving > 0, leaving, 1.0)[:, None]
    systems[:, states:, :states] = give.mT
    systems[:, states:, states:] = identity
    by_next_value = np.concatenate([give, identity * give.sum(1)[:, None]], 1)
    next_value = np.column_stack([slopes.final.T, np.zeros(states)])
    for step in reversed(range(steps)):
        carried = by_next_value[step] @ next_value
        systems[step, :, states:] -= carried[:, :-1]
        sides[step, :, -1] += carried[:, -1]
        sides[step] = np.linalg.solve(systems[step], sides[step])
        next_value = sides[step, :states]
    share_change, value_change = np.empty((2, steps + 1, states))
    share_change[0] = start - shares[0]
    for step in range(steps):
        both = sides[step, :, :-1] @ share_change[step] + sides[step, :, -1]
        value_change[step], share_change[step + 1] = both[:states], both[states:]
    value_change[-1] = share_change[-1] @ slopes.final
    change = np.einsum("nkij,nk->nij", slopes.reward, share_change[:-1])
    change += value_change[1:, None, :] - value_change[:-1, :, None]
    value_change[-1] = 0  # What the last state pays is already part of the last rewards.
    return give * (excess + change), value_change
