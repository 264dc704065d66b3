"""Showing how training is going: live on a terminal, and as plain lines anywhere else."""

from datetime import timedelta
from typing import Any

from rich.columns import Columns
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

LINE_SECONDS = 15


class Progress:
    def __init__(self, quiet: bool) -> None:
        # No markup: paths and statistics' names are the user's own text.
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False
        )
        self._live = Live(console=self._console, auto_refresh=False)
        self._next_line = 0.0

    def say(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    def show(self, metrics: dict[str, Any], names: list[str], done: float, left: float) -> None:
        """Args: names: the metrics to list. done: share of the budget used. left: seconds."""
        summary = (
            f"{clock(metrics['seconds'])} trained, {clock(left)} left, "
            f"{metrics['episodes']:,} episodes, "
            f"{metrics['world_steps_per_second']:,.0f} world-steps/s"
        )
        values = {name: metrics[name] for name in names if metrics[name] is not None}
        if self._console.is_interactive:
            width = max(map(len, names))
            cells = [Text(f"{name:<{width}} {value:7.2f}  ") for name, value in values.items()]
            bar = Columns([ProgressBar(1, done, width=60)])  # Alone, a bar does not end its line.
            self._live.update(Group(bar, Text(summary), Columns(cells)))
            self._live.start()
            self._live.refresh()
        elif metrics["seconds"] >= self._next_line or done >= 1:
            self._next_line = metrics["seconds"] + LINE_SECONDS
            self.say(" ".join([f"{summary} |", *(f"{k}={v:.2f}" for k, v in values.items())]))

    def close(self) -> None:
        self._live.stop()


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
