"""Wires and names: the checks that learners and games share.

Values travel inside as one flat tuple, an entry a wire, so brackets in a composition never
matter. A user sees a bare value for one wire, and a tuple for none or several.
"""

import inspect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hideseek.errors import InputError, unknown

Wires = tuple[str | None, ...]
"""The name of each wire. One without a name joins any other."""
WireSpec = int | str | Sequence[str | None]
"""A count of unnamed wires, one name, or several."""
Values = tuple[Any, ...]
Profile = Mapping[str, Any]
"""Each player's strategy, or each learner's parameters, by name."""


def wires(spec: WireSpec) -> Wires:
    if isinstance(spec, str):
        return (spec,)
    if isinstance(spec, int) and spec >= 0:
        return (None,) * spec
    if isinstance(spec, Sequence) and all(isinstance(name, str | None) for name in spec):
        return tuple(spec)
    raise InputError(f"Wires are given as a count, a name or a list of names, got {spec!r}.")


def describe(bundle: Wires) -> str:
    count = f"{len(bundle)} wire{'' if len(bundle) == 1 else 's'}"
    return f"{count} ({', '.join(name or '_' for name in bundle)})" if any(bundle) else count


def require_fit(
    sender: str, sent: Wires, receiver: str, taken: Wires, direction: str, hint: str = ""
) -> None:
    if len(sent) != len(taken) or any(a and b and a != b for a, b in zip(sent, taken, strict=True)):
        raise InputError(
            f"The {direction} wires do not fit: {sender} sends {describe(sent)}, "
            f"but {receiver} takes {describe(taken)}.{hint}"
        )


def require_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"The name {name!r} is used twice; give each player its own.")


def require_name(name: str) -> None:
    if not isinstance(name, str) or not name:
        raise InputError(f"The first argument must be a name, got {name!r}.")


def require_profile(profile: Profile, names: Collection[str], what: str) -> None:
    if not isinstance(profile, Mapping):
        raise InputError(f"Expected a dict with an entry for each {what}, got {profile!r}.")
    for name in profile:
        if name not in names:
            raise unknown(what, str(name), names)
    if missing := [name for name in names if name not in profile]:
        raise InputError(f"No entry for {what} {', '.join(map(repr, missing))}.")


def require_arguments(function: Callable[..., Any], count: int, what: str) -> None:
    if not callable(function):
        raise InputError(f"{what} must be a function, got {function!r}.")
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-ins publish none.
        return
    try:
        signature.bind(*range(count))
    except TypeError:
        raise InputError(f"{what} is given {count} value(s), but takes {signature}.") from None


def pack(values: Values) -> Any:
    return values[0] if len(values) == 1 else values


def unpack(value: Any, bundle: Wires, what: str) -> Values:
    if len(bundle) == 1:
        return (value,)
    if value is None and not bundle:
        return ()
    listed = isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    if not listed or len(value) != len(bundle):
        found = f"{len(value)} value(s)" if listed else f"one {type(value).__name__}"
        raise InputError(f"{what} must fill {describe(bundle)}, got {found}.")
    return tuple(value)


def unpack_argument(value: Any, bundle: Wires, what: str) -> Values:
    """Unpack an optional argument, for which None means that it was left out."""
    if value is None and bundle:
        raise InputError(f"{what} is missing; it must fill {describe(bundle)}.")
    return unpack(value, bundle, what)


def on_wires(
    function: Callable[..., Any], inputs: Wires, outputs: Wires, what: str
) -> Callable[[Values], Values]:
    """Adapt a function with an argument for each input wire to flat tuples."""
    require_arguments(function, len(inputs), what)
    result = f"{what}'s result"
    return lambda values: unpack(function(*values), outputs, result)


def rotate(values: Values, count: int) -> Values:
    """Move the first `count` values to the end."""
    return values[count:] + values[:count]
