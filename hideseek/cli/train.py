import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import tyro

from hideseek.cli.parsing import Address, Options, Trust, parse_flags, parse_options
from hideseek.errors import InputError
from hideseek.training.config import TrainConfig


@dataclass(frozen=True, kw_only=True)
class Train(TrainConfig):
    """Train by self-play. Flags override the config file, which overrides the preset."""

    env: tyro.conf.Positional[str | None] = None
    """A name from `hideseek envs`, a Gymnasium id, module:callable or file.py:callable."""
    out: Path | None = None
    """A new folder for the run."""
    resume: Path | None = None
    """A run to train for that much more, in place of ENV and --out."""
    minutes: float | None = None
    """How long to train, leaving out start-up and compiling. By default 30."""
    episodes: int | None = None
    """How many episodes to train for, in place of --minutes."""
    preset: str = "default"
    """default, or paper: the networks and PPO settings of Baker et al."""
    config: Path | None = None
    """A TOML file of settings."""
    address: Address = None
    trust: Trust = False
    option: Options = field(default_factory=list)
    options: tyro.conf.Suppress[dict[str, Any]] = field(default_factory=dict)


def given_settings(flags: TrainConfig, arguments: Sequence[str]) -> dict[str, Any]:
    """Return the settings that were typed. One typed at its default still overrides a preset."""
    typed = {word.partition("=")[0].replace("_", "-").replace("no-", "") for word in arguments}

    def pick(values: dict[str, Any], prefix: str) -> dict[str, Any]:
        return {key: values[key] for key in values if prefix + key.replace("_", "-") in typed}

    values = {key: value for key, value in asdict(flags).items() if key in vars(TrainConfig())}
    groups = {
        key: pick(values[key], f"--{key}.") for key in ("ppo", "network", "intrinsic", "pool")
    }
    return pick(values, "--") | {key: group for key, group in groups.items() if group}


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Train, "train", arguments)
    settings = given_settings(flags, arguments)
    if flags.option:
        settings["options"] = parse_options(flags.option)
    settings |= {key: getattr(flags, key) for key in ("minutes", "episodes", "address", "trust")}
    if flags.resume:
        if flags.env or flags.out or flags.config or flags.preset != "default":
            raise InputError("--resume keeps a run's own ENV, --out, --preset and --config.")
        from hideseek.training.api import resume

        result = resume(flags.resume, **settings)
    elif flags.env and flags.out:
        from hideseek.training.api import train

        result = train(flags.env, flags.out, preset=flags.preset, config=flags.config, **settings)
    else:
        raise InputError("Give ENV and --out RUN to start a run, or --resume RUN.")
    print(f"Watch it with: hideseek watch {result.folder}", file=sys.stderr)
