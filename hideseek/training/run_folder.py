"""Writing a run folder: its config, metrics, TensorBoard events, checkpoints and replays."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from hideseek import runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.envs.contract import Tensors
from hideseek.errors import InputError
from hideseek.files import replacing
from hideseek.replay import Replay

_LOCK = ".lock"
KEPT_FAULTS = 10


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(item.name != _LOCK for item in path.iterdir())):
        raise InputError(f"{path} already exists; choose another --out, or --resume it.")


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Hold a run folder against other trainers. The system lets go if this process dies."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another trainer is writing to {path}.") from None
    with lock:
        yield


class RunFolder:
    def __init__(self, path: Path, updates: int, world_steps: int) -> None:
        """Open a folder to go on from `updates`, dropping the log of any later, lost ones."""
        from torch.utils.tensorboard import SummaryWriter

        self.path = path
        for folder in (runs.CHECKPOINTS, runs.REPLAYS):
            (path / folder).mkdir(exist_ok=True)
        for partial in path.rglob(".partial-*"):
            partial.unlink()
        with (path / runs.METRICS).open("ab+") as file:
            file.seek(0)
            file.truncate(sum(len(file.readline()) for _ in range(updates)))
        self._events = SummaryWriter(str(path / runs.EVENTS), purge_step=world_steps + 1)

    def write_config(self, config: dict[str, Any]) -> None:
        packages = ("hideseek", "torch", "numba", "numpy")
        versions = {"python": platform.python_version()} | {
            name: version(name) for name in packages
        }
        with replacing(self.path / runs.CONFIG) as partial:
            partial.write_text(json.dumps(config | {"versions": versions}, indent=2) + "\n")

    def log(self, metrics: dict[str, Any]) -> None:
        with (self.path / runs.METRICS).open("a") as file:
            file.write(json.dumps(metrics, allow_nan=False) + "\n")
        for name, value in metrics.items():
            if value is not None:
                self._events.add_scalar(name, value, metrics["world_steps"])

    def save(self, item: Checkpoint | Replay, updates: int, keep: int) -> None:
        folder = runs.CHECKPOINTS if isinstance(item, Checkpoint) else runs.REPLAYS
        item.save(runs.path_of(self.path, folder, updates))
        stored = runs.numbered(self.path, folder)
        for number in stored.keys() - runs.thinned(list(stored), keep):
            stored[number].unlink()
        self._events.flush()

    def save_stage(
        self, stages: list[runs.Emergence], checkpoint: Checkpoint, replay: Replay | None
    ) -> None:
        """Keep the last of `stages` for good."""
        (self.path / runs.STAGES).mkdir(exist_ok=True)
        checkpoint.save(stages[-1].path(self.path, runs.CHECKPOINTS))
        if replay:
            replay.save(stages[-1].path(self.path, runs.REPLAYS))
        with replacing(self.path / runs.STAGE_LIST) as partial:
            partial.write_text(json.dumps([asdict(stage) for stage in stages], indent=2) + "\n")

    def save_fault(self, evidence: Tensors, count: int) -> Path:
        path = runs.path_of(self.path, runs.FAULTS, count)
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as partial:
            arrays: dict[str, Any] = {
                name: tensor.cpu().numpy() for name, tensor in evidence.items()
            }
            np.savez_compressed(partial, **arrays)
        runs.path_of(self.path, runs.FAULTS, count - KEPT_FAULTS).unlink(missing_ok=True)
        return path

    def close(self) -> None:
        self._events.close()
