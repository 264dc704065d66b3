from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import tyro

from hideseek.cli.parsing import Options, Trust, parse_flags, parse_options, report


@dataclass(frozen=True, kw_only=True)
class Eval:
    """Measure players over many episodes."""

    players: tyro.conf.Positional[tuple[str, ...]]
    """A run folder, a checkpoint, random or scripted. With two, the first plays the hiders."""
    env: str | None = None
    """By default, the one that the first policy trained on, or quadrant."""
    option: Options = field(default_factory=list)
    physics: Literal["batched", "pymunk"] | None = None
    """The engine. By default, the one that the policy trained on."""
    without: tuple[Literal["boxes", "ramps", "locks"], ...] = ()
    """Take these away, from the same layouts, to see what they are worth."""
    trust: Trust = False
    episodes: int = 1000
    seed: int = 0
    greedy: bool = False
    """Take each policy's likeliest action instead of sampling."""
    device: str = "cpu"
    json: bool = False
    """Print one JSON object."""


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Eval, "eval", arguments)
    from hideseek.training.evaluation import evaluate

    engine = {"physics": flags.physics, "without": flags.without}
    work = partial(
        evaluate,
        *flags.players,
        env=flags.env,
        episodes=flags.episodes,
        seed=flags.seed,
        greedy=flags.greedy,
        device=flags.device,
        options=parse_options(flags.option) | {key: engine[key] for key in engine if engine[key]},
        trust=flags.trust,
    )
    report(work, flags.json, _show)


def _show(result: dict[str, Any]) -> None:
    print(f"{result['episodes']:,} episodes of {result['env']}: mean ± standard error")
    for group, label in (("returns", "return of "), ("stats", "")):
        for name, mean in result[group].items():
            error = result["standard_errors"][group][name]
            print(f"  {label + name:<26}{mean:9.3f}" + ("" if error is None else f" ± {error:.3f}"))
