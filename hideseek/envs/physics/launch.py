"""Running a rule over every world: the CPU launcher, and what it shares with the CUDA one."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
import torch
from numba import prange
from torch import Tensor

from hideseek.envs.physics.bodies import BODY, INFO, Array, World
from hideseek.envs.physics.fingerprint import fingerprint
from hideseek.envs.physics.rules import COMPILE_OPTIONS

Rule = Callable[..., None]
"""Called as `rule(world, index, *arrays)`, where `index` is the world's row in the arrays."""

per_world: Any = None  # Replaced in each copy that `specialise` makes.


def specialise(template: Any, key: Any, **constants: Any) -> Any:
    """Copy a function with some globals replaced, named so that it has a disk cache of its own.

    Args:
        key: whatever else the compiled code depends on, such as the types of its arguments.
    """
    copy = FunctionType(template.__code__, template.__globals__ | constants)
    digest = fingerprint(copy, key, sorted(COMPILE_OPTIONS["fastmath"]), BODY, INFO)
    copy.__name__ = copy.__qualname__ = f"{constants['per_world'].__name__}_{digest}"
    return copy


def _each_world(info: Array, bodies: Array, sees: Array, *arrays: Array) -> None:
    for unsigned in prange(len(info)):
        index = np.int64(unsigned)
        per_world(World(info[index], bodies[index], sees[index]), index, *arrays)


_compiled: dict[str, Any] = {}


def _compile(rule: Rule, arrays: tuple[Array, ...]) -> Callable[[], None]:
    types = tuple(numba.typeof(array) for array in arrays)
    function = specialise(_each_world, [str(kind) for kind in types], per_world=rule)
    if function.__name__ not in _compiled:
        options = {key: value for key, value in COMPILE_OPTIONS.items() if key != "_nrt"}
        dispatcher = numba.njit(parallel=True, nogil=True, cache=True, **options)(function)
        # Compiling for known types gives an entry point with no dispatch on each call.
        signature = (*types[:3], numba.types.StarArgTuple(types[3:]))
        _compiled[function.__name__] = dispatcher.compile(signature)
    return functools.partial(_compiled[function.__name__], *arrays[:3], arrays[3:])


class CpuLauncher:
    """Runs rules on as many threads as torch uses."""

    def __init__(self) -> None:
        # Numba shares torch's OpenMP runtime, and on starting it overwrites the thread count.
        threads = torch.get_num_threads()
        numba.get_num_threads()
        torch.set_num_threads(threads)

    def array(self, tensor: Tensor, record: np.dtype | None = None) -> Array:
        """Return a view of `tensor` for kernels. With `record`, its last axis is one record."""
        return tensor.numpy() if record is None else tensor.numpy().view(record)[..., 0]

    def kernel(self, rule: Rule, *arrays: Array, private: bool = False) -> Callable[[], None]:
        """Return a call that runs `rule` on each world. The first call compiles it.

        Args:
            arrays: the worlds' info, bodies and sight, then the rule's own arrays.
            private: the rule works its bodies hard, so a GPU thread should copy them first.
        """
        compiled = functools.cache(lambda: _compile(rule, arrays))
        return lambda: compiled()()

    def prepare(self) -> None:
        """Call before launching kernels."""
        threads = min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)
        if threads != numba.get_num_threads():
            numba.set_num_threads(threads)
