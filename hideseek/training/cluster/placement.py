"""What each worker gets, and whether the machine or the cluster can give it."""

from dataclasses import dataclass

import torch

from hideseek.envs.hardware import choose_device, usable_cores
from hideseek.errors import InputError
from hideseek.training.config import Machine

BUSY_SECONDS, AUTOSCALING_SECONDS = 60, 900


@dataclass(frozen=True, kw_only=True)
class Places:
    workers: int
    threads: int
    on_gpu: bool
    """Each worker has a GPU to itself."""
    sharers: int = 1
    """Workers that are known to share one memory."""
    wait_seconds: float = BUSY_SECONDS
    """How long Ray may take to find room for a worker."""

    def __str__(self) -> str:
        gpu = " and a GPU" if self.on_gpu else ""
        return f"{self.workers:,} workers, each with {self.threads} of the CPUs{gpu}"

    def room_in(self, resources: dict[str, float]) -> int:
        room = resources.get("CPU", 0) // self.threads
        return int(min(room, resources.get("GPU", 0)) if self.on_gpu else room)


def _check(machine: Machine) -> None:
    if machine.device not in ("auto", "cpu", "cuda"):
        raise InputError(
            f"With workers, device must be auto, cpu or cuda, got {machine.device!r}; "
            "CUDA_VISIBLE_DEVICES chooses among GPUs."
        )
    if machine.threads is not None and machine.threads < 1:
        raise InputError(f"threads must be at least 1, got {machine.threads}.")


def on_this_machine(machine: Machine) -> Places:
    _check(machine)
    cores, gpus = usable_cores(), torch.cuda.device_count()
    on_gpu = choose_device(machine.device).type == "cuda"
    places = Places(
        workers=machine.workers,
        threads=machine.threads or max(cores // machine.workers, 1),
        on_gpu=on_gpu,
        sharers=1 if on_gpu else machine.workers,
    )
    if places.room_in({"CPU": cores, "GPU": gpus}) < places.workers:
        raise InputError(
            f"This machine has {cores} usable cores and {gpus} GPUs, too few for {places}; "
            "ask for fewer, or give --address of a cluster."
        )
    return places


def on_cluster(machine: Machine) -> Places:
    import ray

    _check(machine)
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    autoscaler = ray._private.state.state.get_cluster_config()
    # Each kind of node, and the most that there can be. A negative count has no limit.
    kinds = [
        (dict(group.resources), machine.workers if group.max_count < 0 else group.max_count)
        for group in (autoscaler.node_group_configs if autoscaler else ())
    ]
    has_gpu = any(node.get("GPU") for node in [*nodes, *(kind for kind, count in kinds if count)])
    places = Places(
        workers=machine.workers,
        threads=machine.threads or 1,
        on_gpu=has_gpu if machine.device == "auto" else machine.device == "cuda",
        wait_seconds=AUTOSCALING_SECONDS if kinds else BUSY_SECONDS,
    )
    room = max(
        sum(map(places.room_in, nodes)), sum(places.room_in(kind) * count for kind, count in kinds)
    )
    if room < places.workers:
        raise InputError(f"The cluster cannot hold {places}: it has room for at most {room:,}.")
    return places
