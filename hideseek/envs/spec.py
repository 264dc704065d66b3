"""What is fixed about an environment. Networks are built from this alone."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Discriminator

from hideseek.errors import InputError
from hideseek.replay import agent_name


@dataclass(frozen=True)
class Vector:
    """A float32 field shaped [size]."""

    size: int
    circular: bool = False
    """The last value neighbours the first, as in a lidar sweep."""
    kind: Literal["vector"] = "vector"

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.size,)


@dataclass(frozen=True)
class Image:
    """A uint8 field shaped [height, width, channels]."""

    height: int
    width: int
    channels: int
    kind: Literal["image"] = "image"

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, self.channels)


@dataclass(frozen=True)
class Entities:
    """An unordered float32 set shaped [count, size], with a bool [count] under `mask_name`."""

    count: int
    size: int
    kind: Literal["entities"] = "entities"

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.count, self.size)


Field = Annotated[Vector | Image | Entities, Discriminator("kind")]
Fields = dict[str, Field]


def mask_name(name: str) -> str:
    """Return the key of the mask that says which entities of field `name` count."""
    return f"{name}_mask"


@dataclass(frozen=True)
class Actions:
    """One agent's action: a row with each choice's index, then each continuous value.

    Rows are integers if there are only choices, and float32 otherwise.
    """

    choices: tuple[int, ...] = ()
    """The number of options in each discrete choice."""
    continuous: int = 0
    """How many values from -1 to 1 follow."""
    ordered: bool = False
    """Options are levels of one quantity, so that neighbours have similar effects."""
    masked: bool = False
    """Views carry an action mask."""

    @property
    def width(self) -> int:
        return len(self.choices) + self.continuous


@dataclass(frozen=True, kw_only=True)
class Spec:
    teams: dict[str, int]
    """Agent slots of each team. Slots are numbered team by team, in this order."""
    observations: Fields
    actions: Actions
    state: Fields = field(default_factory=dict)
    """The critic's view of a world. An entity field "agents" has one token for each agent slot;
    without that field the critic also reads every agent's observation."""
    stats: tuple[str, ...] = ()
    """Names of the numbers reported when an episode ends."""
    episode_steps: int | None = None
    """The longest episode, if known."""
    truncates: bool = False
    """Episodes may be cut off, so that the value of their final view matters."""
    slow: bool = False
    """A step costs far more than the networks do, so training should reuse its samples."""
    board_game: bool = False
    """Rivals take turns. Left alone, their self-play narrows to a few lines of play."""

    def __post_init__(self) -> None:
        if not self.teams or min(self.teams.values()) < 1:
            raise InputError(f"Every team needs at least one agent, got {self.teams}.")
        if not self.observations or not self.actions.width:
            raise InputError("An environment needs at least one observation and one action.")
        tokens = self.state.get("agents")
        if tokens and not (isinstance(tokens, Entities) and tokens.count == self.agents):
            raise InputError(f'The state field "agents" must be a set of {self.agents} entities.')

    @property
    def agents(self) -> int:
        return sum(self.teams.values())

    @property
    def agent_names(self) -> list[str]:
        return [agent_name(team, at) for team, count in self.teams.items() for at in range(count)]

    @property
    def team_slots(self) -> dict[str, slice]:
        slots, start = {}, 0
        for team, count in self.teams.items():
            slots[team] = slice(start, start + count)
            start += count
        return slots
