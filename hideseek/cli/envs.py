import inspect
from collections.abc import Sequence
from dataclasses import dataclass

from hideseek.cli.parsing import parse_flags
from hideseek.envs import registry


@dataclass(frozen=True)
class Envs:
    """List environments and their options."""


def run(arguments: Sequence[str]) -> None:
    parse_flags(Envs, "envs", arguments)
    for name in registry.names():
        summary = (inspect.getdoc(registry.find(name)) or "").partition("\n")[0]
        options = " ".join(f"{k}={v}" for k, v in registry.resolve_options(name, {}).items())
        print(f"{name}\n    {summary}\n    options: {options or 'none'}")
