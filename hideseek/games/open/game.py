"""Open games: play and coplay, in sequence (`>>`) and in parallel (`@`).

Composition works out the context that each player faces. A profile's best responses are those in
which every player is optimal in all of its contexts; see `responses`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple

from hideseek.errors import InputError
from hideseek.games.open.deviations import Deviation, Drift
from hideseek.games.open.wires import (
    Profile,
    Values,
    Wires,
    pack,
    require_distinct,
    require_fit,
    require_profile,
    unpack_argument,
)

Continuation = Callable[[Values], Values]
HISTORY_LIMIT = 1_000_000
"""The most histories after which a subgame-perfect sequence will test its second part."""


class Context(NamedTuple):
    """What one player sees, and what would come back to it for each output."""

    player: "Player"
    x: Values
    continuation: Continuation


@dataclass(eq=False, repr=False)
class OpenGame(ABC):
    """A game (X, S) → (Y, R). X and Y travel forward; R and S, such as payoffs, travel back."""

    label: str
    inputs: Wires
    outputs: Wires
    coinputs: Wires
    """R, which later games send back."""
    cooutputs: Wires
    """S, which goes back to earlier games."""
    parts: tuple["Player", ...] = ()
    sampled: tuple[str, ...] = ()
    """Players with real moves, after only a grid of which a perfect sequence tests replies."""

    @property
    def initial(self) -> dict[str, Any]:
        """A starting profile: each decision's first move, and each learner's own parameters."""
        return {name: value for part in self.parts for name, value in part.start.items()}

    @property
    def players(self) -> tuple[str, ...]:
        return tuple(self.initial)

    def play(self, profile: Profile, x: Any = None) -> Any:
        """Return the outputs Y."""
        return pack(self.run(profile, self.enter(profile, x))[0])

    def coplay(self, profile: Profile, x: Any = None, result: Any = None) -> Any:
        """Return what goes back, S, when `result` comes in on R."""
        _, coplay = self.run(profile, self.enter(profile, x))
        return pack(coplay(unpack_argument(result, self.coinputs, "The result")))

    def then(self, second: "OpenGame", *, perfect: bool = False) -> "OpenGame":
        """Compose in sequence; with `perfect`, `second` must be optimal after every history."""
        return _Sequence(self, second, perfect)

    def __rshift__(self, second: "OpenGame") -> "OpenGame":
        return self.then(second)

    def __matmul__(self, other: "OpenGame") -> "OpenGame":
        return _Product(self, other)

    def __repr__(self) -> str:
        return f"<OpenGame {self.label}>"

    def enter(self, profile: Profile, x: Any) -> Values:
        """Check a user's profile and input, and return the input on its wires."""
        require_profile(profile, self.players, "player")
        return unpack_argument(x, self.inputs, f"The input x of {self.label}")

    @abstractmethod
    def run(self, profile: Profile, x: Values) -> tuple[Values, Continuation]:
        """Return play's outputs, and coplay as a function of what comes back."""

    @abstractmethod
    def histories(self, x: Values) -> Iterable[Values]:
        """Return the outputs of every strategy, perhaps with repeats."""

    def contexts(
        self, profile: Profile, x: Values, continuation: Continuation, off_path: bool
    ) -> Iterator[Context]:
        """Yield the players' contexts; without `off_path`, only those that play reaches."""
        return iter(())

    def views(self, xs: list[Values]) -> Iterator[tuple["Player", list[Values]]]:
        """Yield each player, with the inputs that some strategy can bring it from any of `xs`."""
        return ((part, xs) for part in self.parts)


class Player(OpenGame):
    """A game with strategies that is not built from smaller ones."""

    finite = False

    def __init__(
        self,
        label: str,
        inputs: Wires,
        outputs: Wires,
        coinputs: Wires,
        cooutputs: Wires,
        start: Profile,
    ) -> None:
        super().__init__(label, inputs, outputs, coinputs, cooutputs, (self,) if start else ())
        self.start = start

    def contexts(
        self, profile: Profile, x: Values, continuation: Continuation, off_path: bool
    ) -> Iterator[Context]:
        return (Context(part, x, continuation) for part in self.parts)

    @abstractmethod
    def branches(self) -> int:
        """Return how many outputs `histories` gives."""

    @abstractmethod
    def respond(
        self, profile: Profile, contexts: list[Context], tolerance: float
    ) -> dict[str, Any]:
        """Return strategies that are optimal in all the contexts, or raise if there are none."""

    @abstractmethod
    def deviations(
        self, profile: Profile, candidate: Profile, context: Context, tolerance: float
    ) -> Iterator[Deviation | Drift]:
        """Yield whatever keeps `candidate` from being a best response to `profile`."""

    def conflict(self) -> InputError:
        return InputError(
            f"{self.label} has no best response: a perfect sequence asks it to be optimal after "
            "several histories, and no one strategy is. Let it observe more, or use >>."
        )


