"""Where things are in a run folder. Reading one needs no torch."""

from pathlib import Path

from hideseek.errors import InputError

CONFIG, METRICS = "config.json", "metrics.jsonl"
CHECKPOINTS, REPLAYS, EVENTS, FAULTS = "checkpoints", "replays", "tensorboard", "faults"
SUFFIXES = {CHECKPOINTS: ".safetensors", REPLAYS: ".npz", FAULTS: ".npz"}


def path_of(run: Path, folder: str, number: int) -> Path:
    return run / folder / f"{number:09d}{SUFFIXES[folder]}"


def numbered(run: Path, folder: str) -> dict[int, Path]:
    """Return a folder's files in order, by their number: for most, the count of updates."""
    paths = (run / folder).glob(f"*{SUFFIXES[folder]}")
    return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdigit()))


def latest_checkpoint(run: Path) -> Path:
    if not (checkpoints := numbered(run, CHECKPOINTS)):
        raise InputError(f"{run} is not a run folder: it has no checkpoints.")
    return checkpoints[max(checkpoints)]
