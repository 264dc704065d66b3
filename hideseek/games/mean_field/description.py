"""A game written as data: a small JSON or TOML file, with no code in it."""

import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hideseek.errors import InputError, unknown
from hideseek.games.mean_field.game import Game, require_size
from hideseek.settings import parse, require_range

MAX_BYTES = 20_000_000
MAX_NUMBER = 1e9
EMPTY_SHARE = 1e-6
"""Added to a share before its logarithm, so that an empty state has a finite reward."""


class Payoff(NamedTuple):
    """What arriving in a state pays. The fields are all NumPy arrays, or all tensors."""

    reward: Any
    """[step, state]."""
    log_crowding: Any
    """[state]."""
    interaction: Any
    """[state, other state], crowding included."""

    def on_arrival(self, step: Any, shares: Any, log: Callable = np.log) -> Any:
        """Return [..., state], given the moves' numbers [...] and the shares after them."""
        crowded = self.log_crowding * log(shares + EMPTY_SHARE)
        return self.reward[step] + shares @ self.interaction.T - crowded


@dataclass(frozen=True, kw_only=True)
class Description:
    """Moving from i to j pays this, where π is the population after everybody has moved.

    reward[j] - move_cost[i][j] - crowding[j] π[j] - log_crowding[j] ln π[j]
    + Σ interaction[j][k] π[k] - temperature ln(the chance of that move)

    One number may stand for a whole list.
    """

    states: int | list[str]
    """How many there are, or their names."""
    steps: int
    start: Any = 1.0
    edges: list[tuple[int | str, int | str]] | None = None
    """Pairs of names, or of numbers from 0. By default, every pair."""
    directed: bool = False
    stay: bool = True
    """Every state has an edge to itself."""
    move_cost: Any = 0.0
    """[from][to], or one number for every move but staying."""
    reward: Any = 0.0
    """[state], or [step][state]."""
    crowding: Any = 0.0
    log_crowding: Any = 0.0
    interaction: Any = 0.0
    temperature: float = 0.0

    def __post_init__(self) -> None:
        require_range(self, 1, 100_000, "steps")
        count = self.states if isinstance(self.states, int) else len(self.states)
        require_size(self.steps, count)
        if count < 2 or len(set(self.names)) < count:
            raise InputError("states must be a number of at least 2, or as many different names.")
        _ = self.game  # Building it checks the rest.

    @cached_property
    def names(self) -> list[str]:
        return list(map(str, range(self.states) if isinstance(self.states, int) else self.states))

    @cached_property
    def move_costs(self) -> NDArray:
        """[from, to]."""
        count = len(self.names)
        costs = self._numbers("move_cost", (count, count))
        return costs if np.ndim(self.move_cost) else costs * (1 - np.eye(count))

    @cached_property
    def payoff(self) -> Payoff:
        count = len(self.names)
        crowding = np.diag(self._numbers("crowding", (count,)))
        return Payoff(
            self._numbers("reward", (count,), (self.steps, count)),
            self._numbers("log_crowding", (count,)),
            self._numbers("interaction", (count, count)) - crowding,
        )

    @cached_property
    def game(self) -> Game:
        payoff, costs = self.payoff, self.move_costs

        def reward(step: NDArray, shares: NDArray) -> NDArray:
            # A Game pays by the shares before a move, so each arrival is paid one move late.
            arrived = payoff.on_arrival(step - 1, shares) * (step > 0)[..., None]
            return arrived[..., None] - costs

        return Game(
            start=self._numbers("start", (len(self.names),)),
            steps=self.steps,
            reward=reward,
            final=lambda shares: payoff.on_arrival(-1, shares),
            edges=self._graph(),
            temperature=self.temperature,
        )

    def _numbers(self, key: str, *shapes: tuple[int, ...]) -> NDArray:
        """Return a field, which may have any of the `shapes`, in the last of them."""
        try:
            array = np.asarray(getattr(self, key), float)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{key} must be numbers, in rows of equal length.") from None
        if array.shape not in ((), *shapes):
            wanted = " or ".join(" × ".join(map(str, shape)) for shape in shapes)
            given = " × ".join(map(str, array.shape))
            raise InputError(f"{key} must be one number or {wanted} numbers, got {given}.")
        if not (np.abs(array) <= MAX_NUMBER).all():
            raise InputError(f"{key} holds a number that is missing, NaN or beyond ±1e9.")
        return np.broadcast_to(array, shapes[-1]).copy()

    def _graph(self) -> NDArray:
        graph = np.eye(len(self.names), dtype=bool)
        if self.edges is None:
            return ~graph | self.stay
        graph &= self.stay
        numbers = {name: at for at, name in enumerate(self.names)}

        def find(end: int | str) -> int:
            if str(end) in numbers:
                return numbers[str(end)]
            if isinstance(end, int) and 0 <= end < len(numbers):
                return end
            raise unknown("state in edges", str(end), numbers)

        for origin, destination in self.edges:
            graph[find(origin), find(destination)] = True
        return graph if self.directed else graph | graph.T


def read_data(path: Path) -> Any:
    """Return the contents of a JSON or TOML file."""
    if not path.is_file():
        raise InputError(f"There is no file at {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the {MAX_BYTES // 10**6} MB that can be read.")
    kind = "TOML" if path.suffix.lower() == ".toml" else "JSON"
    try:
        data = path.read_bytes()
        return tomllib.loads(data.decode("utf-8-sig")) if kind == "TOML" else json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {kind}: {error}.") from None


def read_description(path: Path | str) -> Description:
    values = read_data(Path(path))
    if not isinstance(values, dict) or not {"states", "steps"} <= set(map(str.lower, values)):
        raise InputError(f"{path} does not describe a game: it needs the keys states and steps.")
    return parse(Description, {key.lower(): value for key, value in values.items()}, "game key")
