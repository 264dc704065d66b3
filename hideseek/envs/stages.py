"""Stages: the strategies that a game's author expects to emerge, each with a test for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol


class Evidence(Protocol):
    """How the agents now play. Names are the game's statistics, and `return_TEAM`."""

    def mean(self, name: str) -> float:
        """Return the mean over the latest 1,000 or more episodes of self-play."""

    def peak(self, name: str) -> float:
        """Return the highest that mean has been since the stage before emerged."""

    def match(
        self, *, without: str = "", **teams: Literal["random", "previous"]
    ) -> Mapping[str, float]:
        """Play a side match, and return its means. All matches of one test share layouts.

        Args:
            without: "boxes", "ramps" or "locks", to take from a physical game.
            teams: those that the current policy does not play: they act at random, or as they did
                when the stage before emerged.
        """


@dataclass(frozen=True)
class Stage:
    name: str
    holds: Callable[[Evidence], bool]
    """Matches take time, so put them last, after an `and`."""
