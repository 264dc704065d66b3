"""Every setting of a run. Importing this does not load torch."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from hideseek.agents.config import NetworkConfig
from hideseek.envs.spec import Spec
from hideseek.errors import InputError, unknown
from hideseek.settings import merge, parse, require_range


@dataclass(frozen=True, kw_only=True)
class PpoConfig:
    """The quadrant game has its own defaults for some of these; see docs/training.md."""

    rollout_steps: int | None = None
    """Steps of each world between updates, which is also the window for advantages. By default
    one episode, or 128 if episodes have no limit or run past 256 steps."""
    chunk_steps: int | None = None
    """Steps that gradients flow back through. It must divide rollout_steps, its default."""
    minibatches: int | None = None
    """Gradient steps in each pass over a rollout. By default 8, 32 on a GPU, or 4 if the
    environment is slow, which means that it steps in Python."""
    epochs: int | None = None
    """Passes over each rollout. By default 1, or 4 if the environment is slow."""
    sample_share: float | None = None
    """Of a rollout, what each pass trains on; by default all. The policy takes chunks with large
    advantages more often, and weights them to match."""
    gamma: float | None = None
    """Discount for each step. By default 1 - 1.6 / episode steps but at least 0.98, or 0.98 if
    episodes have no known limit."""
    gae_lambda: float | None = None
    """By default 0.8 for episodes of up to 80 steps, rising with longer ones, or 0.9 if episodes
    have no known limit."""
    even_steps: bool = False
    """Scale advantages to one size at each step of a rollout. Where episodes run in step, a phase
    far from its rewards then learns as fast as the rest."""
    clip: float = 0.2
    entropy_weight: float | None = None
    """By default 0.01, or 0.1 in a board game."""
    learning_rate: float = 1e-3
    """Adam's rate."""
    muon_rate: float = 2e-3
    """Muon's rate, for the hidden layers' matrices. 0 leaves them to Adam."""
    weight_decay: float = 0.0
    max_gradient_norm: float = 1.0
    """Clipped for each network separately."""

    def __post_init__(self) -> None:
        require_range(self, 1, 100_000, "rollout_steps", "chunk_steps", "minibatches", "epochs")
        require_range(self, 0, 1, "gamma", "gae_lambda", "clip", "weight_decay")
        require_range(self, 0, 1, "entropy_weight", "learning_rate", "muon_rate")
        require_range(self, 0.01, 1, "sample_share")
        require_range(self, 0.001, 1_000_000, "max_gradient_norm")
        if self.rollout_steps and self.chunk_steps and self.rollout_steps % self.chunk_steps:
            raise InputError(
                f"chunk_steps ({self.chunk_steps}) must divide rollout_steps "
                f"({self.rollout_steps})."
            )


TUNED: dict[tuple[str, int | None], dict[str, Any]] = {
    ("quadrant", 80): {
        "chunk_steps": 16,
        "sample_share": 0.5,
        "gae_lambda": 0.6,
        "entropy_weight": 0.005,
    },
}
"""Defaults of `PpoConfig` that were measured on one game, by its name and episode steps."""


@dataclass(frozen=True, kw_only=True)
class IntrinsicConfig:
    kind: Literal["none", "count", "rnd"] = "none"
    """A reward for novelty: from counts of visits, or from random network distillation."""
    features: tuple[str, ...] = ()
    """What to count, each as FIELD or FIELD:COLUMN,COLUMN, such as state.boxes:0,1. By default
    the whole observation."""
    weight: float = 1.0
    game_weight: float = 0.0
    """Weight of the game's own reward while there is a novelty reward."""

    def __post_init__(self) -> None:
        require_range(self, 0, 1_000_000, "weight", "game_weight")


