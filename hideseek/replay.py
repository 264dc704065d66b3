"""The replay format: recorded states, with no code and nothing but NumPy needed to read them."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hideseek.errors import InputError
from hideseek.files import replacing

FORMAT_VERSION = 1
MAX_BYTES = 1 << 30
"""The most that a replay may unpack to. An episode of `quadrant` is about 100 kB."""

# What a body is. These numbers are stored in files.
EMPTY, AGENT, BOX, RAMP, WALL, MARKER, DOOR, PILLAR = range(8)
NOBODY = -1

SCENE_BODY = np.dtype(
    [(name, "<i4") for name in ("kind", "team", "active", "held", "lock_team")]
    + [(name, "<f4") for name in ("x", "y", "z", "cos", "sin", "half_x", "half_y", "height")]
    + [(name, "<f4") for name in ("value", "earned")]
)
"""What a replay keeps of a body. The fields mean the same as in `envs.physics.bodies`."""


class Scene(NamedTuple):
    """One world at one step."""

    bodies: NDArray[np.void]
    """[body] of SCENE_BODY, agents first."""
    sees: NDArray[np.bool_]
    """[agent, body] the sight test that the reward and the observations used."""
    step: int


Frame = NDArray[np.uint8]
"""[height, width, 3] RGB: how an outside environment, which has no bodies, draws itself."""


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What stays the same through an episode."""

    title: str
    teams: tuple[str, ...]
    step_seconds: float
    # The rest matter only to scenes, not to frames.
    steps: int = 1
    prep_steps: int = 0
    view_degrees: float = 0.0
    """Full width of an agent's cone of sight."""
    size: float = 1.0
    """Side of the square to show, m."""


@dataclass(frozen=True)
class Replay:
    """One episode: the first scene, then the scene after each step."""

    setting: Setting
    scenes: list[Any]
    """All of them Scene, or all of them Frame."""

    def save(self, path: Path) -> None:
        header = {"format_version": FORMAT_VERSION, "setting": vars(self.setting)}
        arrays: dict[str, Any]
        if isinstance(self.scenes[0], Scene):
            bodies, sees, _ = zip(*self.scenes, strict=True)
            arrays = {"bodies": bodies, "sees": sees}
        else:
            arrays = {"frames": self.scenes}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, header=json.dumps(header), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Replay":
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise InputError(f"{path} unpacks to more than the 1 GiB a replay may hold.")
            with np.load(path, allow_pickle=False) as arrays:
                header = json.loads(str(arrays["header"]))
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{path} is in a newer replay format; upgrade hideseek.")
                return cls._checked(header["setting"], dict(arrays))
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged or is not a replay ({error}).") from error

    @classmethod
    def _checked(cls, fields: dict[str, Any], arrays: dict[str, NDArray]) -> "Replay":
        setting = Setting(**{**fields, "teams": tuple(fields["teams"])})
        if min(setting.size, setting.steps, setting.step_seconds) <= 0:
            raise ValueError("it has no size or duration")
        if (frames := arrays.get("frames")) is not None:
            if frames.dtype != np.uint8 or frames.shape[3:] != (3,) or not frames.size:
                raise ValueError("its frames are not RGB pictures")
            return cls(setting, list(frames))
        bodies, sees = arrays["bodies"], arrays["sees"]
        if bodies.dtype != SCENE_BODY or sees.ndim != 3 or bodies.shape != sees.shape[::2]:
            raise ValueError("its arrays do not match")
        if not sees.size:
            raise ValueError("it is empty")
        if not all(np.isfinite(bodies[name]).all() for name in SCENE_BODY.fields or ()):
            raise ValueError("it holds a number that is not finite")
        teams = max(bodies["team"].max(), bodies["lock_team"].max())
        if bodies["held"].max() >= bodies.shape[1] or teams >= len(setting.teams):
            raise ValueError("it names a body or team that does not exist")
        return cls(setting, [Scene(bodies[step], sees[step], step) for step in range(len(bodies))])
