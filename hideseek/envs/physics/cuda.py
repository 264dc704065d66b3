"""The CUDA launcher: one thread a world, on torch's tensors and torch's current stream."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numba import cuda
from torch import Tensor

from hideseek.envs.physics.bodies import BODY, Array, World
from hideseek.envs.physics.launch import Rule, specialise

THREADS_PER_BLOCK = 64

# Replaced in each copy that `specialise` makes.
per_world: Any = None
BODY_COUNT = 0


def _in_place(info: Array, bodies: Array, sees: Array, arrays: tuple[Array, ...]) -> None:
    index = cuda.grid(1)
    if index < len(info):
        per_world(World(info[index], bodies[index], sees[index]), index, *arrays)


def _on_a_copy(info: Array, bodies: Array, sees: Array, arrays: tuple[Array, ...]) -> None:
    index = cuda.grid(1)
    if index < len(info):
        # The hardware interleaves threads' local memory, so that a warp's reads coalesce.
        private = cuda.local.array(BODY_COUNT, BODY)
        for slot in range(BODY_COUNT):
            private[slot] = bodies[index, slot]
        per_world(World(info[index], private, sees[index]), index, *arrays)
        for slot in range(BODY_COUNT):
            bodies[index, slot] = private[slot]


def kernel_source(rule: Rule, arrays: tuple[Array, ...], private: bool) -> Any:
    """Return the Python function to compile for `rule`."""
    return specialise(
        _on_a_copy if private else _in_place,
        [str(array.dtype) for array in arrays],
        per_world=rule,
        BODY_COUNT=arrays[1].shape[1],
    )


class CudaLauncher:
    """The counterpart of `CpuLauncher`."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        cuda.select_device(device.index)

    def array(self, tensor: Tensor, record: np.dtype | None = None) -> Array:
        interface = dict(tensor.__cuda_array_interface__)
        if record is not None:
            interface |= {"shape": tuple(tensor.shape[:-1]), "strides": None, "typestr": record}
        return cuda.from_cuda_array_interface(interface, owner=tensor, sync=False)

    def kernel(self, rule: Rule, *arrays: Array, private: bool = False) -> Callable[[], None]:
        compiled = cuda.jit(kernel_source(rule, arrays, private), fastmath=True, cache=True)
        blocks = -(-len(arrays[0]) // THREADS_PER_BLOCK)

        def launch() -> None:
            compiled[blocks, THREADS_PER_BLOCK, self._stream](*arrays[:3], arrays[3:])

        return launch

    def prepare(self) -> None:
        self._stream = cuda.external_stream(torch.cuda.current_stream(self._device).cuda_stream)
