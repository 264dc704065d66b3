"""Several learners on Ray, driven as one.

The driver keeps the state after the last finished update. Whenever the workers change, all of them
start again from that state, so a fault costs only the update in flight.
"""

import secrets
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ray
import torch

from hideseek.agents.checkpoint import Checkpoint
from hideseek.envs.contract import Tensors
from hideseek.training.cluster import rendezvous
from hideseek.training.cluster.placement import Places
from hideseek.training.cluster.roster import Roster
from hideseek.training.cluster.shipping import Parcel
from hideseek.training.cluster.worker import State
from hideseek.training.faults import BrokenRollout
from hideseek.training.learner import EPISODES_IN_PROGRESS
from hideseek.training.plan import Counters, Plan

LEAST_PATIENCE, FIRST_PATIENCE = 8.0, 600.0
"""Seconds that workers wait for each other: at least, and before any update has been timed."""
SLOWDOWN = 10
"""A worker has hung once it takes this many times as long as the slowest recent update."""
GRACE = 1.25
"""The driver waits this much longer, so that those who were only waiting have time to say so."""


class Crew:
    def __init__(
        self, plan: Plan, parcel: Parcel, places: Places, say: Callable[[str], None]
    ) -> None:
        self.plan, self.counters, self.device = plan, Counters(), torch.device("cpu")
        self._say, self._roster = say, Roster(plan, parcel, places, say)
        self._parts: dict[str, bytes] = {}
        self._grouped = False
        self._durations: deque[float] = deque(maxlen=10)

    def warm_up(self) -> str | None:
        roster = self._roster
        roster.launch()
        while not self._parts:
            roster.enlist(wait=not roster.members)
            calls = [actor.state.remote() for actor in roster.members]
            if calls and (states := roster.gather(calls, FIRST_PATIENCE)):
                self.counters, self._parts = states[0]
        return roster.description[1]

    def describe(self) -> dict[str, Any]:
        return self._roster.description[0]

    def update(self) -> dict[str, Any] | None:
        roster = self._roster
        if roster.enlist(wait=not roster.members):
            self._say(f"A replacement has joined, making {len(roster.members)} workers.")
            self._break_up()
        if not roster.members or not (self._grouped or self._regroup()):
            return None
        usual = SLOWDOWN * max(self._durations) if self._durations else FIRST_PATIENCE
        pool = self.plan.config.pool
        if pool.draw == "nash" and pool.is_due(self.counters.updates):  # It begins with cross-play.
            usual = max(usual, FIRST_PATIENCE)
        patience, started = self._patience(usual), time.perf_counter()
        try:
            calls = [actor.update.remote(patience) for actor in roster.members]
            replies = roster.gather(calls, GRACE * patience)
        except BrokenRollout:
            self.counters.discarded_rollouts += 1
            raise
        if replies is None:
            self._break_up()
            return None
        roster.note_update()
        metrics, (counters, changed) = replies[0]
        self._parts |= changed
        # By this clock, which also counts the messages.
        self._durations.append(seconds := time.perf_counter() - started)
        rate = (counters.world_steps - self.counters.world_steps) / seconds
        self.counters = replace(counters, seconds=self.counters.seconds + seconds)
        return metrics | {"seconds": self.counters.seconds, "world_steps_per_second": rate}

    def _patience(self, usual: float) -> float:
        """Doubled by each failure, in case the workers have only become slower."""
        return max(usual, LEAST_PATIENCE) * 2 ** max(self._roster.failures_in_a_row - 1, 0)

    def _break_up(self) -> None:
        self.counters.regroupings += self._grouped
        self._grouped = False

    def _regroup(self) -> bool:
        members, meeting = self._roster.members, secrets.token_hex(8)
        state, patience = ray.put(State(self.counters, self._parts)), self._patience(len(members))
        calls = [
            actor.join.remote(meeting, rank, len(members), state, patience)
            for rank, actor in enumerate(members)
        ]
        # Joining also resets the worlds, which in a slow environment may take an update's time.
        limit = GRACE * patience + max(self._durations, default=FIRST_PATIENCE)
        self._grouped = self._roster.gather(calls, limit) is not None
        rendezvous.forget(meeting)
        return self._grouped

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            self.plan.header(self.counters), State(self.counters, self._parts).tensors()
        )

    def restore(self, counters: Counters, tensors: Tensors) -> None:
        shared = {key: tensors[key] for key in tensors if not key.startswith(EPISODES_IN_PROGRESS)}
        self.counters, self._parts = State.of(replace(counters), shared)
        self._grouped = False

    def close(self) -> None:
        self._roster.close()
