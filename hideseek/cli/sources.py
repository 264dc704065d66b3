"""Where a viewer's episodes come from: stored replays, or matches played on request.

torch is imported only for a match, so that stored replays open at once.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hideseek import runs
from hideseek.cli.parsing import Options, Trust, parse_options
from hideseek.errors import InputError
from hideseek.replay import Replay

if TYPE_CHECKING:
    from hideseek.agents.players import Player
    from hideseek.envs.contract import BatchEnv

MOST_PANELS = 9
SPREAD = 4
"""Checkpoints shown side by side from a run that has fewer than two stages."""


@dataclass(frozen=True, kw_only=True)
class MatchFlags:
    seed: int | None = None
    """Play a fresh episode with this seed, even if a run has replays."""
    env: str | None = None
    """By default, the one that the first policy trained on, or quadrant."""
    option: Options = field(default_factory=list)
    trust: Trust = False
    greedy: bool = False
    """Take each policy's likeliest action instead of sampling."""

    @property
    def fresh(self) -> bool:
        return bool(self.seed is not None or self.env or self.option or self.greedy)

    def set_up(self, names: Sequence[str | Path]) -> "tuple[BatchEnv, list[Player], str]":
        """Return one world for some players, those players, and a title for their match."""
        from hideseek.agents.players import TrainedPlayer, load_player
        from hideseek.envs.registry import batch_env
        from hideseek.training.evaluation import choose_game

        players = [load_player(name, self.greedy, self.trust) for name in names]
        game, options = choose_game(players, self.env, parse_options(self.option), self.trust)
        labels = []
        for name, player in zip(names, players, strict=True):
            words = [] if Path(name).stem.isdigit() else [Path(name).stem]
            if isinstance(player, TrainedPlayer) and "counters" in player.header.training:
                words.append(f"after {player.header.training['counters']['episodes']:,} episodes")
            labels.append(" ".join(words))
        return batch_env(game, **options), players, f"{Path(game).name}: {' v '.join(labels)}"

    def record(self, names: Sequence[str | Path], episode: int) -> Replay:
        from hideseek.agents.recording import record

        env, players, title = self.set_up(names)
        with closing(env):
            return record(env, players, (self.seed or 0) + episode, title)


class Matches:
    """Fixed players, in one match or in several on the same layout."""

    def __init__(self, lineups: Sequence[Sequence[str | Path]], flags: MatchFlags) -> None:
        if len(lineups) > MOST_PANELS:
            raise InputError(f"At most {MOST_PANELS} fit side by side, got {len(lineups)}.")
        self._lineups, self._flags, self._episode = lineups, flags, 0

    def first(self) -> list[Replay]:
        return [self._flags.record(names, self._episode) for names in self._lineups]

    def next_episode(self) -> list[Replay]:
        self._episode += 1
        return self.first()

    def neighbour(self, direction: int) -> list[Replay]:
        raise InputError("These players are fixed; watch a run to move among its checkpoints.")

    def after_ending(self) -> list[Replay] | None:
        return None


class OneReplay:
    def __init__(self, path: Path) -> None:
        self._path = path

    def first(self) -> list[Replay]:
        return [Replay.load(self._path)]

    def next_episode(self) -> list[Replay]:
        raise InputError("This replay is one episode; watch its run for more.")

    def neighbour(self, direction: int) -> list[Replay]:
        return self.next_episode()

    def after_ending(self) -> list[Replay] | None:
        return None


