"""The training loop: update, log, save, until the budget is spent or a signal arrives."""

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hideseek.agents.players import TrainedPlayer
from hideseek.agents.recording import record
from hideseek.envs import registry
from hideseek.errors import HideSeekError, InputError
from hideseek.runs import Emergence
from hideseek.training.faults import BrokenRollout, WorkersFailing
from hideseek.training.plan import REPLAYS, Counters
from hideseek.training.progress import Progress, clock
from hideseek.training.run_folder import RunFolder
from hideseek.training.stages import Detector, typical_episode
from hideseek.training.trainer import Trainer

DEFAULT_MINUTES = 30.0
FAULTS_IN_A_ROW = 3


@dataclass(frozen=True)
class Budget:
    minutes: float | None
    episodes: int | None

    def __post_init__(self) -> None:
        if self.minutes is not None and self.episodes is not None:
            raise InputError("Give minutes or episodes, not both.")
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, int | float) and 0 <= value < math.inf):
                raise InputError(f"{name} must be a number, 0 or more, got {value!r}.")

    def used(self, start: Counters, now: Counters) -> float:
        """Return the share that is spent, at most 1."""
        if self.episodes is not None:
            spent, allowed = float(now.episodes - start.episodes), float(self.episodes)
        else:
            minutes = DEFAULT_MINUTES if self.minutes is None else self.minutes
            spent, allowed = now.seconds - start.seconds, 60 * minutes
        return 1.0 if spent >= allowed else spent / allowed


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM, so that an update is never left half done. A second one acts."""
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield received
        return

    def note(number: int, frame: Any) -> None:
        received.append(number)
        signal.signal(number, previous[number])

    previous: dict[int, Any] = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        previous[number] = signal.signal(number, note)
    try:
        yield received
    finally:
        for restored, handler in previous.items():
            signal.signal(restored, handler)


class Loop:
    def __init__(self, trainer: Trainer, folder: RunFolder, progress: Progress) -> None:
        self.trainer, self.folder, self.progress = trainer, folder, progress
        self._saved = replace(trainer.counters)
        self._bad_rollouts = 0
        # Replays come from a world of their own, so that recording leaves training's streams alone.
        plan = trainer.plan
        self._world = registry.batch_env(plan.env_name, 1, trainer.device, **plan.config.options)
        self._records = self._world.prepare_to_record()
        self._detector = Detector(trainer, self._world.stages, folder.path)

    def run(self, budget: Budget) -> tuple[dict[str, Any], int | None]:
        """Return the last metrics, and the signal that stopped training early, if any."""
        trainer, interval = self.trainer, self.trainer.plan.config.checkpoint_seconds
        start, done = replace(trainer.counters), 0.0
        last: dict[str, Any] = {}
        with _deferred_signals() as signals, closing(self._world):
            if not start.updates:
                self._save()
            while True:
                metrics, counters = self._update(), trainer.counters
                if metrics:
                    self.folder.log(last := metrics)
                    done = budget.used(start, counters)
                    left = (counters.seconds - start.seconds) * (1 - done) / done if done else 0
                    self.progress.show(metrics, list(counters.latest), done, left)
                    self._look_for_stage(metrics)
                stop = done == 1 or bool(signals)
                if stop or (metrics and counters.seconds - self._saved.seconds >= interval):
                    self._save()
                if stop:
                    return last, signals[0] if signals else None

    def _update(self) -> dict[str, Any] | None:
        """Return an update's metrics, or None after a fault that training can go on from."""
        try:
            metrics = self.trainer.update()
        except WorkersFailing:
            self._save()
            raise
        except BrokenRollout as fault:
            count = self.trainer.counters.discarded_rollouts
            report = f"{fault}; see {self.folder.save_fault(fault.evidence, count)}"
            self.progress.say(f"{report}. That rollout is discarded and the worlds restart.")
            self._bad_rollouts += 1
            if self._bad_rollouts < FAULTS_IN_A_ROW:
                return None
            self._save()  # The weights never saw the bad numbers.
            raise HideSeekError(
                f"Training stopped after {FAULTS_IN_A_ROW} bad rollouts. {report}."
            ) from None
        if metrics:
            self._bad_rollouts = 0
        return metrics

    def _look_for_stage(self, metrics: dict[str, Any]) -> None:
        try:
            stage = self._detector.observe(metrics)
        except HideSeekError:
            self._save()  # A mistake in a stage's test must not cost the training.
            raise
        if stage:
            self._keep(stage)

    def _keep(self, stage: Emergence) -> None:
        self._save()  # First, so that a resumed run never stands before its own stages.
        trainer, replay = self.trainer, None
        checkpoint = trainer.checkpoint()
        if self._records:
            seed = trainer.plan.seed(REPLAYS, trainer.counters)
            replay = typical_episode(self._world, TrainedPlayer(checkpoint), stage, seed)
        self.folder.save_stage(self._detector.found, checkpoint, replay)
        self.progress.say(
            f"Stage {stage.number} has emerged: {stage.name}, after {stage.episodes:,} episodes "
            f"and {clock(stage.seconds)}."
        )

    def _save(self) -> None:
        plan, counters = self.trainer.plan, self.trainer.counters
        checkpoint, keep = self.trainer.checkpoint(), plan.config.keep_checkpoints
        self.folder.save(checkpoint, counters.updates, keep)
        self._saved = replace(counters)
        if not self._records:
            return
        title = f"{Path(plan.env_name).name} after {counters.episodes:,} episodes"
        seed = plan.seed(REPLAYS, counters)
        try:
            replay = record(self._world, [TrainedPlayer(checkpoint)], seed, title)
        except InputError as error:  # A plug-in that cannot draw here can still be trained.
            self._records = False
            self.progress.say(f"No more replays will be recorded. {error}")
        else:
            self.folder.save(replay, counters.updates, keep)
