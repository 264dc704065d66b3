"""Best responses and equilibria.

Every function takes the context of an open game: its input `x`, and a `continuation` with an
argument for each output, which returns what comes back. A closed game needs neither.
`tolerance` is the gain in payoff, or the change in a parameter, that still counts as none.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from hideseek.errors import InputError
from hideseek.games.open.decisions import Decision
from hideseek.games.open.deviations import Check, Deviation, Drift
from hideseek.games.open.game import Context, OpenGame, Player
from hideseek.games.open.wires import Profile, Values, describe, on_wires, require_profile

TOLERANCE = 1e-9
LIMIT = 100_000
"""The most profiles that are enumerated by default."""
Future = Callable[..., Any] | None


class Outcome(NamedTuple):
    move: Any
    payoff: float


class _Situation:
    """A game in a context, with the user's arguments checked once."""

    def __init__(
        self, game: OpenGame, profile: Profile | None, x: Any, future: Future, tolerance: float
    ) -> None:
        if not isinstance(game, OpenGame):
            raise InputError(f"Expected a game, got {type(game).__name__}; see to_game().")
        if not tolerance >= 0:
            raise InputError(f"tolerance must be at least 0, got {tolerance}.")
        if future is None and game.coinputs:
            raise InputError(
                f"{game.label} still waits for {describe(game.coinputs)} to come back; "
                "close it with payoffs(), or pass a continuation."
            )
        self.game, self.tolerance = game, tolerance
        self.start = dict(game.initial) if profile is None else profile
        self.x = game.enter(self.start, x)
        self.continuation = on_wires(
            future or (lambda *_: ()), game.outputs, game.coinputs, "The continuation"
        )

    def contexts(self, profile: Profile, *, off_path: bool = True) -> Iterator[Context]:
        return self.game.contexts(profile, self.x, self.continuation, off_path)

    def deviations(self, profile: Profile, candidate: Profile) -> Iterator[Deviation | Drift]:
        for context in self.contexts(profile):
            yield from context.player.deviations(profile, candidate, context, self.tolerance)

    def respond(self, profile: Profile, movers: tuple[Player, ...]) -> dict[str, Any]:
        if self.game.sampled:
            # The leader would exploit the unrevised replies between grid points.
            raise InputError(
                f"A perfect reply to each real move of {self.game.sampled[0]} cannot be tabulated; "
                "give it a list of moves, or write the reply as a function and check() it."
            )
        contexts = list(self.contexts(profile))
        response = dict(profile)
        for mover in movers:
            own = [context for context in contexts if context.player is mover]
            response |= mover.respond(profile, own, self.tolerance)
        return response

    def strategies(self, limit: int) -> dict[Decision, list[Any]]:
        for part in self.game.parts:
            if not part.finite:
                raise InputError(
                    f"{part.label} has infinitely many strategies, which cannot be enumerated; "
                    "use check(), best_response() or iterate()."
                )
        # This lower bound comes first, because it also bounds the search for observations.
        _require_few(dict.fromkeys(self.game.parts, 1), limit)
        views = dict(self.game.views([self.x]))
        _require_few({part: len(xs) for part, xs in views.items()}, limit)
        return {
            part: part.strategies(xs) for part, xs in views.items() if isinstance(part, Decision)
        }


def _require_few(observations: dict[Player, int], limit: int) -> None:
    digits = {part: count * math.log10(part.branches()) for part, count in observations.items()}
    total = sum(digits.values())
    # Logarithms first: the exact count can have millions of digits.
    if total > 18 or math.prod(p.branches() ** count for p, count in observations.items()) > limit:
        worst = max(digits, key=lambda part: digits[part])
        each = f" for each of {observations[worst]} observations" if observations[worst] > 1 else ""
        size = f"{10**total:,.0f}" if total < 9 else f"10^{int(total + 1e-9)}"
        raise InputError(
            f"Too many profiles to enumerate: at least {size}, and the limit is {limit:,}. "
            f"{worst.label} alone has {worst.branches():,} moves{each}. "
            "Raise limit, or use check() or iterate()."
        )


