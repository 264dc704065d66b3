from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import tyro

from hideseek import runs
from hideseek.cli.parsing import Options, Trust, parse_flags, parse_options
from hideseek.errors import InputError
from hideseek.replay import Replay
from hideseek.settings import require_range


@dataclass(frozen=True, kw_only=True)
class Watch:
    """Watch an episode in a window, or save it."""

    source: tyro.conf.Positional[tuple[str, ...]]
    """A replay; a run, for its latest replay; or one or two players, as for eval."""
    save: Path | None = None
    """Write this .mp4, .gif or .png instead of opening a window."""
    step: int | None = None
    """The step that a PNG shows. By default the last."""
    width: int = 640
    """In pixels."""
    seed: int | None = None
    """Play a fresh episode with this seed, even if the run has replays."""
    env: str | None = None
    option: Options = field(default_factory=list)
    trust: Trust = False
    greedy: bool = False
    """Take each policy's likeliest action instead of sampling."""


def _replay(flags: Watch) -> Replay:
    fresh = flags.seed is not None or flags.env or flags.option or flags.greedy
    if len(flags.source) == 1:
        path = Path(flags.source[0])
        if path.suffix.lower() == runs.SUFFIXES[runs.REPLAYS]:
            if fresh:
                raise InputError(
                    "A replay is fixed; --seed, --env, --option and --greedy need players."
                )
            return Replay.load(path)
        if not fresh and (stored := runs.numbered(path, runs.REPLAYS)):
            return Replay.load(stored[max(stored)])
    from hideseek.agents.match import record
    from hideseek.agents.players import load_player
    from hideseek.envs.registry import batch_env
    from hideseek.training.evaluation import choose_game

    players = [load_player(name, flags.greedy, flags.trust) for name in flags.source]
    name, options = choose_game(players, flags.env, parse_options(flags.option), flags.trust)
    title = f"{Path(name).name}: {' v '.join(Path(source).name for source in flags.source)}"
    return record(batch_env(name, **options), players, flags.seed or 0, title)


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Watch, "watch", arguments)
    require_range(flags, 160, 4096, "width")
    from hideseek.render import export, window

    width = flags.width // 2 * 2  # Video needs even sides.
    if flags.save is None:
        return window.watch(_replay(flags), width)
    export.check_target(flags.save)
    export.export(_replay(flags), flags.save, width, flags.step)
    print(f"Saved {flags.save}")
