"""Putting the page together. The template escapes every value, so users' text stays text."""

import base64
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import jinja2
from numpy.typing import NDArray

from hideseek import runs
from hideseek.errors import HideSeekError, InputError
from hideseek.files import replacing
from hideseek.render.export import export
from hideseek.render.painter import Look
from hideseek.render.panel import natural_size
from hideseek.render.report import charts, records
from hideseek.replay import Replay, Scene

CLIP_WIDTH = 520
WALL_SAMPLES = 8
HEALTH = (
    "policy_loss",
    "value_loss",
    "entropy",
    "kl",
    "clip_share",
    "gradient_norm",
    "explained_variance",
)
SPEED = ("world_steps_per_second", "seconds", "worker_count")
_COUNTERS = (
    "updates",
    "episodes",
    "world_steps",
    "discarded_rollouts",
    "regroupings",
    "pool_episodes",
    "leftover_episodes",
)

FinalPlaces = Callable[[Path], Mapping[str, NDArray]]
"""Plays a checkpoint, and returns [thing, 2] where each kind of thing ended; or nothing."""


def _embedded(content: bytes, kind: str = "image/svg+xml") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _clip(path: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder) / "clip.mp4"
        export([[Replay.load(path)]], video, natural_size(CLIP_WIDTH, "angled"), Look())
        return _embedded(video.read_bytes(), "video/mp4")


def _moments(record: records.Record, kind: str) -> dict[str, Path]:
    """Return the replays or checkpoints of a run's stages and of its end, by caption."""
    moments = {
        f"Stage {each.number}: {each.name}": each.path(record.folder, kind)
        for each in record.stages
    }
    if latest := runs.numbered(record.folder, kind):
        moments["Latest"] = latest[max(latest)]
    return {caption: path for caption, path in moments.items() if path.exists()}


def _heat_maps(record: records.Record, final_places: FinalPlaces) -> tuple[dict[str, str], str]:
    """Return pictures by caption, and why any are missing."""
    stored = list(runs.kept(record.folder, runs.REPLAYS).values())[-WALL_SAMPLES:]
    replays = [each for each in map(Replay.load, stored) if isinstance(each.scenes[0], Scene)]
    if not replays:
        return {}, ""
    try:
        places = {
            caption: final_places(path)
            for caption, path in _moments(record, runs.CHECKPOINTS).items()
        }
    except HideSeekError as error:
        return {}, str(error)
    return {
        key: _embedded(charts.heat_maps(each, replays)) for key, each in places.items() if each
    }, ""


def _league(record: records.Record) -> dict[str, Any] | None:
    if not (path := record.folder / runs.LEAGUE).exists():
        return None
    try:
        league = json.loads(path.read_bytes())
        return league | {"name": record.name, "picture": _embedded(charts.cross_play(league))}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; run `hideseek league` again.") from None


def _sections(names: Sequence[str]) -> dict[str, list[str]]:
    rewards = [
        name for name in names if name.startswith("return_") or name in ("bonus", "pool_win_share")
    ]
    known = {*rewards, *HEALTH, *SPEED, *_COUNTERS}
    return {
        "Reward": rewards,
        "Behaviour": [name for name in names if name not in known],
        "Training health": [name for name in HEALTH if name in names],
        "Speed": [name for name in SPEED if name in names],
    }


def write_report(folders: Sequence[Path], path: Path, final_places: FinalPlaces) -> None:
    every = records.read(folders)
    groups = records.by_settings(every)
    names = list(dict.fromkeys(name for record in every for name in record.columns))
    plots = {
        section: {name: _embedded(charts.curves(name, list(groups.values()))) for name in metrics}
        for section, metrics in _sections(names).items()
    }
    # Seeds of one experiment look alike, so the one that went furthest stands for them.
    shown = [max(group, key=lambda record: len(record.stages)) for group in groups.values()]
    exhibits: list[dict[str, Any]] = [
        {
            "name": record.name,
            "clips": {key: _clip(each) for key, each in _moments(record, runs.REPLAYS).items()},
            "heat": _heat_maps(record, final_places),
        }
        for record in shown
    ]
    keys = dict.fromkeys(key for record in every for key in record.config)
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    templates.filters |= {
        "count": lambda number: f"{number:,.0f}",
        "clock": lambda seconds: timedelta(seconds=round(seconds)),
    }
    page = templates.get_template("page.html").render(
        records=every,
        legend=list(zip(groups, charts.COLOURS * len(groups), strict=False)),
        plots=plots,
        exhibits=exhibits,
        leagues=list(filter(None, map(_league, every))),
        config={key: [str(record.config.get(key, "")) for record in every] for key in keys},
    )
    with replacing(path) as partial:
        partial.write_text(page, "utf-8", "replace")
