"""Our environments and networks under RLlib, and the way back to a checkpoint."""

from hideseek.errors import HideSeekError

try:
    import ray.rllib  # noqa: F401
except ImportError as error:
    raise HideSeekError(
        f'RLlib cannot be imported ({error}); install it with pip install ".[rllib]".'
    ) from error

from hideseek.training.rllib.algorithm import GuardedPpo, ppo_config
from hideseek.training.rllib.env import register_env
from hideseek.training.rllib.export import export
from hideseek.training.rllib.module import AgentModule

__all__ = ["AgentModule", "GuardedPpo", "export", "ppo_config", "register_env"]
