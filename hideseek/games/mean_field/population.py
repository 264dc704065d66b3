"""An observed population, and filling in its moves where only shares were seen."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError
from hideseek.games.mean_field.game import TINY, as_shares, require_size

MAX_STATES, MAX_STEPS = 100, 500


@dataclass(frozen=True, eq=False)
class Population:
    """Episodes of equal length, such as days or years, oldest first."""

    shares: NDArray
    """[episode, step + 1, state] counts or shares; kept as shares."""
    moves: NDArray | None = None
    """[episode, step, from, to] counts or chances, if they were measured; kept as chances."""
    states: tuple[str, ...] = ()
    episodes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """How the source was read, and what was left out."""

    def __post_init__(self) -> None:
        shares = as_shares(self.shares, "Shares")
        if shares.ndim != 3 or not len(shares) or min(shares.shape[1:]) < 2:
            raise InputError(
                "A population needs at least two states and two times in each episode; got "
                f"[episode, time, state] = {shares.shape}."
            )
        episodes, times, states = shares.shape
        if states > MAX_STATES or times > MAX_STEPS + 1:
            raise InputError(
                f"A population may have {MAX_STATES} states and {MAX_STEPS} steps an episode; this "
                f"has {states:,} and {times - 1:,}. Merge states, or set a shorter period."
            )
        require_size(episodes * (times - 1), states)
        object.__setattr__(self, "shares", shares)
        for key, count in (("states", states), ("episodes", episodes)):
            names = tuple(getattr(self, key) or map(str, range(count)))
            if len(names) != count:
                raise InputError(f"There are {count} {key}, but {len(names)} names for them.")
            object.__setattr__(self, key, names)
        if self.moves is not None:
            if np.shape(self.moves) != (shape := (episodes, times - 1, states, states)):
                raise InputError(f"Moves must be shaped {shape}, got {np.shape(self.moves)}.")
            # An empty state's row weighs nothing, so any will do.
            empty = ~np.any(self.moves, -1, keepdims=True)
            moves = as_shares(self.moves + empty * np.eye(states), "Moves")
            object.__setattr__(self, "moves", moves)

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, part: slice) -> "Population":
        moves = None if self.moves is None else self.moves[part]
        return replace(self, shares=self.shares[part], moves=moves, episodes=self.episodes[part])


def jensen_shannon(first: ArrayLike, second: ArrayLike) -> NDArray:
    """Return [...] the divergence of [..., state] in nats. SciPy's function is its square root."""
    both = np.stack(np.broadcast_arrays(first, second))
    logs = np.log(np.maximum(both, TINY) / np.maximum(both.mean(0), TINY))
    return np.maximum((both * logs).sum(-1).mean(0), 0)


class Inertia(NamedTuple):
    """Everybody stays with one chance, and the rest choose by weights that vary with the step."""

    stay: float
    arrivals: NDArray
    """[step, state] the share that arrives, whatever the population."""

    @classmethod
    def fit(cls, shares: NDArray) -> "Inertia":
        """Fit [episode, step + 1, state] by whole forecasts.

        A one-step regression would mistake noise in the counts for movement.
        """
        mean = shares.mean(0)
        return min(
            (cls(stay / 100, mean[1:] - stay / 100 * mean[:-1]) for stay in range(100, -1, -1)),
            key=lambda model: jensen_shannon(model.forecast(shares[:, 0]), shares).mean(),
        )

    def forecast(self, starts: NDArray) -> NDArray:
        """Return [episode, step + 1, state] from [episode, state]."""
        path = [starts]
        for arrivals in self.arrivals:
            path.append(onto_simplex(self.stay * path[-1] + arrivals))
        return np.stack(path, 1)


def onto_simplex(estimates: NDArray) -> NDArray:
    """Return shares from a linear model's estimates [..., state], which may be negative."""
    return as_shares(np.maximum(estimates, 1e-12), "A forecast")


def impute_moves(shares: NDArray) -> NDArray:
    """Return [episode, step, from, to] moves that carry each row of `shares` to the next.

    Shares do not determine moves. These are the nearest, in relative entropy, to staying with the
    chance that `Inertia` fits, and otherwise choosing in proportion to the next shares.
    """
    before, after = onto_simplex(shares[:, :-1]), onto_simplex(shares[:, 1:])
    stay = min(Inertia.fit(shares).stay, 0.95)  # At 1, nobody could move.
    pull = after.copy()
    # Iterative proportional fitting. The prior is diagonal plus rank one, so a round is O(states).
    for _ in range(5000):
        totals = stay * pull + (1 - stay) * (after * pull).sum(-1, keepdims=True)
        push = before / totals
        reached = pull * (stay * push + (1 - stay) * after * push.sum(-1, keepdims=True))
        if np.abs(reached - after).max() < 1e-9:
            break
        pull *= after / reached
    prior = stay * np.eye(shares.shape[-1]) + (1 - stay) * after[..., None, :]
    return as_shares(prior * pull[..., None, :], "Moves")
