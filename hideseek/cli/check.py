from collections.abc import Sequence
from dataclasses import dataclass, field

import tyro

from hideseek.cli.parsing import Options, parse_flags, parse_options
from hideseek.errors import HideSeekError


@dataclass(frozen=True, kw_only=True)
class Check:
    """Test an environment's spaces, seeding, saving, end flags and numbers, and time it."""

    env: tyro.conf.Positional[str]
    """A name from `hideseek envs`, a Gymnasium id, module:callable or file.py:callable."""
    option: Options = field(default_factory=list)
    device: str = "cpu"


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Check, "check", arguments)
    options = parse_options(flags.option)
    from hideseek.envs.check import check
    from hideseek.training.benchmark import simulation

    findings = check(flags.env, flags.device, **options)
    for topic, fault in findings:
        print(f"{topic:<12}{f'FAILED. {fault}' if fault else 'ok'}")
    if failed := [topic for topic, fault in findings if fault]:
        raise HideSeekError(f"{flags.env} failed the check of its {', '.join(failed)}.")
    speed = simulation(flags.env, None, flags.device, None, 0.5, options)
    rate, worlds = speed["world_steps_per_second"], speed["worlds"]
    print(f"{'speed':<12}{rate:,.0f} world-steps/s in {worlds:,} worlds")
