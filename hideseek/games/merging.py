"""Whether beliefs can come to match play, and how near they are."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hideseek.errors import InputError
from hideseek.games.rational import Belief
from hideseek.games.strategies import Joint, Profile, States, Strategy

MOST_PATHS = 20_000
SAME = 1e-9
"""Probabilities this near are equal."""


def epsilon_closeness(truth: ArrayLike, belief: ArrayLike) -> float:
    """Return the least ε for which two distributions over the same outcomes are ε-close.

    That is: some set has at least 1 − ε under both, and within it truth / belief lies in 1 ± ε.
    Outcomes that either rules out may be left off.
    """
    real, believed = np.asarray(truth, dtype=float), np.asarray(belief, dtype=float)
    if real.shape != believed.shape or not ((real >= 0) & (believed >= 0)).all():
        raise InputError("Closeness needs two arrays of probabilities with the same shape.")
    real, believed = real[believed > 0], believed[believed > 0]
    distortion = np.abs(real / believed - 1)
    order = distortion.argsort()  # The best set for any ε is all that is distorted by no more.
    left_out = 1 - np.minimum(real[order].cumsum(), believed[order].cumsum())
    return float(np.maximum(distortion[order], left_out).min(initial=1.0))


def closeness(
    truth: Sequence[Strategy],
    belief: Sequence[Strategy],
    history: Sequence[Joint] = (),
    horizon: int = 10,
) -> float:
    """Return the ε-closeness of two profiles' next `horizon` rounds of play, after `history`."""
    real, believed = Profile(truth), Profile(belief)
    paths = [(real.after(real.start, *history), believed.after(believed.start, *history), 1.0, 1.0)]
    for _ in range(horizon):
        merged: dict[Hashable, tuple[States, States, float, float]] = {}
        for real_states, believed_states, real_mass, believed_mass in paths:
            expected = dict(believed.outcomes(believed_states))
            for joint, chance in real.outcomes(real_states):
                masses = real_mass * chance, believed_mass * expected.get(joint, 0.0)
                if min(masses) > 0:
                    states = real.after(real_states, joint), believed.after(believed_states, joint)
                    # Paths with the same future and the same ratio are in the set or out together.
                    ratio = round(math.log(masses[0]) - math.log(masses[1]), 9)
                    key = real.key(states[0]), believed.key(states[1]), ratio
                    before = merged[key][2:] if key in merged else (0.0, 0.0)
                    merged[key] = (*states, before[0] + masses[0], before[1] + masses[1])
            refuse_too_many(len(merged))
        paths = list(merged.values())
    return epsilon_closeness([path[2] for path in paths], [path[3] for path in paths])


class Grain(NamedTuple):
    weight: float
    """The prior on hypotheses that play as the truth does. Above 0, there is a grain of truth."""
    hypotheses: list[Strategy]
    absolutely_continuous: bool
    """Nothing that can happen within the horizon is ruled out by the belief."""


def grain_of_truth(
    belief: Belief, truth: Sequence[Strategy], seat: int, horizon: int = 50
) -> Grain:
    """Compare a belief about `seat` with what it does, on every path that `truth` can take."""
    real = Profile(truth)

    def holds(model: Strategy, test: Callable[[Any, Any], Any]) -> bool:
        return all(
            test(truth[seat].probabilities(states[seat]), model.probabilities(state)).all()
            for states, (state,) in walk(real, [(model, seat)], horizon)
        )

    agree = [
        bool(weight > 0) and holds(hypothesis, lambda does, says: np.abs(does - says) < SAME)
        for hypothesis, weight in zip(belief.hypotheses, belief.prior, strict=True)
    ]
    matching = [each for each, agrees in zip(belief.hypotheses, agree, strict=True) if agrees]
    continuous = any(agree) or holds(belief, lambda does, says: (does == 0) | (says > 0))
    return Grain(float(belief.prior[agree].sum()), matching, continuous)


def walk(
    profile: Profile, watchers: Sequence[tuple[Strategy, int]], horizon: int
) -> Iterator[tuple[States, States]]:
    """Yield each distinct state of `profile` before the first `horizon` rounds, nearest first.

    With it come the states of `watchers`, strategies with a seat each that follow but do not play.
    """
    level, seen = [(profile.start, tuple(each.start for each, _ in watchers))], set()
    for left in reversed(range(horizon)):
        following = []
        for states, watched in level:
            pairs = list(zip(watchers, watched, strict=True))
            key = profile.key(states), tuple(each.key(state) for (each, _), state in pairs)
            if key in seen:
                continue
            seen.add(key)
            refuse_too_many(len(seen))
            yield states, watched
            for joint, _ in profile.outcomes(states) if left else ():
                moved = tuple(each.after(state, joint, seat) for (each, seat), state in pairs)
                following.append((profile.after(states, joint), moved))
        level = following


def refuse_too_many(paths: int) -> None:
    if paths > MOST_PATHS:
        raise InputError(
            f"There are too many histories to enumerate, over {MOST_PATHS:,}; shorten the horizon."
        )
