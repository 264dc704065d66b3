"""The maximum-entropy equilibrium of a zero-sum game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult, linprog, nnls

from hideseek.errors import HideSeekError, InputError
from hideseek.games.matrix import as_payoffs, nash_conv, unit_range

__all__ = ["Solution", "linear_program", "nash_conv", "solve_zero_sum"]

TOLERANCE = 1e-9
"""As a share of the payoffs' range."""
MOST_PAYOFFS = 1_000_000


class Solution(NamedTuple):
    row: NDArray
    """[row] probabilities."""
    column: NDArray
    """[column] probabilities."""
    value: float
    """What the row player expects."""


def solve_zero_sum(payoffs: ArrayLike) -> Solution:
    """Return the one equilibrium of greatest entropy, so that equal actions get equal shares.

    Args:
        payoffs: [row, column] what the column player pays the row player.
    """
    payoffs = as_payoffs(payoffs)
    if payoffs.size > MOST_PAYOFFS:
        raise InputError(
            f"A {payoffs.shape} game is too large to solve: the limit is {MOST_PAYOFFS:,} payoffs."
        )
    scaled = unit_range(payoffs)
    # With positive payoffs, the strategy over the value is the least x with xᵀA ≥ 1.
    rows, columns = scaled.shape
    result = linear_program(np.ones(rows), A_ub=-1 - scaled.T, b_ub=-np.ones(columns))
    row, column = _normalised(result.x), _normalised(-result.ineqlin.marginals)
    row, column = _most_even(scaled, row, column), _most_even(-scaled.T, column, row)
    return Solution(row, column, float(row @ payoffs @ column) + 0.0)


def linear_program(costs: NDArray, **constraints: object) -> OptimizeResult:
    """Minimise by HiGHS, as precisely as it can manage."""
    for method, tolerance in (("highs-ds", 1e-10), ("highs-ipm", 1e-9), ("highs", 1e-7)):
        options = {f"{side}_feasibility_tolerance": tolerance for side in ("primal", "dual")}
        result = linprog(costs, method=method, options=options, **constraints)
        if result.success:
            return result
    raise HideSeekError(f"The linear program could not be solved: {result.message}")


def _normalised(weights: NDArray) -> NDArray:
    weights = np.where(weights > 1e-13 * weights.max(), weights, 0.0)
    return weights / weights.sum()


def _most_even(payoffs: NDArray, own: NDArray, other: NDArray) -> NDArray:
    """Return the row player's optimal strategy of greatest entropy, given any equilibrium."""
    earned = payoffs @ other
    usable = (earned >= earned.max() - TOLERANCE) | (own > 0)  # Only best responses can be played.
    margins = payoffs[usable] - (own @ payoffs).min()
    binding = np.column_stack([margins[:, other > TOLERANCE], np.ones(len(margins))])
    if np.linalg.matrix_rank(binding, tol=1e3 * TOLERANCE) == len(margins):
        return own  # The opponent's indifference leaves no freedom.
    even = np.zeros_like(own)
    even[usable] = _maximum_entropy(margins + TOLERANCE / 100)
    # Should rounding have stalled the search, give up entropy rather than the guarantee.
    shortfall = -(even[usable] @ margins).min()
    kept = TOLERANCE / max(shortfall, TOLERANCE)
    return _normalised(kept * np.where(even > TOLERANCE / 10, even, 0.0) + (1 - kept) * own)


def _maximum_entropy(margins: NDArray) -> NDArray:
    """Return the distribution x of greatest entropy with xᵀ`margins` ≥ 0.

    It is softmax(margins · λ) for the λ ≥ 0 that minimises log Σ exp(margins · λ). A Newton step
    on that is non-negative least squares, which copes with repeated constraints.
    """
    logits = np.zeros(len(margins))
    for _ in range(200):
        weights = np.exp(logits - np.logaddexp.reduce(logits))
        root = np.sqrt(weights + 1e-18)
        try:
            prices = nnls(root[:, None] * margins, root * (logits - 1), maxiter=30 * margins.size)
        except RuntimeError:
            break
        step = margins @ prices[0] - logits
        if weights @ step**2 < 1e-22:
            break
        before, size = np.logaddexp.reduce(logits), 1.0
        while size > 1e-9 and np.logaddexp.reduce(logits + size * step) > before + 1e-14:
            size /= 2
        if size <= 1e-9:
            break
        logits += size * step
    return np.exp(logits - np.logaddexp.reduce(logits))
