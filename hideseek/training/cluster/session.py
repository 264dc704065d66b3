"""Starting a private Ray, or joining a cluster, and leaving nothing behind."""

import functools
import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any
from unittest import mock

import psutil

from hideseek.errors import InputError
from hideseek.training.cluster.janitor import clearing_up

OBJECT_STORE_BYTES = 1 << 30
CONNECT_SECONDS = 5
_JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"
_NO_REPORTS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run`, Ray would upload the current folder.
}


@functools.cache
def _token() -> str:
    """One for the process, because Ray keeps the first that it reads."""
    return os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32)


@contextmanager
def private_nodes() -> Iterator[None]:
    """Keep every Ray node that this process starts on loopback, behind a token, and silent."""
    private = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name: use only loopback.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": _token(),
        "GLOO_SOCKET_IFNAME": socket.if_indextoname(1),
        "NCCL_SOCKET_IFNAME": socket.if_indextoname(1),
    }
    with mock.patch.dict(os.environ, _NO_REPORTS | private):
        from ray._private import node, ray_constants

        # The first was read if Ray was imported earlier. The second starts the process that asks
        # cloud metadata addresses, which no setting prevents. Both fail loudly if Ray renames them.
        with (
            mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
            mock.patch.object(node.Node, "start_api_server"),
        ):
            yield


@contextmanager
def private_ray(cpus: int | None = None) -> Iterator[None]:
    """Run a Ray for this machine alone: on loopback, with a token, and with no telemetry.

    Args:
        cpus: by default, the cores that this process may use.
    """
    import torch

    from hideseek.envs.hardware import usable_cores

    # Ray's own folders are open to all users, and its sockets' paths must be short.
    with (
        private_nodes(),
        tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as folder,
    ):
        before = set(psutil.Process().children())
        with (
            ExitStack() as janitor,
            _connected(
                "local",
                num_cpus=cpus or usable_cores(),
                num_gpus=torch.cuda.device_count(),
                resources={"TPU": 0},  # Looking for one asks a metadata address.
                include_dashboard=False,
                object_store_memory=min(OBJECT_STORE_BYTES, psutil.virtual_memory().available // 4),
                _temp_dir=folder,
            ),
        ):
            janitor.enter_context(clearing_up(folder, set(psutil.Process().children()) - before))
            yield


@contextmanager
def _connected(address: str, **options: Any) -> Iterator[None]:
    import ray

    if ray.is_initialized():
        raise InputError("This process is already connected to Ray; call ray.shutdown() first.")
    handler = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, **options)
        yield
    finally:
        ray.shutdown(wait_for_processes=True)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)  # Ray leaves its own in place.


@contextmanager
def _joined(address: str) -> Iterator[None]:
    host, _, port = address.rpartition(":")
    if address != "auto":
        if not port.isdigit() or int(port) > 65_535 or "/" in host:
            raise InputError(f"address must be HOST:PORT of a Ray head, or auto; got {address!r}.")
        try:  # Ray itself retries for minutes.
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except OSError as error:
            raise InputError(f"No Ray head answers at {address}: {error}.") from None
    with mock.patch.dict(os.environ, _NO_REPORTS), ExitStack() as stack:
        try:
            stack.enter_context(_connected(address))
        except (ConnectionError, RuntimeError) as error:
            reason = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"Cannot join the Ray cluster at {address}: {reason}.") from None
        yield


def existing_cluster(address: str | None) -> AbstractContextManager[None] | None:
    """Return a connection to the cluster that was named or that this runs in, if there is one."""
    if address in (None, "auto") and (ray := sys.modules.get("ray")) and ray.is_initialized():
        return nullcontext()
    return _joined(address or "auto") if address or _JOB_VARIABLE in os.environ else None
