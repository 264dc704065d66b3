from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import tyro

from hideseek.cli.parsing import Address, Options, parse_flags, parse_options, report
from hideseek.settings import require_range
from hideseek.training.config import build_config


@dataclass(frozen=True, kw_only=True)
class Bench:
    """Measure speed in world-steps a second. A world-step is one action by every agent."""

    what: tyro.conf.Positional[Literal["sim", "train"]]
    """sim: random play, with resets and observations. train: whole PPO updates."""
    env: tyro.conf.Positional[str]
    option: Options = field(default_factory=list)
    worlds: int | None = None
    """By default, training's own number; for sim, 1,024 on a CPU and 65,536 on a GPU."""
    threads: int | None = None
    device: str = "auto"
    seconds: float = 5.0
    """The least time to measure for."""
    preset: str = "default"
    """For train."""
    workers: int = 1
    """For train."""
    address: Address = None
    compile: bool = True
    """For train: use torch.compile."""
    json: bool = False
    """Print one JSON object."""


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Bench, "bench", arguments)
    require_range(flags, 0, 86_400, "seconds")
    options = parse_options(flags.option)
    from hideseek.training import benchmark

    if flags.what == "sim":
        work = partial(
            benchmark.simulation,
            flags.env,
            flags.worlds,
            flags.device,
            flags.threads,
            flags.seconds,
            options,
        )
    else:
        names = ("workers", "worlds", "threads", "device", "compile")
        settings = {key: getattr(flags, key) for key in names}
        config = build_config(flags.preset, settings=settings | {"options": options})
        work = partial(benchmark.training, flags.env, config, flags.seconds, flags.address)
    report(work, flags.json, _show)


def _show(result: dict[str, Any]) -> None:
    rate, _ = result.pop("world_steps_per_second"), result.pop("seconds")
    print(f"{rate:,.0f} world-steps/s ({', '.join(f'{k} {v}' for k, v in result.items())})")
