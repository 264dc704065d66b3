"""Keeping a run's workers alive: starting them, calling them, and replacing those that fail."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from hideseek.errors import InputError
from hideseek.training.cluster.placement import Places
from hideseek.training.cluster.shipping import Parcel
from hideseek.training.cluster.worker import Worker
from hideseek.training.faults import BrokenRollout, Diverged, WorkersFailing
from hideseek.training.peers import PeerLost
from hideseek.training.plan import Plan

POLL_SECONDS = 0.25
START_SECONDS = 1800
ERROR_LIMIT, ERROR_MEMORY = 3, 100
"""So many exceptions, within so many updates of each other, stop the run."""
LOSS_LIMIT = 5
"""So many failed attempts in a row, with no update between them, stop the run."""


class _Recruit(NamedTuple):
    started: Any
    since: float


class Roster:
    def __init__(
        self, plan: Plan, parcel: Parcel, places: Places, say: Callable[[str], None]
    ) -> None:
        self._job, self._places, self._say = (plan, ray.put(parcel)), places, say
        self.members: list[Any] = []
        """Actors that are ready to learn."""
        self.description: tuple[dict[str, Any], str | None] = ({}, None)
        """What a worker's `start` returned."""
        self.failures_in_a_row = 0
        self._recruits: dict[Any, _Recruit] = {}
        self._rooms: dict[Any, Any] = {}
        """Each actor's placement group, which tells a wait for room from a slow start."""
        self._errors = self._updates_since_error = 0
        self._launching = True

    def launch(self) -> None:
        """Start every worker, and wait until all are ready."""
        for _ in range(self._places.workers):
            self._recruit()
        # Replacements find the others' memory already taken.
        self._places = replace(self._places, sharers=1)
        while self._recruits:
            self.enlist(wait=True)
        self._launching = False

    def _recruit(self) -> None:
        cpus, gpus = self._places.threads, int(self._places.on_gpu)
        room = ray.util.placement_group([{"CPU": cpus, "GPU": gpus}])
        strategy = PlacementGroupSchedulingStrategy(room)
        remote: Any = ray.remote(Worker)
        actor = remote.options(num_cpus=cpus, num_gpus=gpus, scheduling_strategy=strategy).remote()
        self._rooms[actor] = room
        started = actor.start.remote(*self._job, self._places)
        self._recruits[actor] = _Recruit(started, time.monotonic())

    def enlist(self, wait: bool) -> int:
        """Make members of the recruits that are ready, and return how many were.

        Args:
            wait: training cannot go on without them, so wait a moment, and mind the time limits.
        """
        if not self._recruits:
            return 0
        calls = [recruit.started for recruit in self._recruits.values()]
        done, _ = ray.wait(calls, num_returns=len(calls), timeout=POLL_SECONDS if wait else 0)
        joined, failure = 0, None
        for actor, recruit in list(self._recruits.items()):
            if recruit.started in done:
                del self._recruits[actor]
                self.members.append(actor)
                try:
                    self.description = ray.get(recruit.started)
                    joined += 1
                except RayError as error:
                    if self._launching and isinstance(error, RayTaskError):
                        raise _launch_error(error) from None
                    failure = self._replace(actor, error)
            elif wait:
                self._check_wait(actor, recruit)
        if failure:
            self._count_failure(failure)
        return joined

    def _check_wait(self, actor: Any, recruit: _Recruit) -> None:
        waited, places = time.monotonic() - recruit.since, self._places
        if waited > places.wait_seconds and not self._rooms[actor].wait(1):
            raise WorkersFailing(
                f"Ray found no room for a worker in {places.wait_seconds:.0f} s. This run needs "
                f"{places}; other jobs may hold them, or nodes may be lost."
            )
        if waited > START_SECONDS:
            raise WorkersFailing(f"A worker did not start in {START_SECONDS // 60} minutes.")

    def gather(self, calls: list[Any], seconds: float) -> list[Any] | None:
        """Return the result of each member's call, or replace those at fault and return None."""
        pending, results = dict(zip(calls, self.members, strict=True)), {}
        failure, shared = None, []
        # Counting polls, not the clock, so that time spent suspended is held against no one.
        for _ in range(math.ceil(seconds / POLL_SECONDS)):
            for call in ray.wait(list(pending), num_returns=len(pending), timeout=POLL_SECONDS)[0]:
                actor = pending.pop(call)
                try:
                    results[call] = ray.get(call)
                except RayError as error:
                    cause = error.cause if isinstance(error, RayTaskError) else None
                    if isinstance(cause, BrokenRollout | Diverged):
                        shared.append(cause)
                    elif isinstance(cause, PeerLost):
                        failure = failure or f"The workers lost touch: {cause}"
                    else:
                        failure = self._replace(actor, error)
            if not pending:
                break
        for actor in pending.values():
            failure = self._replace(actor, f"It gave no answer in {seconds:.0f} s")
        if failure:
            self._count_failure(failure)
            return None
        if shared:
            raise max(shared, key=lambda error: len(str(error)))
        return [results[call] for call in calls]

    def _replace(self, actor: Any, cause: RayError | str) -> str:
        """Swap a member for a new recruit, and return what went wrong."""
        self.members.remove(actor)
        self._dismiss(actor)
        if isinstance(cause, RayTaskError):
            report = _traceback(cause)
            self._errors = 1 + self._errors * (self._updates_since_error < ERROR_MEMORY)
            self._updates_since_error = 0
            if self._errors >= ERROR_LIMIT:
                raise WorkersFailing(f"Workers raised {ERROR_LIMIT} errors. The last:\n{report}")
            summary = report.splitlines()[-1]
        else:
            report = str(cause)
            summary = "Its process or node died" if isinstance(cause, RayError) else report
        self._say(
            f"Lost a worker. {summary.rstrip('.')}. "
            f"{len(self.members)} of {self._places.workers} go on, and a replacement is starting."
        )
        self._recruit()
        return report

    def _count_failure(self, report: str) -> None:
        self.failures_in_a_row += 1
        if self.failures_in_a_row >= LOSS_LIMIT:
            raise WorkersFailing(f"Workers failed {LOSS_LIMIT} times in a row. The last:\n{report}")

    def note_update(self) -> None:
        self.failures_in_a_row = 0
        self._updates_since_error += 1

    def close(self) -> None:
        for actor in list(self._rooms):
            self._dismiss(actor)

    def _dismiss(self, actor: Any) -> None:
        ray.kill(actor)
        ray.util.remove_placement_group(self._rooms.pop(actor))


def _traceback(error: RayTaskError) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip()  # Without Ray's colours.


def _launch_error(error: RayTaskError) -> Exception:
    if missing := re.search(r"No module named '(\w+)", _traceback(error)):
        return InputError(f"A worker cannot import {missing[1]}; install it on every node.")
    if isinstance(error.cause, InputError):
        return InputError(f"A worker could not start. {error.cause}")
    return WorkersFailing(f"A worker could not start:\n{_traceback(error)}")
