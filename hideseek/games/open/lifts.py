"""Games without players: lifted functions, counits, and the wiring built from them."""

from collections.abc import Callable, Iterable
from typing import Any

from hideseek.errors import InputError, unknown
from hideseek.games.open.game import Continuation, OpenGame
from hideseek.games.open.wires import Profile, Values, Wires, WireSpec, on_wires, rotate, wires


class _Lens(OpenGame):
    def __init__(
        self,
        label: str,
        inputs: Wires,
        outputs: Wires,
        coinputs: Wires,
        cooutputs: Wires,
        forward: Callable[[Values], Values],
        backward: Callable[[Values, Values], Values],
    ) -> None:
        super().__init__(label, inputs, outputs, coinputs, cooutputs)
        self.forward, self.backward = forward, backward

    def run(self, profile: Profile, x: Values) -> tuple[Values, Continuation]:
        return self.forward(x), lambda result: self.backward(x, result)

    def histories(self, x: Values) -> Iterable[Values]:
        return [self.forward(x)]


def lift(
    forward: Callable[..., Any], inputs: WireSpec = 1, outputs: WireSpec = 1, *, back: WireSpec = 0
) -> OpenGame:
    """Lift a function X → Y with an argument for each wire. `back` wires pass by unchanged."""
    label = getattr(forward, "__name__", "function")
    taken, sent, passed = wires(inputs), wires(outputs), wires(back)
    play = on_wires(forward, taken, sent, label)
    return _Lens(label, taken, sent, passed, passed, play, lambda _, result: result)


def colift(
    backward: Callable[..., Any], coinputs: WireSpec = 1, cooutputs: WireSpec = 1
) -> OpenGame:
    """Lift a function R → S on the backward wires. `lift(f) @ colift(g)` lifts a pair."""
    label = getattr(backward, "__name__", "function")
    taken, sent = wires(coinputs), wires(cooutputs)
    coplay = on_wires(backward, taken, sent, label)
    return _Lens(label, (), (), taken, sent, lambda x: x, lambda _, result: coplay(result))


def identity(forward: WireSpec = 1, *, back: WireSpec = 0) -> OpenGame:
    """Pass wires through unchanged."""
    ahead, behind = wires(forward), wires(back)
    return _Lens("identity", ahead, ahead, behind, behind, lambda x: x, lambda _, result: result)


def swap(left: WireSpec = 1, right: WireSpec = 1) -> OpenGame:
    """Cross two bundles, in which each forward wire has a backward one."""
    first, second = wires(left), wires(right)
    return _Lens(
        "swap",
        first + second,
        second + first,
        second + first,
        first + second,
        lambda x: rotate(x, len(first)),
        lambda _, result: rotate(result, len(second)),
    )


def counit(spec: WireSpec = 1) -> OpenGame:
    """Turn forward wires back: (X, X) → (1, 1)."""
    return _Lens("counit", wires(spec), (), (), wires(spec), lambda _: (), lambda x, _: x)


def payoffs(
    function: Callable[..., Any], players: WireSpec, *, inputs: WireSpec | None = None
) -> OpenGame:
    """Close a game with a function from its outputs to a payoff, or target, for each player.

    Args:
        inputs: the function's arguments, if they are not one move for each player.
    """
    taken = players if inputs is None else inputs
    game = lift(function, taken, players, back=players) >> counit(players)
    game.label = "payoffs"
    return game


def in_turn(*stages: OpenGame, perfect: bool = False) -> OpenGame:
    """Play stages in order, showing each the earlier outputs that its inputs name.

    The result sends on every stage's outputs, and takes back every stage's payoffs, in order.
    With `perfect`, each stage must be optimal after every history, reached or not.
    """
    game = identity(0)
    for stage in stages:
        if not isinstance(stage, OpenGame) or stage.cooutputs:
            raise InputError(f"A stage must be a game that sends nothing back, got {stage!r}.")
        carry = identity(game.outputs, back=game.coinputs)
        game = game.then(_show(game, stage) >> (carry @ stage), perfect=perfect)
    game.label = f"in_turn({', '.join(stage.label for stage in stages)})"
    return game


def _show(history: OpenGame, stage: OpenGame) -> OpenGame:
    """Append a copy of each wire that `stage` observes."""
    known, back = history.outputs, history.coinputs
    for name in stage.inputs:
        if name is None:
            raise InputError(f"in_turn joins wires by name, but {stage.label} has unnamed inputs.")
        if name not in known:
            raise unknown(f"earlier move for {stage.label} to observe,", name, filter(None, known))
        if known.count(name) > 1:
            raise InputError(f"{stage.label} observes {name!r}, but several wires have that name.")
    picks = [known.index(name) for name in stage.inputs]
    return _Lens(
        "show",
        known,
        known + stage.inputs,
        back,
        back,
        lambda x: x + tuple(x[pick] for pick in picks),
        lambda _, result: result,
    )
