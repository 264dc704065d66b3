import inspect
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from hideseek.cli.parsing import parse_flags
from hideseek.envs import registry
from hideseek.errors import InputError


@dataclass(frozen=True)
class Envs:
    """List environments and their options."""


def run(arguments: Sequence[str]) -> None:
    parse_flags(Envs, "envs", arguments)
    for name in registry.names():
        try:
            summary = (inspect.getdoc(registry.find(name)) or "").partition("\n")[0]
            options = " ".join(f"{k}={v}" for k, v in registry.resolve_options(name, {}).items())
        except InputError as error:  # One broken package must not hide the rest.
            summary, options = str(error), "unknown"
        print(name)
        for line in (summary, f"options: {options or 'none'}"):
            print(textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="      "))
