"""Finding an equilibrium, or the planner's optimum, of a game whose rewards are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hideseek.errors import InputError, unknown
from hideseek.games.mean_field.first_order import fictitious_play, mirror_descent, mirror_prox
from hideseek.games.mean_field.game import Game, Outcome, evaluate
from hideseek.games.mean_field.interior_point import interior_point
from hideseek.games.mean_field.landscape import Landscape, Point, SocialLandscape

Method = Literal["auto", "interior_point", "mirror_prox", "mirror_descent", "fictitious_play"]
MAX_SLOPES = 30_000_000
"""The most derivatives, steps × states³, that are held in memory."""


@dataclass(frozen=True, eq=False)
class Solution(Outcome):
    """The best policy that a solver met."""

    converged: bool
    gaps: NDArray
    """[iteration + 1] the solver's measure of error. For `solve` it is the exploitability."""

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"iterations": len(self.gaps) - 1}


def _has_room_for_slopes(game: Game) -> bool:
    return game.steps * game.states**3 <= MAX_SLOPES


def _auto(land: Landscape, point: Point, size: float) -> Iterator[Point]:
    if _has_room_for_slopes(land.game):
        yield from interior_point(land, point, size)
    yield from mirror_prox(land, point, size)


METHODS = {
    "auto": _auto,
    "interior_point": interior_point,
    "mirror_prox": mirror_prox,
    "mirror_descent": mirror_descent,
    "fictitious_play": fictitious_play,
}


def solve(
    game: Game,
    method: Method = "auto",
    *,
    tolerance: float = 1e-6,
    iterations: int = 5000,
    step_size: float | None = None,
) -> Solution:
    """Look for moves from which no agent gains more than `tolerance` by deviating.

    Args:
        method: "auto" is the interior point method, then mirror prox if that stalls.
        step_size: mirror descent keeps it, and mirror prox adapts it. By default, 1 over the
            spread of the rewards.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if method == "interior_point":
        _require_room(game, "the interior point method; use mirror_prox")
    return _search(Landscape(game), method, tolerance, iterations, step_size)


def plan(game: Game, *, tolerance: float = 1e-6, iterations: int = 5000) -> Solution:
    """Maximise the population's mean return: the optimum of the game's MDP.

    Agents who are also charged for their effect on everybody else settle there. The optimum is
    global if the mean return is concave in the flows, as under crowding, and otherwise local.
    """
    _require_room(game, "the exact planner; use the actor-critic")
    return _search(SocialLandscape(game), "auto", tolerance, iterations, None)


def _require_room(game: Game, advice: str) -> None:
    if not _has_room_for_slopes(game):
        raise InputError(f"steps × states³ is over {MAX_SLOPES:,}, too large for {advice}.")


def _search(
    land: Landscape, method: str, tolerance: float, iterations: int, size: float | None
) -> Solution:
    if not (tolerance >= 0 and iterations >= 0 and (size is None or 0 < size < np.inf)):
        raise InputError("tolerance and iterations must be at least 0, and step_size above 0.")
    best = land.at(land.game.uniform())
    gaps = [least := land.gap(best)]
    spread = np.ptp(best.rewards[:, land.game.edges]) + land.game.temperature
    points = METHODS[method](land, best, size or 1 / (spread or 1))
    while least > tolerance and len(gaps) <= iterations and (point := next(points, None)):
        gaps.append(land.gap(point))
        if gaps[-1] < least:
            best, least = point, gaps[-1]
    outcome = evaluate(land.game, best.moves)
    return Solution(**vars(outcome), converged=bool(least <= tolerance), gaps=np.array(gaps))
