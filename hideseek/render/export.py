"""Saving a replay as a video or a picture, with no display."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import pygame

from hideseek.errors import HideSeekError, InputError
from hideseek.files import replacing
from hideseek.render import style
from hideseek.render.painter import Look
from hideseek.render.panel import tile
from hideseek.render.timeline import last_step
from hideseek.replay import Replay

SPEED = 0.75
"""Videos run a little slower than life, since agents cross the arena in under a second."""
_PALETTE = (
    "split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none:diff_mode=rectangle"
)
_COMMON: dict[str, Any] = {
    "quality": None,
    "macro_block_size": 1,
    "ffmpeg_log_level": "error",
    "pix_fmt_in": "bgr0",
}
_VIDEOS = {
    ".mp4": (30, {"codec": "libx264", "output_params": ["-crf", "20", "-preset", "veryfast"]}),
    ".gif": (20, {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-lavfi", _PALETTE]}),
}


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (*_VIDEOS, ".png"):
        raise InputError(f"Cannot save {path}: the name must end in .mp4, .gif or .png.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot save {path}: there is no folder {path.parent}.")


def export(
    episodes: Sequence[list[Replay]],
    path: Path,
    size: tuple[int, int],
    look: Look,
    step: int | None = None,
) -> None:
    """Write episodes in turn as MP4 or GIF; or as PNG one `step` of the last, by default its end.

    Args:
        episodes: each is one replay, or several to show side by side.
    """
    check_target(path)
    picture, last = pygame.Surface(size, depth=32), last_step(episodes[-1])
    picture.fill(style.PAPER)
    if step is not None and not 0 <= step <= last:
        raise InputError(f"step must be from 0 to {last}, got {step}.")
    # Absolute, so that ffmpeg takes no name for an option or a protocol.
    with replacing(path.absolute()) as partial:
        if path.suffix.lower() == ".png":
            for panel in tile(episodes[-1], picture.get_rect()):
                panel.draw(picture, last if step is None else step, look)
            pygame.image.save(picture, partial)
            return
        rate, options = _VIDEOS[path.suffix.lower()]
        writer = imageio_ffmpeg.write_frames(str(partial), size, fps=rate, **_COMMON, **options)
        with closing(writer):
            writer.send(None)
            for replays in episodes:
                steps_a_frame = SPEED / (rate * min(max(replays[0].setting.step_seconds, 1e-3), 1))
                panels = tile(replays, picture.get_rect())
                for frame in range(round(last_step(replays) / steps_a_frame) + rate // 2):
                    for panel in panels:
                        panel.draw(picture, frame * steps_a_frame, look)
                    writer.send(picture.get_buffer().raw)
        if not partial.exists() or not partial.stat().st_size:
            raise HideSeekError(f"ffmpeg could not write {path}.")
