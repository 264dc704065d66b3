"""The decorator that lets one plain Python function run in Python, on CPU threads and on CUDA."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# A bare literal is a float64 to Numba, and would drag a whole expression to double precision.
f32: Callable[[Any], Any] = np.float32
ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)
TINY = f32(1e-9)

COMPILE_OPTIONS: dict[str, Any] = {
    # Everything in fast-math except assuming finite numbers, so that a blow-up stays visible.
    "fastmath": {"afn", "arcp", "contract", "nsz", "reassoc"},
    "error_model": "numpy",
    "_nrt": False,
}


def rule(function: Function) -> Function:
    """Make `function` callable from kernels. Called from Python, it stays ordinary Python.

    A rule must not allocate or return arrays, nor return a body: Numba would return a copy.
    """
    if not getattr(function, "is_rule", False):
        # Inlined for speed, and because Numba names a compiled function by a per-process number
        # for each record type: two cached kernels could otherwise call each other's versions.
        register_jitable(forceinline=True, no_cfunc_wrapper=True, **COMPILE_OPTIONS)(function)
        function.is_rule = True  # type: ignore[attr-defined]
    return function


@rule
def clamp(value: float, limit: float) -> float:
    """Keep `value` within ±`limit`."""
    return min(max(value, -limit), limit)
