"""What the commands share."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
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
Address = Annotated[
    str | None,
    tyro.conf.arg(metavar="HOST:PORT", help="A Ray cluster to put the workers on, or auto."),
]
Trust = Annotated[
    bool,
    tyro.conf.arg(
        help="Run the plug-ins that a checkpoint names, though you never trained with them."
    ),
]


def parse_flags(kind: type[T], command: str, arguments: Sequence[str], **extra: Any) -> T:
    return tyro.cli(kind, prog=f"hideseek {command}", args=arguments, **extra)


def parse_options(pairs: Sequence[str]) -> dict[str, Any]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--option takes KEY=VALUE, got {pair!r}.")
    return {key: _value(text) for key, text in (pair.split("=", 1) for pair in pairs)}


def _value(text: str) -> Any:
    """Read a number, true, false, null or a list as JSON does. Anything else is text."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def report(work: Callable[[], dict[str, Any]], as_json: bool, show: Callable[[Any], None]) -> None:
    """Print the result of `work`. Whatever a plug-in prints meanwhile goes to standard error."""
    with redirect_stdout(sys.stderr):
        result = work()
    if as_json:
        print(json.dumps(result, allow_nan=False))
    else:
        show(result)
