"""Where things are in a run folder, and reading its records. That needs no torch."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hideseek.errors import InputError

CONFIG, METRICS, STAGE_LIST, REPORT = "config.json", "metrics.jsonl", "stages.json", "report.html"
CHECKPOINTS, REPLAYS, EVENTS, FAULTS = "checkpoints", "replays", "tensorboard", "faults"
STAGES, LEAGUE, LEAGUE_MATRIX = "stages", "league.json", "league.csv"
SUFFIXES = {CHECKPOINTS: ".safetensors", REPLAYS: ".npz", FAULTS: ".npz"}
PRETRAINED = Path(__file__).parent / "pretrained"


@dataclass(frozen=True)
class Emergence:
    """When a stage was first seen to hold, and on what evidence."""

    number: int
    name: str
    updates: int
    episodes: int
    world_steps: int
    seconds: float
    means: Mapping[str, float]
    """Of self-play."""
    matches: Mapping[str, Mapping[str, float]]
    """The means of each side match."""

    def path(self, run: Path, kind: str) -> Path:
        """Return where the stage's file of a kind is kept: CHECKPOINTS or REPLAYS."""
        words = re.findall(r"[a-z0-9]+", self.name.lower()[:60])
        return run / STAGES / ("-".join([str(self.number), *words]) + SUFFIXES[kind])


def locate(path: Path) -> Path:
    """Resolve the names that are not files: pretrained/GAME, and a stage, as RUN/2 or RUN/forts."""
    if (
        not path.exists()
        and path.parts[:1] == (PRETRAINED.name,)
        and not path.parent.joinpath(STAGE_LIST).exists()
    ):
        path = PRETRAINED.parent / path
    for stage in () if path.exists() else read_stages(path.parent):
        file = stage.path(path.parent, CHECKPOINTS)
        if path.name in (file.stem, *file.stem.split("-", 1)):
            return file
    return path


def path_of(run: Path, folder: str, number: int) -> Path:
    return run / folder / f"{number:09d}{SUFFIXES[folder]}"


def numbered(run: Path, folder: str) -> dict[int, Path]:
    """Return a folder's files in order, by their number: for most, the count of updates."""
    paths = (run / folder).glob(f"*{SUFFIXES[folder]}")
    return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdigit()))


def thinned(numbers: list[int], keep: int) -> list[int]:
    """Return `keep` of some ascending numbers: the first, the last two, and others spread out."""
    kept = list(numbers)
    while len(kept) > keep:
        del kept[min(range(1, len(kept) - 2), key=lambda at: kept[at + 1] - kept[at - 1])]
    return kept


def kept(run: Path, kind: str) -> dict[int, Path]:
    """Like `numbered` for CHECKPOINTS or REPLAYS, with those of the stages too."""
    stages = {stage.updates: stage.path(run, kind) for stage in read_stages(run)}
    stages = {updates: path for updates, path in stages.items() if path.exists()}
    return dict(sorted((numbered(run, kind) | stages).items()))


def latest_checkpoint(run: Path) -> Path:
    if not (checkpoints := numbered(run, CHECKPOINTS) or kept(run, CHECKPOINTS)):
        raise InputError(f"{run} is not a run folder: it has no checkpoints.")
    return checkpoints[max(checkpoints)]


def read_stages(run: Path) -> list[Emergence]:
    if not (path := run / STAGE_LIST).exists():
        return []
    import pydantic

    try:
        return pydantic.TypeAdapter(list[Emergence]).validate_json(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} is damaged.") from None


def read_metrics(run: Path) -> Iterator[dict[str, Any]]:
    """Yield the log's whole lines. The last may be unfinished, if the run is still training."""
    with (run / METRICS).open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip():
                try:
                    yield dict(json.loads(line))
                except (ValueError, TypeError):
                    raise InputError(f"Line {number} of {run / METRICS} is damaged.") from None
