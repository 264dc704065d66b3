"""A hash of a function and of everything that compiling it would freeze."""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(*values: Any) -> str:
    """Hash `values`, following functions into their callees, constants and closures.

    Numba's own cache key misses an edit to a callee in another file, and stale physics would be
    a silent wrong result.
    """
    parts = _describe(values, (), set())
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def _describe(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """Yield text for `value`. `names` are the attributes that the code using it mentions."""
    value = getattr(value, "py_func", value)  # A function that the user decorated with njit.
    if isinstance(value, FunctionType):
        yield f"{value.__module__} {value.__qualname__}"  # Loading a kernel imports the module.
        if value not in seen and not value.__module__.startswith(("numpy", "numba")):
            seen.add(value)
            used = tuple(_names(value.__code__))
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            found = [value.__globals__[name] for name in used if name in value.__globals__]
            yield from _describe((value.__code__, value.__defaults__, cells, found), used, seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names}"
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if (value, names) not in seen:
            seen.add((value, names))
            yield from _describe([vars(value).get(name) for name in names], names, seen)
    elif isinstance(value, tuple | list):
        yield f"({len(value)}"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    elif isinstance(value, type):
        # Named tuples and enumerations are the classes whose contents a kernel can use.
        yield f"{value} {getattr(value, '_fields', '')} {getattr(value, '__members__', '')}"
    else:
        yield repr(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
