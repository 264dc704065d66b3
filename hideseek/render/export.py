"""Saving a replay as a video or a picture, with no display."""

from contextlib import closing
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import pygame

from hideseek.errors import HideSeekError, InputError
from hideseek.files import replacing
from hideseek.render.painter import pixels
from hideseek.render.projector import Projector, scene_at
from hideseek.replay import Replay

SPEED = 0.75
"""Videos run a little slower than life, since agents cross the arena in under a second."""
_PALETTE = "split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none:diff_mode=rectangle"
_COMMON: dict[str, Any] = {"quality": None, "macro_block_size": 1, "ffmpeg_log_level": "error"}
_VIDEOS = {
    ".mp4": (30, {"codec": "libx264", "output_params": ["-crf", "20", "-preset", "veryfast"]}),
    ".gif": (20, {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-lavfi", _PALETTE]}),
}


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (*_VIDEOS, ".png"):
        raise InputError(f"Cannot save {path}: the name must end in .mp4, .gif or .png.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot save {path}: there is no folder {path.parent}.")


def export(replay: Replay, path: Path, width: int = 640, step: int | None = None) -> None:
    """Write a whole episode as MP4 or GIF, or as PNG one `step`, by default the last."""
    check_target(path)
    projector, last = Projector(replay.setting, replay.scenes[0], width), len(replay.scenes) - 1
    if step is not None and not 0 <= step <= last:
        raise InputError(f"step must be from 0 to {last}, got {step}.")
    # Absolute, so that ffmpeg takes no name for an option or a protocol.
    with replacing(path.absolute()) as partial:
        if path.suffix.lower() == ".png":
            pygame.image.save(
                projector.show(replay.scenes[last if step is None else step]), partial
            )
            return
        rate, options = _VIDEOS[path.suffix.lower()]
        steps_a_frame = SPEED / (rate * min(replay.setting.step_seconds, 1))
        writer = imageio_ffmpeg.write_frames(
            str(partial), projector.size, fps=rate, **_COMMON, **options
        )
        with closing(writer):
            writer.send(None)
            for frame in range(round(last / steps_a_frame) + rate // 2):
                writer.send(pixels(projector.show(scene_at(replay, frame * steps_a_frame))))
        if not partial.exists() or not partial.stat().st_size:
            raise HideSeekError(f"ffmpeg could not write {path}.")
