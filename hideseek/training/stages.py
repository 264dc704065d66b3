"""Noticing when each of a game's stages emerges. Nothing here affects what is learned."""

import functools
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from hideseek import plugins, runs
from hideseek.agents.checkpoint import Checkpoint
from hideseek.agents.match import many_episodes, open_batch
from hideseek.agents.players import Player, RandomPlayer, TrainedPlayer
from hideseek.agents.recording import Recording
from hideseek.envs.contract import BatchEnv
from hideseek.envs.stages import Stage
from hideseek.errors import InputError, unknown
from hideseek.replay import Replay
from hideseek.training.plan import SIDE_MATCHES
from hideseek.training.trainer import Trainer

EPISODES, SCREENING_EPISODES = 1000, 125
"""A stage must hold over the first. Its matches are first tried with the second, which is cheap."""
CANDIDATES = 16
"""Episodes recorded, to keep the most typical."""
REST_AFTER_SCREENING, REST_AFTER_TEST = 25, 5
"""After matches that fail, training goes on for so many times as long before the next."""


def _ordinary_episodes(line: Mapping[str, Any]) -> int:
    """Count those of self-play from ordinary starts. Older runs' lines lack the other counts."""
    return line["episodes"] - line.get("pool_episodes", 0) - line.get("leftover_episodes", 0)


class Window:
    """Means over the latest `EPISODES` or more of self-play, and their peaks."""

    def __init__(self, names: list[str], episodes: int) -> None:
        self._names, self._episodes = names, episodes
        self._lines: deque[tuple[int, Mapping[str, Any]]] = deque()
        self._count = 0
        self._sums = dict.fromkeys(names, 0.0)
        self.means: dict[str, float] = {}
        """Empty until there have been enough episodes."""
        self.peaks: dict[str, float] = {}

    def add(self, line: Mapping[str, Any]) -> None:
        """Take in the next line of metrics."""
        episodes = _ordinary_episodes(line)
        count, self._episodes = episodes - self._episodes, episodes
        if count <= 0:
            return
        self._lines.append((count, line))
        self._change(count, line)
        while self._count - self._lines[0][0] >= EPISODES:
            oldest, its_line = self._lines.popleft()
            self._change(-oldest, its_line)
        if self._count >= EPISODES:
            self.means = {name: total / self._count for name, total in self._sums.items()}
            self.peaks = {
                name: max(self.peaks.get(name, now), now) for name, now in self.means.items()
            }

    def _change(self, count: int, line: Mapping[str, Any]) -> None:
        self._count += count
        for name in self._names:
            self._sums[name] += count * line[name]


@dataclass(frozen=True)
class _Evidence:
    window: Window
    match: Callable[..., Mapping[str, float]]

    def mean(self, name: str) -> float:
        if name not in self.window.means:
            raise unknown("statistic", name, self.window.means)
        return self.window.means[name]

    def peak(self, name: str) -> float:
        return max(self.mean(name), self.window.peaks[name])


class Detector:
    def __init__(self, trainer: Trainer, stages: tuple[Stage, ...], run: Path) -> None:
        """Pick up from what the run folder holds."""
        self._trainer, self._stages, self._run = trainer, stages, run
        self.found = [
            each for each in runs.read_stages(run) if each.updates <= trainer.counters.updates
        ]
        self._names = list(trainer.counters.latest)
        self._next_match = 0.0
        self._window = Window(self._names, 0)
        since = self.found[-1].updates if self.found else 0
        for line in runs.read_metrics(run) if self._remaining() else ():
            if line["updates"] == since:
                self._start_window(line)
            elif line["updates"] > since:
                self._window.add(line)

    def _remaining(self) -> tuple[Stage, ...]:
        return self._stages[len(self.found) :]

    def _start_window(self, line: Mapping[str, Any]) -> None:
        """Each stage must hold after the one before, and its peaks count from there."""
        self._window = Window(self._names, _ordinary_episodes(line))

    def observe(self, line: Mapping[str, Any]) -> runs.Emergence | None:
        """Take in the latest line of metrics. Return the next stage, if it has just emerged."""
        if not self._remaining():
            return None
        self._window.add(line)
        if not self._window.means or line["seconds"] < self._next_match:
            return None
        stage = self._remaining()[0]
        for episodes, rest in (
            (SCREENING_EPISODES, REST_AFTER_SCREENING),
            (EPISODES, REST_AFTER_TEST),
        ):
            matches: dict[str, Mapping[str, float]] = {}
            started = time.perf_counter()
            evidence = _Evidence(self._window, functools.partial(self._match, episodes, matches))
            with plugins.blaming(f"The stage {stage.name!r}"):
                holds = stage.holds(evidence)
            if not holds:
                if matches:
                    self._next_match = line["seconds"] + rest * (time.perf_counter() - started)
                return None
        totals = {name: line[name] for name in ("updates", "episodes", "world_steps", "seconds")}
        number, means = len(self.found) + 1, self._window.means
        self.found.append(
            runs.Emergence(number, stage.name, **totals, means=means, matches=matches)
        )
        self._start_window(line)
        return self.found[-1]

    def _match(
        self, episodes: int, played: dict[str, Any], without: str = "", **teams: str
    ) -> Mapping[str, float]:
        words = [f"{team}={who}" for team, who in sorted(teams.items())]
        label = " ".join([*words, *([f"without={without}"] if without else [])]) or "self-play"
        if label not in played:
            results = self._play(episodes, without, teams)
            played[label] = {name: float(values.mean()) for name, values in results.items()}
        return played[label]

    def _play(self, episodes: int, without: str, teams: dict[str, str]) -> dict[str, torch.Tensor]:
        plan, counters = self._trainer.plan, self._trainer.counters
        for team in teams.keys() - plan.spec.teams.keys():
            raise unknown("team", team, plan.spec.teams)
        players = [self._player(teams.get(team)) for team in plan.spec.teams]
        options = plan.config.options | ({"without": without} if without else {})
        with closing(open_batch(plan.env_name, options, episodes, self._trainer.device)) as env:
            return many_episodes(
                env, players, plan.seed(SIDE_MATCHES, counters) + episodes, episodes
            )

    def _player(self, who: str | None) -> Player:
        if who is None:
            return TrainedPlayer(self._trainer.checkpoint())
        if who == "random":
            return RandomPlayer()
        if who != "previous" or not self.found:
            raise InputError(f"A team must be 'random', or after stage 1 'previous'; got {who!r}.")
        return TrainedPlayer(Checkpoint.load(self.found[-1].path(self._run, runs.CHECKPOINTS)))


def typical_episode(env: BatchEnv, player: Player, stage: runs.Emergence, seed: int) -> Replay:
    """Return, of some fresh episodes, the one whose statistics are nearest the stage's means."""
    title = f"Stage {stage.number}, {stage.name}: after {stage.episodes:,} episodes"
    replays, rows = [], []
    for number in range(CANDIDATES):
        recording = Recording(env, [player], seed + number, title)
        replays.append(recording.finish())
        rows.append(
            [recording.results.get(name, mean) - mean for name, mean in stage.means.items()]
        )
    errors = torch.tensor(rows)
    scaled = errors / errors.square().mean(0).sqrt().clamp(min=1e-9)
    return replays[int(scaled.square().sum(1).argmin())]
