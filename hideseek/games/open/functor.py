"""The functor from learners to open games."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hideseek.errors import InputError
from hideseek.games.open.deviations import Drift
from hideseek.games.open.game import Context, Continuation, OpenGame, Player
from hideseek.games.open.learners import Learner
from hideseek.games.open.wires import Profile, Values


class _LearnerGame(Player):
    def __init__(self, learner: Learner) -> None:
        taken, sent = learner.inputs, learner.outputs
        super().__init__(learner.label, taken, sent, sent, taken, learner.initial)
        self.learner = learner

    def run(self, profile: Profile, x: Values) -> tuple[Values, Continuation]:
        y, learn = self.learner.run(profile, x)
        return y, lambda target: learn(target)[1]

    def histories(self, x: Values) -> Iterable[Values]:
        # A learner with parameters never gets here: `branches` is asked first.
        return [self.run({}, x)[0]]

    def branches(self) -> int:
        raise InputError(f"{self.label} is a learner, whose parameters cannot be enumerated.")

    def respond(
        self, profile: Profile, contexts: list[Context], tolerance: float
    ) -> dict[str, Any]:
        response = self._update(profile, contexts[0])
        if any(any(self.deviations(profile, response, other, tolerance)) for other in contexts[1:]):
            raise self.conflict()
        return response

    def deviations(
        self, profile: Profile, candidate: Profile, context: Context, tolerance: float
    ) -> Iterator[Drift]:
        for name, better in self._update(profile, context).items():
            distance = _distance(better, candidate[name])
            if not distance <= tolerance:  # NaN is not at rest.
                yield Drift(name, better, distance)

    def _update(self, profile: Profile, context: Context) -> dict[str, Any]:
        y, learn = self.learner.run(profile, context.x)
        return learn(context.continuation(y))[0]


def _distance(first: Any, second: Any) -> float:
    """Return the largest difference between two nests of numbers, arrays or tensors."""
    if isinstance(first, Mapping):
        if not isinstance(second, Mapping) or first.keys() != second.keys():
            return math.inf
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, tuple | list):
        if not hasattr(second, "__len__") or len(first) != len(second):
            return math.inf
        return float(np.max(list(map(_distance, first, second)), initial=0.0))
    # Tensors are known by their methods, so as not to import torch.
    left, right = (
        np.asarray(value.detach().cpu().double() if hasattr(value, "detach") else value)
        for value in (first, second)
    )
    if left.shape != right.shape:
        return math.inf
    if left.dtype.kind not in "biuf" or right.dtype.kind not in "biuf":
        return 0.0 if np.array_equal(left, right) else math.inf
    return float(np.max(np.abs(left.astype(float) - right), initial=0.0))


def to_game(learner: Learner) -> OpenGame:
    """Turn a learner X → Y into a game (X, X) → (Y, Y).

    Strategies are parameters, play is implement and coplay is request. The only best response to
    p is U(p, x, k(I(p, x))), so the equilibria are the fixed points of learning.
    """
    if not isinstance(learner, Learner):
        raise InputError(f"to_game needs a learner, got {type(learner).__name__}.")
    return _LearnerGame(learner)
