"""Learners: implement, update and request, in sequence (`>>`) and in parallel (`@`)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hideseek.errors import InputError
from hideseek.games.open.wires import (
    Profile,
    Values,
    Wires,
    WireSpec,
    pack,
    require_arguments,
    require_distinct,
    require_fit,
    require_name,
    require_profile,
    rotate,
    unpack,
    unpack_argument,
    wires,
)

Learn = Callable[[Values], tuple[dict[str, Any], Values]]
"""From targets to the new parameters and the requests."""


@dataclass(frozen=True, eq=False)
class Learner:
    """A learner X → Y. It holds no state: parameters are a dict that goes in and comes out."""

    label: str
    inputs: Wires
    outputs: Wires
    initial: Profile = field(repr=False)
    """The starting parameters of each named part."""
    run: Callable[[Profile, Values], tuple[Values, Learn]] = field(repr=False)
    """The outputs and the way back, so that a chain needs only one pass in each direction."""

    def implement(self, parameters: Profile, x: Any = None) -> Any:
        """Return the output I(p, x)."""
        return pack(self._start(parameters, x)[0])

    def update(self, parameters: Profile, x: Any, target: Any) -> dict[str, Any]:
        """Return the new parameters U(p, x, y)."""
        return self.learn(parameters, x, target)[0]

    def request(self, parameters: Profile, x: Any, target: Any) -> Any:
        """Return r(p, x, y), the target for whatever made `x`. It uses the old parameters."""
        return self.learn(parameters, x, target)[1]

    def learn(self, parameters: Profile, x: Any, target: Any) -> tuple[dict[str, Any], Any]:
        """Return the update and the request, for the cost of one."""
        _, learn = self._start(parameters, x)
        updated, requests = learn(unpack_argument(target, self.outputs, "The target"))
        return updated, pack(requests)

    def _start(self, parameters: Profile, x: Any) -> tuple[Values, Learn]:
        require_profile(parameters, self.initial, "learner")
        return self.run(parameters, unpack_argument(x, self.inputs, "The input"))

    def __rshift__(self, second: "Learner") -> "Learner":
        initial = self._merge(second)
        require_fit(self.label, self.outputs, second.label, second.inputs, "forward")

        def run(parameters: Profile, x: Values) -> tuple[Values, Learn]:
            middle, learn_first = self.run(parameters, x)
            y, learn_second = second.run(parameters, middle)

            def learn(target: Values) -> tuple[dict[str, Any], Values]:
                late, inner_request = learn_second(target)
                early, request = learn_first(inner_request)
                return early | late, request

            return y, learn

        label = f"({self.label} >> {second.label})"
        return Learner(label, self.inputs, second.outputs, initial, run)

    def __matmul__(self, other: "Learner") -> "Learner":
        initial = self._merge(other)

        def run(parameters: Profile, x: Values) -> tuple[Values, Learn]:
            left, learn_left = self.run(parameters, x[: len(self.inputs)])
            right, learn_right = other.run(parameters, x[len(self.inputs) :])

            def learn(target: Values) -> tuple[dict[str, Any], Values]:
                left_update, left_request = learn_left(target[: len(left)])
                right_update, right_request = learn_right(target[len(left) :])
                return left_update | right_update, left_request + right_request

            return left + right, learn

        label = f"({self.label} @ {other.label})"
        return Learner(
            label, self.inputs + other.inputs, self.outputs + other.outputs, initial, run
        )

    def _merge(self, other: "Learner") -> Profile:
        if not isinstance(other, Learner):
            raise InputError(
                f"The learner {self.label} joins only learners, got {type(other).__name__}; "
                "to_game() makes it a game, and module_learner() makes a module a learner."
            )
        require_distinct([*self.initial, *other.initial])
        return {**self.initial, **other.initial}


def learner(
    name: str,
    initial: Any,
    *,
    implement: Callable[[Any, Any], Any],
    update: Callable[[Any, Any, Any], Any],
    request: Callable[[Any, Any, Any], Any],
    inputs: WireSpec = 1,
    outputs: WireSpec = 1,
) -> Learner:
    """Make a learner from I(p, x), U(p, x, y) and r(p, x, y), which must not change p in place."""
    require_name(name)
    require_arguments(implement, 2, f"{name}'s implement")
    require_arguments(update, 3, f"{name}'s update")
    require_arguments(request, 3, f"{name}'s request")
    taken, sent = wires(inputs), wires(outputs)

    def run(parameters: Profile, x: Values) -> tuple[Values, Learn]:
        given = parameters[name], pack(x)

        def learn(target: Values) -> tuple[dict[str, Any], Values]:
            requests = unpack(request(*given, pack(target)), taken, f"{name}'s request")
            return {name: update(*given, pack(target))}, requests

        return unpack(implement(*given), sent, f"{name}'s output"), learn

    return Learner(name, taken, sent, {name: initial}, run)


def require_rate(rate: float) -> None:
    if not 0 <= rate < math.inf:
        raise InputError(f"rate must be finite and at least 0, got {rate}.")


def value_learner(name: str, initial: Any, *, rate: float) -> Learner:
    """Make a learner 1 → Y that outputs its parameter, and moves it by `rate` of the error."""
    require_rate(rate)
    return learner(
        name,
        initial,
        implement=lambda value, _: value,
        update=lambda value, _, target: value + rate * (target - value),
        request=lambda *_: (),
        inputs=0,
        outputs=name,
    )


def _fixed(
    label: str,
    inputs: Wires,
    outputs: Wires,
    implement: Callable[[Values], Values],
    request: Callable[[Values, Values], Values],
) -> Learner:
    def run(_: Profile, x: Values) -> tuple[Values, Learn]:
        return implement(x), lambda target: ({}, request(x, target))

    return Learner(label, inputs, outputs, {}, run)


def fixed_learner(
    implement: Callable[[Any], Any],
    request: Callable[[Any, Any], Any],
    *,
    inputs: WireSpec = 1,
    outputs: WireSpec = 1,
) -> Learner:
    """Make a learner without parameters from I(x) and r(x, y)."""
    require_arguments(implement, 1, "A fixed learner's implement")
    require_arguments(request, 2, "A fixed learner's request")
    taken, sent = wires(inputs), wires(outputs)
    return _fixed(
        "fixed",
        taken,
        sent,
        lambda x: unpack(implement(pack(x)), sent, "A fixed learner's output"),
        lambda x, y: unpack(request(pack(x), pack(y)), taken, "A fixed learner's request"),
    )


def identity_learner(spec: WireSpec = 1) -> Learner:
    """Pass inputs forward and targets back."""
    return _fixed("identity", wires(spec), wires(spec), lambda x: x, lambda _, y: y)


def swap_learner(left: WireSpec = 1, right: WireSpec = 1) -> Learner:
    """Cross two bundles of wires."""
    first, second = wires(left), wires(right)
    return _fixed(
        "swap",
        first + second,
        second + first,
        lambda x: rotate(x, len(first)),
        lambda _, y: rotate(y, len(second)),
    )


def copy_learner(name: str | None = None) -> Learner:
    """Send one wire to two users. It requests y₁ + y₂ − x, so that their gradients add."""
    return _fixed("copy", (name,), (name, name), lambda x: x + x, lambda x, y: (sum(y) - x[0],))


def discard_learner(spec: WireSpec = 1) -> Learner:
    """End wires, requesting the input unchanged. As a game it is the counit."""
    return _fixed("discard", wires(spec), (), lambda _: (), lambda x, _: x)
