"""Forming a torch.distributed group through Ray.

torch's own meeting point listens on every interface, outside Ray's token, and makes DNS queries.
Ray's key-value store needs no new listener, and no shared disk.
"""

import os
import time
from datetime import timedelta
from typing import Any

import ray
import torch
from ray.experimental import internal_kv
from torch import distributed

from hideseek.training.peers import PeerLost, Peers

_NAMESPACE = b"hideseek"


class _RayStore(distributed.Store):
    def __init__(self, meeting: str, patience: float) -> None:
        super().__init__()
        self._meeting, self._patience = meeting, patience

    def set(self, key: str, value: Any) -> None:
        internal_kv._internal_kv_put(self._meeting + key, value, namespace=_NAMESPACE)

    def get(self, key: str) -> bytes:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            value = internal_kv._internal_kv_get(self._meeting + key, namespace=_NAMESPACE)
            if value is not None:
                return value
            time.sleep(0.01)
        raise PeerLost("A worker did not come to the rendezvous.")

    def wait(self, keys: list[str], timeout: Any = None) -> None:
        for key in keys:
            self.get(key)


def meet(meeting: str, rank: int, size: int, device: torch.device, patience: float) -> Peers:
    """Join the other workers that were given the same `meeting`, waiting `patience` seconds."""
    if size == 1:
        return Peers()
    store: Any = _RayStore(meeting, patience)
    backend: Any = (
        distributed.ProcessGroupNCCL if device.type == "cuda" else distributed.ProcessGroupGloo
    )
    try:
        if device.type == "cuda":
            group = backend(store, rank, size, timedelta(seconds=patience))
        else:
            if hasattr(os, "SCHED_BATCH"):
                # gloo's threads inherit this. Without it one preempts another that holds its lock,
                # and spins: on busy cores an exchange then takes 2 ms instead of 0.2.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            options = backend._Options()
            options._timeout, options._threads = timedelta(seconds=patience), 1
            # The address that Ray gave this node: loopback, unless it is in a cluster.
            options._devices = [backend.create_device(hostname=ray.util.get_node_ip_address())]
            group = backend(store, rank, size, options)
    except RuntimeError as error:
        raise PeerLost(str(error)) from None
    peers = Peers(group, store)
    peers.patience = patience
    peers.add_up(torch.zeros(1, device=device))  # NCCL connects only on first use.
    return peers


def forget(meeting: str) -> None:
    internal_kv._internal_kv_del(meeting, del_by_prefix=True, namespace=_NAMESPACE)
