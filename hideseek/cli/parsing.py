"""What the commands share."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import tyro

from hideseek.errors import InputError

T = TypeVar("T")

Options = Annotated[
    tyro.conf.UseAppendAction[list[str]],
    tyro.conf.arg(
        metavar="KEY=VALUE",
        help="One of the environment's options; see `hideseek envs`. May be repeated.",
    ),
]


def parse_flags(kind: type[T], command: str, arguments: Sequence[str], **extra: Any) -> T:
    return tyro.cli(kind, prog=f"hideseek {command}", args=arguments, **extra)


def parse_options(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--option takes KEY=VALUE, got {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False))
