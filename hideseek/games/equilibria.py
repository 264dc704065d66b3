"""Nash and correlated equilibria of general two-player games."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hideseek.errors import InputError
from hideseek.games.matrix import as_distribution, as_pair, as_payoffs, unit_range
from hideseek.games.solvers import TOLERANCE, linear_program

MOST_WORK = 16_000_000
"""Candidate vertices times their length: enough for 11×11."""
MOST_TERMS = 130_000
"""In the constraints of a correlated equilibrium: enough for 40×40."""
_BATCH = 20_000


class Equilibrium(NamedTuple):
    row: NDArray
    column: NDArray
    payoffs: tuple[float, float]


def nash_equilibria(row_payoffs: ArrayLike, column_payoffs: ArrayLike) -> list[Equilibrium]:
    """Return every extreme equilibrium, those with the fewest actions first.

    Degenerate games are covered: their other equilibria are mixtures of these.
    """
    first, second = as_pair(row_payoffs, column_payoffs)
    rows, columns = _undominated(first, second)
    size = len(rows) + len(columns)
    if comb(size, len(rows)) * size > MOST_WORK:
        raise InputError(
            f"A {first.shape[0]}×{first.shape[1]} game is too large to enumerate its equilibria: "
            "the limit is about 11×11 once dominated actions are removed. A zero-sum game can be "
            "far larger if given as one matrix, and learners can play either kind."
        )
    kept = np.ix_(rows, columns)
    row_mixtures, column_slack = _vertices(1 + unit_range(second[kept]))
    column_mixtures, row_slack = _vertices(1 + unit_range(first[kept]).T)
    # A pair is an equilibrium if neither side uses an action that is worse than its best.
    uses = np.hstack([row_mixtures > 0, column_slack]).astype(np.float32)
    spoils = np.hstack([row_slack, column_mixtures > 0]).astype(np.float32)
    found = []
    for mixture, used in zip(row_mixtures, uses, strict=True):
        for reply in column_mixtures[spoils @ used == 0]:
            row, column = np.zeros(first.shape[0]), np.zeros(first.shape[1])
            row[rows], column[columns] = mixture, reply
            payoffs = float(row @ first @ column), float(row @ second @ column)
            found.append(Equilibrium(row, column, payoffs))
    return sorted(found, key=lambda one: (np.count_nonzero([*one.row, *one.column]), *-one.row))


def _undominated(first: NDArray, second: NDArray) -> tuple[NDArray, NDArray]:
    """Return the rows and columns that survive removing those that another strictly beats."""
    rows, columns = np.arange(first.shape[0]), np.arange(first.shape[1])

    def unbeaten(payoffs: NDArray) -> NDArray:
        return np.asarray(~(payoffs[:, None] > payoffs).all(2).any(0))

    while len(rows) * len(columns) * (len(rows) + len(columns)) <= MOST_WORK:
        kept = np.ix_(rows, columns)
        good_rows, good_columns = unbeaten(first[kept]), unbeaten(second[kept].T)
        if good_rows.all() and good_columns.all():
            break
        rows, columns = rows[good_rows], columns[good_columns]
    return rows, columns


def _vertices(payoffs: NDArray) -> tuple[NDArray, NDArray]:
    """List the vertices of {x ≥ 0 : xᵀ`payoffs` ≤ 1}, given the other's positive payoffs.

    Returns:
        [vertex, own action] mixtures, and [vertex, other's action] true where not a best reply.
    """
    own, other = payoffs.shape
    points = []
    for size in range(1, min(own, other) + 1):
        supports, replies = (np.array(list(combinations(range(n), size))) for n in (own, other))
        total = len(supports) * len(replies)
        for start in range(0, total, _BATCH):
            support, reply = np.divmod(np.arange(start, min(start + _BATCH, total)), len(replies))
            support, reply = supports[support], replies[reply]
            systems = payoffs[support[:, None, :], reply[:, :, None]]
            regular = np.linalg.slogdet(systems)[0] != 0
            weights = np.linalg.solve(systems[regular], np.ones((size, 1)))[..., 0]
            # A vertex with a zero weight is also found with a smaller support.
            positive = (weights > TOLERANCE).all(1)
            point = np.zeros((positive.sum(), own))
            np.put_along_axis(point, support[regular][positive], weights[positive], 1)
            points.append(point[(point @ payoffs).max(1) <= 1 + TOLERANCE])
    found = np.concatenate(points)
    slack = found @ payoffs < 1 - TOLERANCE
    _, distinct = np.unique(np.hstack([found > 0, slack]), axis=0, return_index=True)
    # Rounding can pass a singular system as regular, whose solution then lies inside a face.
    corners = [
        at
        for at in distinct
        if np.linalg.matrix_rank(payoffs[found[at] > 0][:, ~slack[at]], TOLERANCE / 1000)
        == np.count_nonzero(found[at])
    ]
    return found[corners] / found[corners].sum(1, keepdims=True), slack[corners]


def correlated_equilibrium(
    row_payoffs: ArrayLike, column_payoffs: ArrayLike, objective: ArrayLike | None = None
) -> NDArray:
    """Return the [row, column] correlated equilibrium best for `objective`, or in total payoff."""
    first, second = as_pair(row_payoffs, column_payoffs)
    goal = first + second if objective is None else as_pair(first, as_payoffs(objective))[1]
    gains = _deviations(first, second)
    result = linear_program(
        -unit_range(goal).ravel(),
        A_ub=gains,
        b_ub=np.zeros(gains.shape[0]),
        A_eq=np.ones((1, first.size)),
        b_eq=[1.0],
    )
    joint = result.x.clip(0).reshape(first.shape) + 0.0
    return joint / joint.sum()


def correlated_gap(row_payoffs: ArrayLike, column_payoffs: ArrayLike, joint: ArrayLike) -> float:
    """Return the most that a player gains, per round, by always swapping one action for another."""
    first, second = as_pair(row_payoffs, column_payoffs)
    shares = _as_joint(joint, first)
    earned = shares @ first.T, shares.T @ second  # [action told, action played]
    return float(max((each - each.diagonal()[:, None]).max() for each in earned))


def correlated_distance(
    row_payoffs: ArrayLike, column_payoffs: ArrayLike, joint: ArrayLike
) -> float:
    """Return the L1 distance, from 0 to 2, to the nearest correlated equilibrium."""
    first, second = as_pair(row_payoffs, column_payoffs)
    shares, gains = _as_joint(joint, first).ravel(), _deviations(first, second)
    # The variables are the mass added to each cell, then the mass taken from it.
    result = linear_program(
        np.ones(2 * first.size),
        A_ub=sparse.hstack([gains, -gains]),
        b_ub=-gains @ shares,
        A_eq=np.repeat([[1.0, -1.0]], first.size, 1),
        b_eq=[0.0],
        bounds=[(0, None)] * first.size + [(0, share) for share in shares],
    )
    return max(float(result.fun), 0.0)


def can_correlate(shape: tuple[int, ...]) -> bool:
    """Say whether a game is small enough for the linear programs of correlated equilibria."""
    return shape[0] * shape[1] * sum(shape) <= MOST_TERMS


def _as_joint(joint: ArrayLike, payoffs: NDArray) -> NDArray:
    if np.shape(joint) != payoffs.shape:
        raise InputError(f"Joint play must be shaped {payoffs.shape}, got {np.shape(joint)}.")
    return as_distribution(np.ravel(joint), payoffs.size, "Joint play").reshape(payoffs.shape)


def _deviations(first: NDArray, second: NDArray) -> sparse.csr_array:
    """Return [swap, cell] the gain from each swap of one action for another, in each cell."""
    if not can_correlate(first.shape):
        raise InputError(
            f"A {first.shape[0]}×{first.shape[1]} game is too large to solve for correlated "
            "equilibria: the limit is about 40×40."
        )
    by_row, by_column = (
        sparse.csr_array(sparse.block_diag([payoffs - told for told in payoffs]))
        for payoffs in (unit_range(first), unit_range(second).T)
    )
    transposed = np.arange(first.size).reshape(first.shape[::-1]).T.ravel()
    return sparse.csr_array(sparse.vstack([by_row, by_column[:, transposed]]))
