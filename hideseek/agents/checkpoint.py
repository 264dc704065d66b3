"""The checkpoint format: one safetensors file with a JSON header. Loading it runs no code."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pydantic
import safetensors
import safetensors.torch
from torch import Tensor

from hideseek.agents.config import NetworkConfig
from hideseek.envs.contract import Tensors
from hideseek.envs.spec import Spec
from hideseek.errors import HideSeekError, InputError
from hideseek.files import replacing
from hideseek.plugins import is_reference, require_trust
from hideseek.runs import latest_checkpoint, locate

FORMAT_VERSION = 2
"""Version 2 adds settings, counters and tensors, and may lack the episodes in progress. It reads
version 1 as it is."""


@dataclass(frozen=True, kw_only=True)
class Header:
    env: str
    options: dict[str, Any]
    spec: Spec
    network: NetworkConfig
    per_team: bool
    """There is one policy for each team of `spec`, not one for all."""
    training: dict[str, Any]
    """What only the trainer reads: its settings and counters."""

    def plugins(self) -> dict[str, Any]:
        """Return the users' code that this checkpoint names, by what it is for."""
        code: dict[str, Any] = {"encoder": self.network.encoder} if self.network.encoder else {}
        return code | ({"env": [self.env, self.options]} if is_reference(self.env) else {})

    def require_trust(self, part: str, trust: bool) -> None:
        """Call before loading the "encoder" or the "env" that this header names."""
        if code := self.plugins().get(part):
            require_trust(code, trust)


@dataclass(frozen=True)
class Checkpoint:
    header: Header
    tensors: Tensors

    def save(self, path: Path) -> None:
        for name, tensor in self.tensors.items():
            if not tensor.isfinite().all():
                raise HideSeekError(f"No checkpoint was written, because {name} is not finite.")
        metadata = {
            "format_version": str(FORMAT_VERSION),
            "header": json.dumps(asdict(self.header)),
        }
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.tensors.items()}
        with replacing(path) as partial:
            partial.write_bytes(safetensors.torch.save(tensors, metadata))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Read a checkpoint file, or the latest one of a run folder, or what `locate` finds."""
        if not (found := locate(path)).exists():
            raise InputError(f"There is no run folder or checkpoint at {path}.")
        path = latest_checkpoint(found) if found.is_dir() else found
        try:
            with safetensors.safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                if int(metadata["format_version"]) > FORMAT_VERSION:
                    raise InputError(f"{path} is in a newer checkpoint format; upgrade hideseek.")
                header = pydantic.TypeAdapter(Header).validate_json(metadata["header"])
                return cls(header, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except InputError:
            raise
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"{path} is cut short, damaged or not a checkpoint.") from error


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def section(tensors: Mapping[str, Tensor], prefix: str) -> Tensors:
    """Undo `prefixed`, leaving out what has another prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensors[name] for name in tensors if name.startswith(start)}