@dataclass(frozen=True, kw_only=True)
class PoolConfig:
    share: float = 0.0
    """Of the worlds, in which the learner plays one team and a member of the pool the others."""
    draw: Literal["newest", "uniform", "prioritised", "nash"] = "uniform"
    """uniform is fictitious self-play. prioritised favours members that the learner loses to.
    nash is PSRO: the equilibrium mixture of the members' cross-play."""
    every: int = 50
    """Updates between frozen copies of the policy. 0 takes none."""
    size: int = 16
    """The most past selves kept: the first, the newest two, and others spread out."""
    players: tuple[str, ...] = ()
    """Lasting members: runs, checkpoints, random or scripted."""
    weights: tuple[float, ...] = ()
    """With every = 0, in place of draw: a fixed weight for each player, or a row of them for each
    team that the learner plays."""
    afresh: bool = False
    """After each copy, go back to the first weights, so that each copy is a new best response. The
    pool's mixture is then the result, not the newest policy."""
    opponents: int = 1
    """Drawn in each update by each worker, each for one side. More are steadier, but slower."""
    episodes: int = 128
    """For nash: what each worker plays of each new pair."""

    def __post_init__(self) -> None:
        require_range(self, 0, 1, "share")
        require_range(self, 0, 10**9, "every")
        require_range(self, 3, 1000, "size")
        require_range(self, 1, 100_000, "opponents", "episodes")
        if not self.share and (self.players or self.draw != "uniform"):
            raise InputError("The pool's settings do nothing unless pool.share is above 0.")
        if not self.every and self.afresh:
            raise InputError("pool.afresh needs pool.every above 0.")
        if not self.every and not self.players:
            raise InputError("With pool.every = 0 the pool is empty; give pool.players.")

    def is_due(self, updates: int) -> bool:
        """Say whether the members may change in the update that follows so many."""
        return bool(self.share) and (updates % self.every if self.every else updates) == 0

    def worlds_of(self, worlds: int, teams: int) -> int:
        """Return how many worlds play the pool, after checking that the game suits it."""
        if teams < 2 or (self.draw == "nash" and teams != 2):
            raise InputError(f"A pool needs two teams or more, and nash just two; got {teams}.")
        if (count := round(self.share * worlds)) < self.opponents:
            raise InputError(
                f"pool.share gives {count} of {worlds} worlds, but needs {self.opponents}."
            )
        weights, size = self.weights, len(self.players)
        if weights and (
            self.every
            or len(weights) not in (size, teams * size)
            or not all(0 <= weight < math.inf for weight in weights)
            or not all(any(weights[at : at + size]) for at in range(0, len(weights), size))
        ):
            raise InputError(
                "pool.weights needs pool.every = 0, and a number of 0 or more for each player, or "
                "for each team and player, not all 0."
            )
        return count


@dataclass(frozen=True, kw_only=True)
class Machine:
    """How a run uses its computers. Unlike its other settings, these may change on resuming."""

    device: str = "auto"
    """auto, cpu, cuda or cuda:N."""
    workers: int = 1
    """Learners that share their gradients, each with its own worlds. Two or more run on Ray."""
    threads: int | None = None
    """For each worker. By default the usable cores are shared out; on a cluster, 1."""
    worlds: int | None = None
    """Worlds that each worker plays at once. By default 8,192 on a GPU; on a CPU, enough for 20,480
    steps a rollout, or 4,096 if the environment is slow."""
    compile: bool = True
    """Use torch.compile. Without a C++ compiler, training says so and goes on without it."""
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    """Of matrix products. auto picks bfloat16 where the hardware has it."""


