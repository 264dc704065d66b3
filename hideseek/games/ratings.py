"""Summing up a table of results between players in two roles: ratings, and cycles."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path
from scipy.special import expit

ELO_SCALE = 400 / np.log(10)
PRIOR_GAMES = 1.0
"""Drawn games added to each pair, which keeps an unbeaten player's rating finite."""
SIGNIFICANT = 3.0
"""Standard errors by which one player must lead another to count as beating it."""


def elo(win_share: NDArray, games: float) -> tuple[NDArray, NDArray]:
    """Fit Bradley-Terry ratings on the Elo scale, centred on 0. Return the rows' and the columns'.

    Args:
        win_share: [row, column] of the row player, in `games` games a pair.
    """
    share = (win_share * games + PRIOR_GAMES / 2) / (games + PRIOR_GAMES)
    rows, columns = share.shape
    rating = np.zeros(rows + columns)
    for _ in range(100):  # Newton's method, with short steps where the curvature is nearly zero.
        expected = expit(rating[:rows, None] - rating[rows:])
        error, weight = share - expected, expected * (1 - expected)
        curvature = np.block(
            [[np.diag(weight.sum(1)), -weight], [-weight.T, np.diag(weight.sum(0))]]
        )
        # Adding 1 fixes the level, which differences alone leave open.
        step = np.linalg.solve(curvature + 1, np.concatenate([error.sum(1), -error.sum(0)]))
        rating += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-8:
            break
    return ELO_SCALE * rating[:rows], ELO_SCALE * rating[rows:]


def beats(margins: NDArray) -> NDArray[np.bool_]:
    """Return [player, player]: the first clearly does better than the second, over both roles.

    Args:
        margins: [row player, column player, episode] the row's payoff, on shared layouts.
    """
    lead = margins - margins.transpose(1, 0, 2)
    error = lead.std(-1, ddof=1) / np.sqrt(lead.shape[-1])
    return lead.mean(-1) > SIGNIFICANT * error


def cycles(wins: NDArray[np.bool_]) -> list[list[int]]:
    """Return the shortest cycle through each player that is in one. Each beats the next."""
    distance, previous = shortest_path(
        wins.astype(float), unweighted=True, return_predecessors=True
    )
    found = set()
    for start in range(len(wins)):
        closing = np.where(wins[:, start], distance[start], np.inf)
        if np.isfinite(closing.min()):
            path = [int(closing.argmin())]
            while path[0] != start:
                path.insert(0, int(previous[start, path[0]]))
            first = path.index(min(path))
            found.add((*path[first:], *path[:first]))
    return [list(cycle) for cycle in sorted(found, key=lambda cycle: (len(cycle), cycle))]
