"""Saving what RLlib trained as one of our checkpoints."""

from pathlib import Path
from typing import Any

import torch

from hideseek import plugins
from hideseek.agents.checkpoint import Checkpoint, prefixed, section
from hideseek.envs.contract import Tensors
from hideseek.errors import InputError
from hideseek.training.rllib.module import AgentModule, module_ids


def export(algorithm: Any, path: str | Path) -> Path:
    """Write a checkpoint file for eval, watch and `train --init`. It is not a run to resume.

    A checkpoint has one critic, so with a policy for each team it gets the first team's.
    """
    path = Path(path)
    module = next(iter(algorithm.env_runner.module.values()))
    if not isinstance(module, AgentModule):
        raise InputError("Only an algorithm that was built from ppo_config can be exported.")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as policy.safetensors.")
    header = module.model_config["header"]
    weights = algorithm.learner_group.get_weights()  # Runners have no critic.
    tensors: Tensors = {}
    for index, module_id in enumerate(module_ids(header)):
        own = {name: torch.tensor(array) for name, array in weights[module_id].items()}
        tensors |= prefixed(f"policies.{index}", section(own, "policy"))
        if index == 0:
            tensors |= prefixed("critic", section(own, "critic"))
    path.parent.mkdir(parents=True, exist_ok=True)
    Checkpoint(header, tensors).save(path)
    for code in header.plugins().values():
        plugins.remember(code)
    return path
