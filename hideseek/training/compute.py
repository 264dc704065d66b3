"""How the networks run: their precision, and whether they are compiled."""

import ctypes
import functools
import platform
from collections.abc import Callable
from typing import Any, TypeVar

import torch

from hideseek.training.config import Machine

Function = TypeVar("Function", bound=Callable[..., Any])


def has_bfloat16(device: torch.device) -> bool:
    """Say whether bfloat16 products run in hardware. Emulated, they are slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def keep_freed_memory() -> None:
    """Stop glibc from returning each minibatch's memory to the kernel, only to fault it back in."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


class Compute:
    def __init__(self, machine: Machine, device: torch.device) -> None:
        self.device = device
        self.compiled = machine.compile
        wanted = machine.precision
        self.bfloat16 = has_bfloat16(device) if wanted == "auto" else wanted == "bfloat16"

    def wrap(self, function: Function, compiled: bool = True, small: bool = False) -> Function:
        """Return `function` in the chosen precision, and compiled if asked and `self.compiled`.

        Args:
            small: its batches are so small that casting weights and waking threads would cost
                more than they save.
        """
        options: Any = {"cpp.threads": 1, "size_asserts": False} if small else {}
        fast = functools.cache(lambda: torch.compile(function, dynamic=False, options=options))
        bfloat16 = self.bfloat16 and not small

        def run(*arguments: Any) -> Any:
            with torch.autocast(self.device.type, torch.bfloat16, enabled=bfloat16):
                return (fast() if compiled and self.compiled else function)(*arguments)

        return run  # type: ignore[return-value]