def check(
    game: OpenGame,
    profile: Profile,
    *,
    x: Any = None,
    continuation: Future = None,
    tolerance: float = TOLERANCE,
) -> Check:
    """List each player's profitable deviations. The result is true for an equilibrium."""
    found = _Situation(game, profile, x, continuation, tolerance).deviations(profile, profile)
    ranked = sorted(found, key=lambda one: -(one.distance if isinstance(one, Drift) else one.gain))
    return Check({name: [one for one in ranked if one.player == name] for name in game.players})


def outcome(
    game: OpenGame, profile: Profile, *, x: Any = None, continuation: Future = None
) -> dict[str, Outcome]:
    """Return the move and payoff of each decision along the path of play."""
    situation = _Situation(game, profile, x, continuation, TOLERANCE)
    outcomes = {}
    for context in situation.contexts(profile, off_path=False):
        if isinstance(player := context.player, Decision):
            move = player.move(profile, context.x)
            outcomes[player.label] = Outcome(move, player.payoff(context, move))
    return outcomes


def is_best_response(
    game: OpenGame,
    profile: Profile,
    candidate: Profile,
    *,
    x: Any = None,
    continuation: Future = None,
    tolerance: float = TOLERANCE,
) -> bool:
    """Say whether the best-response relation holds from `profile` to `candidate`."""
    situation = _Situation(game, profile, x, continuation, tolerance)
    require_profile(candidate, game.players, "player")
    return not any(situation.deviations(profile, candidate))


def best_response(
    game: OpenGame,
    profile: Profile,
    *,
    x: Any = None,
    continuation: Future = None,
    tolerance: float = TOLERANCE,
) -> dict[str, Any]:
    """Return one best response, by all players at once.

    A decision keeps its move on a tie and wherever it need not be optimal. Otherwise it takes the
    first of its best moves.
    """
    return _Situation(game, profile, x, continuation, tolerance).respond(profile, game.parts)


def iterate(
    game: OpenGame,
    rounds: int,
    start: Profile | None = None,
    *,
    alternate: bool = False,
    x: Any = None,
    continuation: Future = None,
    tolerance: float = TOLERANCE,
) -> list[dict[str, Any]]:
    """Return the start, by default `game.initial`, and the profile after each round of responses.

    Args:
        alternate: players respond one by one, in wiring order, instead of all at once.
    """
    if not isinstance(rounds, int) or rounds < 0:
        raise InputError(f"rounds must be a whole number of at least 0, got {rounds!r}.")
    situation = _Situation(game, start, x, continuation, tolerance)
    turns = [(part,) for part in game.parts] if alternate else [game.parts]
    path = [dict(situation.start)]
    for _ in range(rounds):
        profile = path[-1]
        for movers in turns:
            profile = situation.respond(profile, movers)
        path.append(profile)
    return path


def equilibria(
    game: OpenGame,
    *,
    x: Any = None,
    continuation: Future = None,
    tolerance: float = TOLERANCE,
    limit: int = LIMIT,
) -> list[dict[str, Any]]:
    """Return every pure equilibrium of a finite game with at most `limit` profiles."""
    situation = _Situation(game, None, x, continuation, tolerance)
    options = situation.strategies(limit)
    # A player's contexts depend only on the others, so each is solved once, not once a strategy.
    solved: dict[tuple[int, ...], list[tuple[Values, set[Any]]]] = {}

    def content(index: int, player: Decision, picks: tuple[int, ...], profile: Profile) -> bool:
        key = (index, *picks[:index], *picks[index + 1 :])
        if key not in solved:
            own = (context for context in situation.contexts(profile) if context.player is player)
            solved[key] = [(context.x, player.optimal(context, tolerance)) for context in own]
        return all(player.move(profile, seen) in best for seen, best in solved[key])

    found = []
    for picks in product(*(range(len(strategies)) for strategies in options.values())):
        profile = {
            part.label: options[part][pick] for part, pick in zip(options, picks, strict=True)
        }
        if all(content(index, player, picks, profile) for index, player in enumerate(options)):
            # Copies: profiles share their tables, and a caller may edit one.
            found.append(
                {name: dict(s) if isinstance(s, dict) else s for name, s in profile.items()}
            )
    return found