class Run:
    """A run's checkpoints in order. It is read afresh each time, since it may still be training."""

    def __init__(self, run: Path, flags: MatchFlags, start: Path | None = None) -> None:
        """Args: start: a replay or checkpoint of the run. By default, follow the newest."""
        self._run, self._flags, self._episode = run, flags, 0
        self._stored = not flags.fresh and (
            start is None or start.suffix == runs.SUFFIXES[runs.REPLAYS]
        )
        self._stored = self._stored and bool(runs.kept(run, runs.REPLAYS))
        self._at = max(stops := self._stops())
        self._start, self._following = start, start is None
        if start:
            by_name = {path.stem: updates for updates, path in stops.items()}
            self._at = (
                int(start.stem) if start.stem.isdigit() else by_name.get(start.stem, self._at)
            )

    def _stops(self) -> dict[int, Path]:
        runs.latest_checkpoint(self._run)
        return runs.kept(self._run, runs.REPLAYS if self._stored else runs.CHECKPOINTS)

    def _show(self, path: Path) -> list[Replay]:
        if self._stored:
            return [Replay.load(path)]
        return [self._flags.record([path], self._episode)]

    def first(self) -> list[Replay]:
        return self._show(self._start or self._stops()[self._at])

    def next_episode(self) -> list[Replay]:
        """From here on all are played afresh, so that every checkpoint meets the same layout."""
        self._stored, self._episode = False, self._episode + 1
        stops = self._stops()
        self._at = min(stops, key=lambda updates: abs(updates - self._at))
        return self._show(stops[self._at])

    def neighbour(self, direction: int) -> list[Replay]:
        stops = self._stops()
        beyond = [updates for updates in stops if (updates - self._at) * direction > 0]
        if not beyond:
            raise InputError(f"This is the {'newest' if direction > 0 else 'first'} checkpoint.")
        self._at = min(beyond) if direction > 0 else max(beyond)
        self._following = self._at == max(stops)
        return self._show(stops[self._at])

    def after_ending(self) -> list[Replay] | None:
        if not self._following or max(stops := self._stops()) == self._at:
            return None
        self._at = max(stops)
        return self._show(stops[self._at])


class Stages(Run):
    """A run's stages, one after another."""

    def __init__(self, run: Path, flags: MatchFlags) -> None:
        if not runs.read_stages(run):
            raise InputError(f"No stage has emerged in {run} yet.")
        super().__init__(run, flags)
        self._at = min(self._stops())

    def _stops(self) -> dict[int, Path]:
        kind = runs.REPLAYS if self._stored else runs.CHECKPOINTS
        return {stage.updates: stage.path(self._run, kind) for stage in runs.read_stages(self._run)}

    def after_ending(self) -> list[Replay] | None:
        stops = self._stops()
        self._at = min((updates for updates in stops if updates > self._at), default=min(stops))
        return self._show(stops[self._at])

    def all(self) -> list[list[Replay]]:
        return [self._show(path) for path in self._stops().values()]


def _landmarks(run: Path) -> list[Path]:
    """Return a run's stages, or failing that some checkpoints from first to last."""
    if len(stages := runs.read_stages(run)) > 1:
        return [stage.path(run, runs.CHECKPOINTS) for stage in stages]
    runs.latest_checkpoint(run)
    paths = list(runs.kept(run, runs.CHECKPOINTS).values())
    return list(dict.fromkeys(paths[at * (len(paths) - 1) // (SPREAD - 1)] for at in range(SPREAD)))


def programme(
    sources: Sequence[str], flags: MatchFlags, side_by_side: bool, stages: bool
) -> Matches | OneReplay | Run:
    if not sources:
        raise InputError("Give a replay, a run, a checkpoint, or two players.")
    path = runs.locate(Path(sources[0]))
    lone_run = len(sources) == 1 and path.is_dir()
    if stages and not lone_run:
        raise InputError("--stages takes one run folder.")
    if side_by_side:
        return Matches([[name] for name in (_landmarks(path) if lone_run else sources)], flags)
    if lone_run:
        only_stages = runs.read_stages(path) and not runs.numbered(path, runs.CHECKPOINTS)
        return Stages(path, flags) if stages or only_stages else Run(path, flags)
    is_replay = path.suffix.lower() == runs.SUFFIXES[runs.REPLAYS]
    if is_replay and (flags.fresh or len(sources) > 1):
        raise InputError("A replay is fixed; --seed, --env, --option and --greedy need players.")
    run = path.absolute().parent.parent
    in_run = path.absolute().parent.name in (runs.REPLAYS, runs.CHECKPOINTS, runs.STAGES)
    if len(sources) == 1 and in_run and path.is_file() and runs.kept(run, runs.CHECKPOINTS):
        return Run(run, flags, path)
    return OneReplay(path) if is_replay else Matches([sources], flags)
