"""A decision: one player who observes, moves and maximises a payoff."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, product
from typing import Any

from hideseek.errors import InputError
from hideseek.games.open.deviations import Deviation
from hideseek.games.open.game import Context, Continuation, OpenGame, Player
from hideseek.games.open.moves import Finite, Interval
from hideseek.games.open.wires import (
    Profile,
    Values,
    WireSpec,
    pack,
    require_arguments,
    require_name,
    wires,
)


class Revised(dict[Any, Any]):
    """A table of moves that leaves other observations to an older strategy."""

    def __init__(self, moves: Mapping[Any, Any], otherwise: Any) -> None:
        super().__init__(moves)
        self.otherwise = otherwise


class Decision(Player):
    def __init__(self, name: str, moves: Finite | Interval, observes: WireSpec) -> None:
        first = next(iter(moves.grid))
        super().__init__(name, wires(observes), (name,), (name,), (), {name: first})
        self.moves, self.finite = moves, isinstance(moves, Finite)

    def move(self, profile: Profile, x: Values) -> Any:
        strategy = profile[self.label]
        if x and isinstance(strategy, Revised) and self._key(x) not in strategy:
            strategy = strategy.otherwise
        if x and isinstance(strategy, Mapping):
            if self._key(x) not in strategy:
                raise InputError(f"{self.label}'s strategy has no move for seeing {pack(x)!r}.")
            move = strategy[pack(x)]
        elif x and callable(strategy):
            try:
                move = strategy(*x)
            except TypeError:  # Inspect only on failure: this is the inner loop.
                require_arguments(strategy, len(x), f"{self.label}'s strategy")
                raise
        else:
            move = strategy
        if move not in self.moves:
            raise InputError(f"{move!r} is not one of {self.label}'s moves.")
        return move

    def payoff(self, context: Context, move: Any) -> float:
        (result,) = context.continuation((move,))
        with suppress(TypeError, ValueError):
            if not math.isnan(result):
                return float(result)
        raise InputError(f"{self.label}'s payoff for {move!r} must be a number, got {result!r}.")

    def strategies(self, xs: list[Values]) -> list[Any]:
        """List every strategy for these observations."""
        if not self.inputs:
            return list(self.moves.grid)
        keys = [self._key(x) for x in xs]
        tables = product(self.moves.grid, repeat=len(keys))
        return [dict(zip(keys, moves, strict=True)) for moves in tables]

    def optimal(self, context: Context, tolerance: float) -> set[Any]:
        """Return the best moves in a context, ties included."""
        table = dict(self.moves.contenders(partial(self.payoff, context)))
        best = max(table.values())
        return {move for move, value in table.items() if best <= value + tolerance}

    def run(self, profile: Profile, x: Values) -> tuple[Values, Continuation]:
        return (self.move(profile, x),), lambda _: ()

    def histories(self, x: Values) -> Iterable[Values]:
        return [(move,) for move in self.moves.grid]

    def branches(self) -> int:
        return len(self.moves.grid)

    def deviations(
        self, profile: Profile, candidate: Profile, context: Context, tolerance: float
    ) -> Iterator[Deviation]:
        move = self.move(candidate, context.x)
        payoff = self.payoff(context, move)
        for other, value in self.moves.contenders(partial(self.payoff, context)):
            if value > payoff + tolerance:
                yield Deviation(self.label, pack(context.x), move, other, payoff, value - payoff)

    def respond(
        self, profile: Profile, contexts: list[Context], tolerance: float
    ) -> dict[str, Any]:
        alike: dict[Any, list[Context]] = {}
        for context in contexts:
            alike.setdefault(self._key(context.x), []).append(context)
        moves = {key: self._best(profile, group, tolerance) for key, group in alike.items()}
        old = profile[self.label]
        if not self.inputs:
            return {self.label: moves[()]}
        if isinstance(old, Revised):
            return {self.label: Revised(old | moves, old.otherwise)}
        return {self.label: {**old, **moves} if isinstance(old, Mapping) else Revised(moves, old)}

    def _best(self, profile: Profile, contexts: list[Context], tolerance: float) -> Any:
        tables = [dict(self.moves.contenders(partial(self.payoff, each))) for each in contexts]
        floors = [max(table.values()) - tolerance for table in tables]
        # The current move comes first, so that an equilibrium responds with itself.
        for move in chain([self.move(profile, contexts[0].x)], *tables):
            if all(
                (table[move] if move in table else self.payoff(context, move)) >= floor
                for context, table, floor in zip(contexts, tables, floors, strict=True)
            ):
                return move
        raise self.conflict()

    def _key(self, x: Values) -> Any:
        try:
            hash(x)
        except TypeError:
            raise InputError(
                f"{self.label} observes {pack(x)!r}, which cannot key a table; make it a tuple."
            ) from None
        return pack(x)


def decision(name: str, moves: Iterable[Any] | Interval, *, observes: WireSpec = 0) -> OpenGame:
    """Make a decision (X, 1) → (Y, payoff), whose move and payoff wires both bear its name.

    Its strategy is a move or, if it observes, also a dict from observations to moves, or a
    function with an argument for each observed wire.
    """
    require_name(name)
    return Decision(name, moves if isinstance(moves, Interval) else Finite(moves), observes)
