"""Multi-agent hide-and-seek with a self-play trainer.

Each public name is imported on first use, so that `import hideseek` does not load torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hideseek.agents.players import load_policy
    from hideseek.envs.registry import batch_env, gym_env, parallel_env, register
    from hideseek.errors import HideSeekError
    from hideseek.training.api import resume, train
    from hideseek.training.cluster.session import private_ray
    from hideseek.training.evaluation import evaluate
    from hideseek.training.league.identification import identify
    from hideseek.training.league.pool import load_pool
    from hideseek.training.league.tournament import league

__all__ = [
    "HideSeekError",
    "batch_env",
    "evaluate",
    "gym_env",
    "identify",
    "league",
    "load_policy",
    "load_pool",
    "parallel_env",
    "private_ray",
    "register",
    "resume",
    "train",
]

_HOMES = {
    "HideSeekError": "errors",
    "batch_env": "envs.registry",
    "evaluate": "training.evaluation",
    "gym_env": "envs.registry",
    "identify": "training.league.identification",
    "league": "training.league.tournament",
    "load_policy": "agents.players",
    "load_pool": "training.league.pool",
    "parallel_env": "envs.registry",
    "private_ray": "training.cluster.session",
    "register": "envs.registry",
    "resume": "training.api",
    "train": "training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hideseek' has no attribute {name!r}")
    return getattr(import_module(f"hideseek.{_HOMES[name]}"), name)
