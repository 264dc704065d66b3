"""What the training loop drives: one learner in this process, or a crew of them on Ray."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import Any, Protocol

import torch

from hideseek.agents.checkpoint import Checkpoint
from hideseek.envs.contract import Tensors
from hideseek.training.config import TrainConfig
from hideseek.training.learner import Learner
from hideseek.training.plan import Counters, Plan


class Trainer(Protocol):
    """`Learner` says what each of these does."""

    plan: Plan
    counters: Counters
    device: torch.device
    """Where this process may play side matches."""

    def warm_up(self) -> str | None: ...

    def describe(self) -> dict[str, Any]: ...

    def update(self) -> dict[str, Any] | None:
        """None means that a worker was lost, or is awaited, and nothing was learned."""

    def checkpoint(self) -> Checkpoint: ...

    def restore(self, counters: Counters, tensors: Tensors) -> None: ...


def open_trainer(
    env_name: str, config: TrainConfig, address: str | None, say: Callable[[str], None]
) -> AbstractContextManager[Trainer]:
    """Return a trainer that has yet to `warm_up`. One worker on this machine needs no Ray."""
    if config.workers == 1 and address is None:
        return closing(Learner(env_name, config))
    from hideseek.training.cluster.launch import launch

    return launch(env_name, config, address, say)
