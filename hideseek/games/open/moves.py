"""The moves open to a decision: a finite list, or an interval of real numbers."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from hideseek.errors import InputError

Utility = Callable[[Any], float]
MOVE_LIMIT = 1_000_000


class Finite:
    def __init__(self, moves: Iterable[Any]) -> None:
        try:
            if isinstance(moves, str):
                raise TypeError
            listed = list(islice(moves, MOVE_LIMIT + 1))
            self.grid = dict.fromkeys(listed)
        except TypeError:
            raise InputError(
                f"Moves must be an Interval or a list of hashable values, got {moves!r}."
            ) from None
        if not self.grid:
            raise InputError("A decision needs at least one move.")
        if len(listed) > MOVE_LIMIT:
            raise InputError(f"Over {MOVE_LIMIT:,} moves are too many to list; use an Interval.")

    def __contains__(self, move: Any) -> bool:
        try:
            return move in self.grid
        except TypeError:
            return False

    def contenders(self, utility: Utility) -> Iterator[tuple[Any, float]]:
        """Yield moves with their payoffs, the best among them."""
        return ((move, utility(move)) for move in self.grid)


@dataclass(frozen=True)
class Interval:
    """Real moves from `low` to `high`, searched on a grid and refined around its best point."""

    low: float
    high: float
    points: int = 65
    """The grid's size. A peak narrower than its spacing can be missed."""

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf or self.points < 2:
            raise InputError(f"An interval needs finite low < high and 2 or more points: {self}.")

    @property
    def grid(self) -> list[float]:
        return np.linspace(self.low, self.high, self.points).tolist()

    def __contains__(self, move: Any) -> bool:
        return isinstance(move, Real) and self.low <= float(move) <= self.high

    def contenders(self, utility: Utility) -> Iterator[tuple[Any, float]]:
        """Yield the best move found, with its payoff."""
        from scipy.optimize import minimize_scalar  # Slow to import, and only intervals need it.

        grid = self.grid
        values = [utility(move) for move in grid]
        best = int(np.argmax(values))
        refined = minimize_scalar(
            lambda move: -utility(float(move)),
            bounds=(grid[max(best - 1, 0)], grid[min(best + 1, self.points - 1)]),
            method="bounded",
            options={"xatol": 1e-12 * (self.high - self.low)},
        )
        # The search never tries its bounds, where a corner solution lies.
        improved = -refined.fun > values[best]
        yield (float(refined.x), -float(refined.fun)) if improved else (grid[best], values[best])