@dataclass(frozen=True, kw_only=True)
class TrainConfig(Machine):
    seed: int = 0
    policies: Literal["shared", "per_team"] = "shared"
    """One set of weights for everyone, or one for each team."""
    checkpoint_seconds: float = 60.0
    """Training time between checkpoints. Each comes with a replay."""
    keep_checkpoints: int = 24
    """The most checkpoints and replays kept: the first, the newest two, and others spread out."""
    init: str | None = None
    """A run or checkpoint to fine-tune. Its network settings replace these, and its weights are
    the start, apart from the output layers and any parts that this game does not share."""
    leftover_share: float = 0.0
    """A curriculum: the share of worlds in which objects start where bodies were left by the last
    episode. Statistics and stages come from the other worlds. It may change on resuming."""
    intrinsic: IntrinsicConfig = field(default_factory=IntrinsicConfig)
    pool: PoolConfig = field(default_factory=PoolConfig)
    ppo: PpoConfig = field(default_factory=PpoConfig)
    network: NetworkConfig = field(default_factory=NetworkConfig)
    options: dict[str, Any] = field(default_factory=dict)
    """The environment's own options."""

    def __post_init__(self) -> None:
        require_range(self, 0, 2**62, "seed")
        require_range(self, 0, 1, "leftover_share")
        require_range(self, 1, 2**31 - 1, "worlds")
        require_range(self, 1, 4096, "workers")
        require_range(self, 0, 1_000_000, "checkpoint_seconds")
        require_range(self, 3, 100_000, "keep_checkpoints")

    def resolved(self, spec: Spec, on_gpu: bool, env_name: str = "") -> "TrainConfig":
        """Fill in the settings whose defaults depend on the environment and the device."""
        ppo, length = self.ppo, spec.episode_steps
        steps = ppo.rollout_steps or (length if length and length <= 256 else 128)
        tuned = TUNED.get((env_name, length), {}) if steps == length and not spec.slow else {}
        chunk = ppo.chunk_steps or tuned.get("chunk_steps", steps)
        batched_on_gpu = on_gpu and not spec.slow
        worlds = self.worlds or (
            8192 if batched_on_gpu else 8 * math.ceil((4096 if spec.slow else 20_480) / steps / 8)
        )
        pool_worlds = self.pool.worlds_of(worlds, len(spec.teams)) if self.pool.share else 0
        leftover_worlds = int(self.leftover_share * worlds)
        if self.leftover_share and not 0 < leftover_worlds < worlds - pool_worlds:
            raise InputError(
                f"leftover_share gives {leftover_worlds} of {worlds} worlds; it must take some, "
                "and leave some for ordinary self-play."
            )
        chunks = worlds * max(steps // chunk, 1)
        minibatches = ppo.minibatches or min(4 if spec.slow else 32 if on_gpu else 8, chunks)
        if minibatches > chunks:
            raise InputError(f"minibatches ({minibatches}) exceeds a rollout's {chunks} chunks.")
        # Tuned on 80-step episodes. Longer ones look proportionally further ahead.
        stretch = max((length or 0) / 80, 1)
        defaults: dict[str, Any] = {
            "rollout_steps": steps,
            "chunk_steps": chunk,
            "minibatches": minibatches,
            "epochs": 4 if spec.slow else 1,
            "sample_share": 1.0,
            "entropy_weight": 0.1 if spec.board_game else 0.01,
            "gamma": round(1 - 0.02 / stretch, 5),
            "gae_lambda": round(1 - 0.2 / stretch, 5) if length else 0.9,
        } | tuned
        unset = {name: value for name, value in defaults.items() if getattr(ppo, name) is None}
        return replace(self, worlds=worlds, ppo=replace(ppo, **unset))


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "network": {
            "attention": "self",
            "lidar_filters": 9,
            "entity_size": 128,
            "hidden_size": 256,
            "memory": "lstm",
            "memory_size": 256,
            "level_degree": 0,
            "critic_entity_size": 128,
            "critic_hidden_size": 256,
        },
        "ppo": {
            "rollout_steps": 160,
            "chunk_steps": 10,
            "minibatches": 5,
            "epochs": 4,
            "gamma": 0.998,
            "gae_lambda": 0.95,
            "learning_rate": 3e-4,
            "muon_rate": 0.0,
            "weight_decay": 1e-6,
            "max_gradient_norm": 5.0,
        },
    },
}


def build_config(
    preset: str = "default", file: str | Path | None = None, settings: Mapping[str, Any] = {}
) -> TrainConfig:
    """Combine a preset, a TOML file and explicit settings. Later ones win."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    try:
        from_file = tomllib.loads(Path(file).read_text("utf-8-sig")) if file else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {file} as UTF-8 TOML: {error}.") from None
    return parse(TrainConfig, merge(PRESETS[preset], from_file, settings), "setting")
