import itertools
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from hideseek.cli.parsing import parse_flags
from hideseek.cli.sources import MatchFlags, Stages, programme
from hideseek.errors import unknown
from hideseek.replay import agent_names
from hideseek.settings import require_range

WINDOW = (1280, 720)
PANEL_WIDTH = 640


@dataclass(frozen=True, kw_only=True)
class Watch(MatchFlags):
    """Watch episodes in a window, where H lists the keys; or save one."""

    source: tyro.conf.Positional[tuple[str, ...]]
    """A replay; a run, which may still be training; or one or two players, as for eval."""
    save: Path | None = None
    """Write this .mp4, .gif or .png instead of opening a window."""
    stages: bool = False
    """Show a run's stages in turn."""
    side_by_side: bool = False
    """Show each source playing itself on the same layout; for one run, its stages."""
    view: Literal["angled", "top"] = "angled"
    overlays: tuple[Literal["cones", "lidar", "trails", "attention", "value"], ...] = ("cones",)
    follow: str | None = None
    """An agent, such as seeker_0. Only what it perceives is shown."""
    step: int | None = None
    """The step that a PNG shows. By default the last."""
    width: int | None = None
    """In pixels. By default 1,280 for a window, and 640 an episode for a file."""
    height: int | None = None
    """By default, what suits the width."""


def _unused_name() -> Path:
    names = (Path(f"episode-{number}.mp4") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Watch, "watch", arguments)
    require_range(flags, 160, 4096, "width", "height")
    from hideseek.render import export, window
    from hideseek.render.painter import Look
    from hideseek.render.panel import natural_size
    from hideseek.render.viewer import Viewer

    if target := flags.save:
        export.check_target(target)
    source = programme(flags.source, flags, flags.side_by_side, flags.stages)
    replays, look = source.first(), Look(flags.view, set(flags.overlays))
    if flags.follow:
        names = agent_names(replays[0].setting, replays[0].scenes[0])
        look.followed = next((slot for slot in names if names[slot] == flags.follow), None)
        if look.followed is None:
            raise unknown("agent", flags.follow, names.values())
    width = flags.width or PANEL_WIDTH * min(len(replays), 2)
    width, height = natural_size(width, flags.view, len(replays))
    size = (width, (flags.height or height) // 2 * 2)
    if not target:
        try:
            return window.show(
                Viewer(replays, source, look), size if flags.width or flags.height else WINDOW
            )
        except window.NoWindow as error:
            target = _unused_name()
            print(f"{error} Saving a video instead; --save names it.", file=sys.stderr)
    export.export(
        source.all() if isinstance(source, Stages) else [replays], target, size, look, flags.step
    )
    print(f"Saved {target}")
