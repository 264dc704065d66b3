"""The shape of the networks. Importing this does not load torch."""

from dataclasses import dataclass
from typing import Literal

from hideseek.errors import InputError
from hideseek.settings import require_range


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    encoder: str | None = None
    """Your own reader of observations, as module:callable or file.py:callable. It is called with
    the fields and an output size, and returns a torch module."""
    attention: Literal["query", "self"] = "query"
    """query: the agent's own features attend over each set of entities. self: entities attend to
    each other in a residual block, and are then averaged."""
    heads: int = 4
    """Heads of self-attention. Query attention has one for each set."""
    lidar_filters: int = 0
    """Filters of a circular convolution over lidar, or 0 for none."""
    own_size: int = 64
    """Width of the embedding of the agent's own features."""
    entity_size: int = 32
    """Width of the policy's embedding of an entity."""
    hidden_size: int = 128
    """Width of the policy's dense layers."""
    memory: Literal["min_gru", "lstm"] = "min_gru"
    """The recurrent layer. A minimal GRU trains on all steps of an episode at once."""
    memory_size: int = 64
    level_degree: int = 2
    """The logits of an ordered choice are a polynomial of this degree in its level, so that
    neighbouring levels share what they learn. 0 gives every level a logit of its own."""
    critic_entity_size: int = 64
    critic_hidden_size: int = 192

    def __post_init__(self) -> None:
        sizes = ("heads", "own_size", "hidden_size", "memory_size", "critic_hidden_size")
        require_range(self, 1, 4096, *sizes, "entity_size", "critic_entity_size")
        require_range(self, 0, 64, "lidar_filters", "level_degree")
        for name in ("entity_size", "critic_entity_size"):
            if self.attention == "self" and getattr(self, name) % self.heads:
                raise InputError(f"{name} must be a multiple of heads ({self.heads}).")
