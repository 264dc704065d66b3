"""Choosing a command, and turning failures into one sentence."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from hideseek.errors import HideSeekError, unknown

COMMANDS = {
    "envs": "list environments and their options",
    "check": "test an environment before training on it",
    "train": "train by self-play, or resume a run",
    "eval": "measure players over many episodes",
    "watch": "watch an episode, or save it as MP4, GIF or PNG",
    "play": "steer one agent against trained players",
    "report": "write a run's report as one HTML page",
    "league": "play a run's checkpoints against each other",
    "game": "solve a matrix game, or let learners play it",
    "crowd": "fit or solve a mean field game",
    "compare": "compare starting weights on a task, against none",
    "bench": "measure simulation or training speed",
}


def main(arguments: Sequence[str] | None = None) -> None:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if command in ("-h", "--help"):
            print("usage: hideseek COMMAND [--help]\n")
            print("\n".join(f"  {name:<9}{purpose}" for name, purpose in COMMANDS.items()))
        elif command == "--version":
            print(version("hideseek"))
        elif command in COMMANDS:
            import_module(f"hideseek.cli.{command}").run(rest)
        else:
            raise unknown("command", command, COMMANDS)
    except (HideSeekError, OSError) as error:
        sys.exit(f"hideseek: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
