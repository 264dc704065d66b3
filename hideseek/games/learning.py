"""Letting two learners of one kind play a game, and measuring how it went."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hideseek.errors import InputError, unknown
from hideseek.games import calibration, equilibria
from hideseek.games.matrix import as_pair, nash_conv
from hideseek.games.players import check_rounds, joint_frequencies, play
from hideseek.games.rational import RationalLearner, simulate, stock_belief
from hideseek.settings import require_range

Kind = Literal["fictitious", "calibrated", "rational"]
USUAL_ROUNDS = {"fictitious": 10_000, "calibrated": 5_000, "rational": 100}
SEATS = ("row", "column")
CURVE_POINTS = 200


@dataclass(frozen=True, kw_only=True)
class LearningConfig:
    learner: Kind = "fictitious"
    rounds: int | None = None
    row_prior: tuple[float, ...] | None = None
    """What the column player first believes: weights over the row player's actions, or for
    rational learners the weights of `stock_belief`."""
    column_prior: tuple[float, ...] | None = None
    prior_weight: float = 1.0
    """Fictitious play: the rounds of evidence that a prior is worth."""
    resolution: int | None = None
    """Calibrated: forecasts come in steps of 1 / resolution."""
    discount: float = 0.9
    """Rational: the worth of the next round, against this one."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.learner not in USUAL_ROUNDS:
            raise unknown("learner", self.learner, get_args(Kind))
        if self.rounds is not None:
            check_rounds(self.rounds)
        require_range(self, 0, 2**62, "seed")
        for name, users in (
            ("row_prior", ("fictitious", "rational")),
            ("column_prior", ("fictitious", "rational")),
            ("prior_weight", ("fictitious",)),
            ("resolution", ("calibrated",)),
            ("discount", ("rational",)),
        ):
            if self.learner not in users and getattr(self, name) != getattr(LearningConfig, name):
                raise InputError(f"{name} applies only to {' and '.join(users)} learners.")


class Learning(NamedTuple):
    actions: NDArray
    """[round, seat]."""
    times: NDArray
    """[point] round counts, evenly spaced in their logarithm."""
    frequencies: tuple[NDArray, NDArray]
    """Each seat's [point, action] shares of play so far."""
    curves: dict[str, NDArray]
    """[point] measures of the play so far."""
    summary: dict[str, Any]
    """The outcome, ready for JSON."""


Outcome = tuple[NDArray, dict[str, list[float]], dict[str, Any]]
"""[round, seat] actions, then the curves and the results particular to one kind of learner."""


def learn(
    row_payoffs: ArrayLike,
    column_payoffs: ArrayLike | None = None,
    config: LearningConfig | None = None,
) -> Learning:
    """Play a repeated game with the same kind of learner in both seats."""
    config, (first, second) = config or LearningConfig(), as_pair(row_payoffs, column_payoffs)
    rounds = config.rounds or USUAL_ROUNDS[config.learner]
    times = np.unique(np.geomspace(1, rounds, CURVE_POINTS).round().astype(int))
    meet = {"fictitious": _fictitious, "calibrated": _calibrated, "rational": _rational}
    actions, own_curves, details = meet[config.learner](first, second, config, times)

    joint, measures, rows, columns = np.zeros_like(first), [], [], []
    for end, stretch in zip(times, np.split(actions, times[:-1]), strict=True):
        joint += (joint_frequencies(stretch, first.shape) - joint) * (len(stretch) / end)
        rows.append(joint.sum(1))
        columns.append(joint.sum(0))
        gap = equilibria.correlated_gap(first, second, joint)
        measures.append((nash_conv(first, second, rows[-1], columns[-1]), gap))
    curves = dict(zip(("nash_conv", "correlated_gap"), np.array(measures).T, strict=True))
    curves |= {name: np.array(values) for name, values in own_curves.items()}
    small = equilibria.can_correlate(first.shape)
    summary = {
        "learner": config.learner,
        "rounds": rounds,
        "row": rows[-1].tolist(),
        "column": columns[-1].tolist(),
        "joint": joint.tolist(),
        "payoffs": [float((joint * each).sum()) for each in (first, second)],
        **{name: float(values[-1]) for name, values in curves.items()},
        "correlated_distance": (
            equilibria.correlated_distance(first, second, joint) if small else None
        ),
        **details,
    }
    return Learning(actions, times, (np.array(rows), np.array(columns)), curves, summary)


def _fictitious(first: NDArray, second: NDArray, config: LearningConfig, times: NDArray) -> Outcome:
    from hideseek.games.fictitious import fictitious_play  # Only this learner needs numba.

    result = fictitious_play(
        first,
        second,
        rounds=int(times[-1]),
        row_prior=config.row_prior,
        column_prior=config.column_prior,
        weight=config.prior_weight,
    )
    beliefs = {seat: each.tolist() for seat, each in zip(SEATS, result.beliefs(), strict=True)}
    return result.actions, {}, {"beliefs": beliefs}


def _calibrated(first: NDArray, second: NDArray, config: LearningConfig, times: NDArray) -> Outcome:
    row, column = (
        calibration.CalibratedPlayer(own, config.resolution) for own in (first, second.T)
    )
    actions, forecasts = play(row, column, int(times[-1]), config.seed)
    curves, details = {}, {}
    for seat, said, happened in zip(SEATS, forecasts, actions.T[::-1], strict=True):
        curves[f"{seat}_calibration_error"] = [
            calibration.calibration_error(said[:time], happened[:time]) for time in times
        ]
        details[f"{seat}_brier_score"] = calibration.brier_score(said, happened)
    return actions, curves, details


def _rational(first: NDArray, second: NDArray, config: LearningConfig, times: NDArray) -> Outcome:
    beliefs = [
        stock_belief(actions, prior)
        for actions, prior in zip(first.shape, (config.row_prior, config.column_prior), strict=True)
    ]
    learners = [
        RationalLearner(own, {1 - seat: beliefs[1 - seat]}, config.discount)
        for seat, own in enumerate((first, second))
    ]
    history, states = simulate(learners, int(times[-1]), config.seed)
    curves, posteriors = {}, {}
    for seat, belief in enumerate(beliefs):
        knowledge = [each[1 - seat][seat] for each in states]
        # Learners are deterministic, so this is the forecast's total variation from the truth.
        curves[f"{SEATS[1 - seat]}_forecast_error"] = [
            max(0.0, 1 - belief.probabilities(knowledge[time])[history[time][seat]])
            for time in times - 1
        ]
        shares = zip(belief.hypotheses, belief.posterior(knowledge[-1]).tolist(), strict=True)
        posteriors[SEATS[seat]] = {hypothesis.name: share for hypothesis, share in shares}
    error = max(
        learner.plan(each[seat]).error
        for each in states[:-1]
        for seat, learner in enumerate(learners)
    )
    return np.array(history), curves, {"posteriors": posteriors, "planning_error": error}
