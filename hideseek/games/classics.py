"""Well-known games."""

from numpy.typing import ArrayLike

from hideseek.games.matrix import as_pair
from hideseek.games.payoffs import Game


def rock_paper_scissors(rock_payoff: float = 1.0) -> Game:
    """Rock wins `rock_payoff` from scissors, and every other win pays 1."""
    wins: list[list[float]] = [[0, -1, rock_payoff], [1, 0, -1], [-rock_payoff, 1, 0]]
    return _game(wins, None, "rock", "paper", "scissors")


def matching_pennies() -> Game:
    """The row player wins if the coins match."""
    return _game([[1, -1], [-1, 1]], None, "heads", "tails")


def prisoners_dilemma() -> Game:
    return _game([[1, -1], [2, 0]], [[1, 2], [-1, 0]], "cooperate", "defect")


def chicken() -> Game:
    return _game([[0, 7], [2, 6]], [[0, 2], [7, 6]], "dare", "yield")


def shapley() -> Game:
    """Fictitious play cycles in it for ever."""
    return _game([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [[0, 1, 0], [0, 0, 1], [1, 0, 0]], *"abc")


def _game(first: ArrayLike, second: ArrayLike | None, *labels: str) -> Game:
    return Game(*as_pair(first, second), list(labels), list(labels))
