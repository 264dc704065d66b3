"""What an equilibrium check reports."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Deviation:
    """A move that pays a player more than its own, with the other strategies held fixed."""

    player: str
    observation: Any
    """What the player sees there; () if it observes nothing."""
    move: Any
    better: Any
    payoff: float
    gain: float

    def __str__(self) -> str:
        blind = isinstance(self.observation, tuple) and not self.observation
        where = "" if blind else f"seeing {self.observation!r}, "
        return (
            f"{where}{self.better!r} instead of {self.move!r} "
            f"pays {self.payoff + self.gain:g} instead of {self.payoff:g}"
        )


@dataclass(frozen=True)
class Drift:
    """A learner whose update would move its parameters. It has a target, but no payoff."""

    player: str
    better: Any = field(repr=False)
    distance: float
    """The largest change of any one number."""

    def __str__(self) -> str:
        return f"the update moves its parameters by {self.distance:g}"


@dataclass(frozen=True)
class Check:
    """Each player's deviations, the largest first. It is true if nobody has any."""

    deviations: dict[str, list[Deviation | Drift]]

    def __bool__(self) -> bool:
        return not any(self.deviations.values())

    def __str__(self) -> str:
        lines = ["An equilibrium." if self else "Not an equilibrium."]
        for player, found in self.deviations.items():
            entries = list(map(str, found)) or ["no profitable deviation"]
            lines += [f"  {player}: {entry}" for entry in entries]
        return "\n".join(lines)
