"""Open learners and open games, which compose in sequence (`>>`) and in parallel (`@`)."""

from hideseek.games.open.decisions import decision
from hideseek.games.open.deviations import Check, Deviation, Drift
from hideseek.games.open.functor import to_game
from hideseek.games.open.game import OpenGame
from hideseek.games.open.learners import (
    Learner,
    copy_learner,
    discard_learner,
    fixed_learner,
    identity_learner,
    learner,
    swap_learner,
    value_learner,
)
from hideseek.games.open.lifts import colift, counit, identity, in_turn, lift, payoffs, swap
from hideseek.games.open.modules import module_learner
from hideseek.games.open.moves import Interval
from hideseek.games.open.responses import (
    Outcome,
    best_response,
    check,
    equilibria,
    is_best_response,
    iterate,
    outcome,
)

__all__ = [
    "Check",
    "Deviation",
    "Drift",
    "Interval",
    "Learner",
    "OpenGame",
    "Outcome",
    "best_response",
    "check",
    "colift",
    "copy_learner",
    "counit",
    "decision",
    "discard_learner",
    "equilibria",
    "fixed_learner",
    "identity",
    "identity_learner",
    "in_turn",
    "is_best_response",
    "iterate",
    "learner",
    "lift",
    "module_learner",
    "outcome",
    "payoffs",
    "swap",
    "swap_learner",
    "to_game",
    "value_learner",
]
