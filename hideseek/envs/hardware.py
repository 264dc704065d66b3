"""Choosing a device and a thread count, and refusing work that does not fit in memory."""

import os
from pathlib import Path

import psutil
import torch

from hideseek.errors import InputError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def choose_device(name: str | torch.device) -> torch.device:
    """Resolve "auto", "cpu", "cuda" or "cuda:N" to a device that exists."""
    name = str(name)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (name == kind or number.isdigit())):
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, got {name!r}.")
    if kind == "cpu":
        return torch.device("cpu")
    if int(number or 0) >= torch.cuda.device_count():
        raise InputError(f"Device {name} was asked for, but torch finds no such GPU; use cpu.")
    return torch.device("cuda", int(number or 0))


def usable_cores() -> int:
    """Count the cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def use_threads(threads: int | None) -> int:
    """Set the threads of torch, which the kernels follow. None means one for each usable core."""
    cores = usable_cores()
    if threads is not None and not 1 <= threads <= cores:
        raise InputError(f"threads must be from 1 to the {cores} usable cores, got {threads}.")
    torch.set_num_threads(threads or cores)
    return threads or cores


def require_memory(size: int, device: torch.device, what: str) -> None:
    """Refuse `what` if its `size` in bytes is more than is free on `device`."""
    if device.type == "cuda":
        free = torch.cuda.mem_get_info(device)[0]
    else:
        free = psutil.virtual_memory().available
        if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
            free = min(free, int(limit))
    if size > free:
        raise InputError(
            f"{what} needs about {size / 1e9:,.1f} GB, but {device} has {free / 1e9:,.1f} GB free; "
            "use fewer worlds."
        )
