"""A run's records as arrays, and which runs differ only by their seed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hideseek import runs
from hideseek.errors import InputError

POINTS = 300
"""The most that a curve is drawn with."""
_INCIDENTAL = ("seed", "versions.", "machine.", "threads", "checkpoint_seconds", "keep_checkpoints")


@dataclass(frozen=True)
class Record:
    folder: Path
    name: str
    config: dict[str, Any]
    """Flat, with keys such as ppo.epochs."""
    columns: dict[str, NDArray[np.float64]]
    """[update] for each metric; NaN where it was unknown."""
    stages: list[runs.Emergence]

    def curve(self, name: str, edges: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return a metric's mean in each span of world-steps between `edges`; NaN past the run."""
        values = self.columns.get(name, np.zeros(0))
        steps = self.columns["world_steps"][: len(values)][np.isfinite(values)]
        values, middles = values[np.isfinite(values)], (edges[:-1] + edges[1:]) / 2
        if not len(values):
            return np.full(len(middles), np.nan)
        counts, sums = (np.histogram(steps, edges, weights=each)[0] for each in (None, values))
        between = np.interp(middles, steps, values, left=np.nan, right=np.nan)
        return np.where(counts > 0, sums / np.maximum(counts, 1), between)


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _read(folder: Path, name: str) -> Record:
    if not (folder / runs.METRICS).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {runs.METRICS}.")
    if not (lines := list(runs.read_metrics(folder))):
        raise InputError(f"{folder} has no update to report yet.")
    names = dict.fromkeys([*lines[-1], "updates", "episodes", "world_steps", "seconds"])
    try:
        config = _flat(dict(json.loads((folder / runs.CONFIG).read_bytes())))
        columns = {key: np.array([line.get(key) for line in lines], float) for key in names}
        if not (columns["world_steps"] > 0).all():
            raise ValueError("a line has no world_steps")
    except (ValueError, TypeError) as error:
        raise InputError(f"The config or metrics of {folder} are damaged: {error}.") from None
    return Record(folder, name, config, columns, runs.read_stages(folder))


def read(folders: Sequence[Path]) -> list[Record]:
    names = [folder.resolve().name for folder in folders]
    unique = len(set(names)) == len(names)
    return [
        _read(each, name if unique else str(each))
        for each, name in zip(folders, names, strict=True)
    ]


def by_settings(records: Sequence[Record]) -> dict[str, list[Record]]:
    """Group runs that are seeds of one experiment, under a label for each group."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        config = {
            key: each for key, each in record.config.items() if not key.startswith(_INCIDENTAL)
        }
        groups.setdefault(json.dumps(config, sort_keys=True), []).append(record)
    return {
        group[0].name + (f" ({len(group)} seeds)" if len(group) > 1 else ""): group
        for group in groups.values()
    }
