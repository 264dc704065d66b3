"""Bayes' rule over a finite set of hypotheses, in log space."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import HideSeekError, InputError


class RuledOutError(HideSeekError):
    """Something happened that every hypothesis called impossible."""


def log(probabilities: ArrayLike) -> NDArray:
    """Return logarithms, with minus infinity for zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def posterior(log_prior: ArrayLike, log_likelihood: ArrayLike) -> NDArray:
    """Return the normalised log posterior, [..., hypothesis]. The arguments broadcast."""
    joint = np.add(log_prior, log_likelihood, dtype=float)
    peak = joint.max(-1, keepdims=True)
    if not np.isfinite(peak).all():
        if not (peak < np.inf).all():
            raise InputError("Log probabilities must not be NaN or plus infinity.")
        raise RuledOutError(
            "Every hypothesis rules out what was observed; add one that allows it to the prior."
        )
    joint = joint - peak
    return joint - np.log(np.exp(joint).sum(-1, keepdims=True))
