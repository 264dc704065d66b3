"""Two-player matrix games, and how far play is from their equilibria."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError

LARGEST_PAYOFF = 1e100
"""Leaves room for sums and squares."""
TIE = 1e-12
"""Payoffs tie if they differ by less than this share of the largest."""


def as_payoffs(payoffs: ArrayLike, axes: int | None = 2) -> NDArray:
    """Return a checked float64 copy, with one axis for each player's action."""
    try:
        array = np.array(payoffs, dtype=float, order="C")
    except (TypeError, ValueError):
        raise InputError("Payoffs must be numbers, in rows of equal length.") from None
    if not array.size or array.ndim != (axes or max(array.ndim, 2)):
        raise InputError(f"Payoffs need an axis for each player, got the shape {array.shape}.")
    if not (usable := np.abs(array) <= LARGEST_PAYOFF).all():
        place = tuple(np.argwhere(~usable)[0].tolist())
        raise InputError(
            f"Payoffs must be finite and within ±{LARGEST_PAYOFF:g}, got {array[place]} at {place}."
        )
    return array


def as_pair(row_payoffs: ArrayLike, column_payoffs: ArrayLike | None) -> tuple[NDArray, NDArray]:
    """Return both players' [row, column] payoffs. With no second matrix the game is zero-sum."""
    first = as_payoffs(row_payoffs)
    second = 0.0 - first if column_payoffs is None else as_payoffs(column_payoffs)
    if first.shape != second.shape:
        raise InputError(
            f"Both players' payoffs must have one shape, got {first.shape} and {second.shape}."
        )
    return first, second


def as_distribution(weights: ArrayLike | Sequence[float] | None, size: int, name: str) -> NDArray:
    """Return [size] `weights` scaled to sum to 1. None is uniform."""
    array = np.ones(size) if weights is None else np.asarray(weights, dtype=float)
    if array.shape != (size,) or not (array >= 0).all() or not 0 < array.sum() < np.inf:
        raise InputError(f"{name} needs {size} weights, none negative and not all 0, got {array}.")
    return array / array.sum()


def unit_range(payoffs: NDArray) -> NDArray:
    """Rescale to [0, 1], which changes no preference and gives tolerances a meaning."""
    return (payoffs - payoffs.min()) / (np.ptp(payoffs) or 1.0)


def first_best(values: NDArray, tolerance: float) -> NDArray:
    """Return the lowest index on the last axis whose value is within `tolerance` of the best."""
    return (values >= values.max(-1, keepdims=True) - tolerance).argmax(-1)


def nash_conv(
    row_payoffs: ArrayLike, column_payoffs: ArrayLike, row: ArrayLike, column: ArrayLike
) -> float:
    """Return the sum of what each player could gain alone: twice the usual "exploitability"."""
    first, second = as_pair(row_payoffs, column_payoffs)
    row, column = np.asarray(row, dtype=float), np.asarray(column, dtype=float)
    if row.shape + column.shape != first.shape:
        raise InputError(
            f"Strategies shaped {row.shape} and {column.shape} do not fit a {first.shape} game."
        )
    rows, columns = first @ column, row @ second
    return max(0.0, float(rows.max() - row @ rows + columns.max() - columns @ column))