def distinct(values: Iterable[Values]) -> Iterator[Values]:
    seen = set()
    for value in values:
        try:
            if value in seen:
                continue
            seen.add(value)
        except TypeError:  # An array: visiting it twice costs only time.
            pass
        yield value


def _join(first: OpenGame, second: OpenGame) -> tuple[Player, ...]:
    if not isinstance(second, OpenGame):
        raise InputError(
            f"The game {first.label} joins only games, got {type(second).__name__}; "
            "to_game() converts a learner, and lift() a function."
        )
    require_distinct(first.players + second.players)
    return first.parts + second.parts


class _Sequence(OpenGame):
    def __init__(self, first: OpenGame, second: OpenGame, perfect: bool) -> None:
        parts = _join(first, second)
        require_fit(first.label, first.outputs, second.label, second.inputs, "forward")
        hint = " Payoffs pass a function through back=, and a later decision through in_turn()."
        require_fit(second.label, second.cooutputs, first.label, first.coinputs, "backward", hint)
        label = f"({first.label} >> {second.label})"
        super().__init__(
            label, first.inputs, second.outputs, second.coinputs, first.cooutputs, parts
        )
        self.first, self.second = first, second
        self.perfect = perfect and bool(first.parts and second.parts)
        self.sampled = first.sampled + second.sampled
        if self.perfect:
            self.sampled += tuple(part.label for part in first.parts if not part.finite)
        if self.perfect and math.prod(part.branches() for part in first.parts) > HISTORY_LIMIT:
            raise InputError(
                f"{', '.join(first.players)} can make over {HISTORY_LIMIT:,} histories, "
                "too many to enumerate for a perfect sequence."
            )

    def run(self, profile: Profile, x: Values) -> tuple[Values, Continuation]:
        middle, coplay_first = self.first.run(profile, x)
        y, coplay_second = self.second.run(profile, middle)
        return y, lambda result: coplay_first(coplay_second(result))

    def histories(self, x: Values) -> Iterable[Values]:
        return chain.from_iterable(map(self.second.histories, self.first.histories(x)))

    def contexts(
        self, profile: Profile, x: Values, continuation: Continuation, off_path: bool
    ) -> Iterator[Context]:
        def through_second(middle: Values) -> Values:
            y, coplay = self.second.run(profile, middle)
            return coplay(continuation(y))

        yield from self.first.contexts(profile, x, through_second, off_path)
        if self.second.parts:
            others = self.first.histories(x) if self.perfect and off_path else ()
            for middle in distinct(chain([self.first.run(profile, x)[0]], others)):
                yield from self.second.contexts(profile, middle, continuation, off_path)

    def views(self, xs: list[Values]) -> Iterator[tuple[Player, list[Values]]]:
        yield from self.first.views(xs)
        if self.second.parts:
            reached = chain.from_iterable(map(self.first.histories, xs))
            yield from self.second.views(list(distinct(reached)))


class _Product(OpenGame):
    def __init__(self, left: OpenGame, right: OpenGame) -> None:
        parts = _join(left, right)
        super().__init__(
            f"({left.label} @ {right.label})",
            left.inputs + right.inputs,
            left.outputs + right.outputs,
            left.coinputs + right.coinputs,
            left.cooutputs + right.cooutputs,
            parts,
            left.sampled + right.sampled,
        )
        self.left, self.right = left, right
        self.left_inputs = slice(len(left.inputs))
        self.right_inputs = slice(len(left.inputs), None)
        self.left_results = slice(len(left.coinputs))
        self.right_results = slice(len(left.coinputs), None)

    def run(self, profile: Profile, x: Values) -> tuple[Values, Continuation]:
        left, coplay_left = self.left.run(profile, x[self.left_inputs])
        right, coplay_right = self.right.run(profile, x[self.right_inputs])

        def coplay(result: Values) -> Values:
            return coplay_left(result[self.left_results]) + coplay_right(result[self.right_results])

        return left + right, coplay

    def histories(self, x: Values) -> Iterable[Values]:
        lefts = self.left.histories(x[self.left_inputs])
        rights = self.right.histories(x[self.right_inputs])
        return (left + right for left, right in product(lefts, rights))

    def contexts(
        self, profile: Profile, x: Values, continuation: Continuation, off_path: bool
    ) -> Iterator[Context]:
        def as_left(right: Values, left: Values) -> Values:
            return continuation(left + right)[self.left_results]

        def as_right(left: Values, right: Values) -> Values:
            return continuation(left + right)[self.right_results]

        left_x, right_x = x[self.left_inputs], x[self.right_inputs]
        if self.left.parts:
            held, _ = self.right.run(profile, right_x)
            yield from self.left.contexts(profile, left_x, partial(as_left, held), off_path)
        if self.right.parts:
            held, _ = self.left.run(profile, left_x)
            yield from self.right.contexts(profile, right_x, partial(as_right, held), off_path)

    def views(self, xs: list[Values]) -> Iterator[tuple[Player, list[Values]]]:
        for side, inputs in (self.left, self.left_inputs), (self.right, self.right_inputs):
            yield from side.views(list(distinct(x[inputs] for x in xs)))
