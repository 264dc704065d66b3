"""The replay format: recorded states, with no code and nothing but NumPy needed to read them."""

import json
import operator
import tokenize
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
MAX_BODIES, MAX_SCENES, MAX_METRES = 4096, 1_000_001, 10_000

# What a body is. These numbers are stored in files.
EMPTY, AGENT, BOX, RAMP, WALL, MARKER, DOOR, PILLAR = range(8)
NOBODY = -1
LIDAR_RAYS = 30
CLIMB_HEIGHT = 0.45
"""An agent whose feet pass this has climbed, m."""

SCENE_BODY = np.dtype(
    [(name, "<i4") for name in ("kind", "team", "active", "held", "lock_team")]
    + [(name, "<f4") for name in ("x", "y", "z", "cos", "sin", "half_x", "half_y", "height")]
    + [(name, "<f4") for name in ("value", "earned")]
)
"""What a replay keeps of a body. The fields mean the same as in `envs.physics.bodies`."""

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, NotImplementedError, RuntimeError),
    *(EOFError, KeyError, MemoryError, OSError, SyntaxError, TypeError, ValueError),
)


class Scene(NamedTuple):
    """One world at one step."""

    bodies: NDArray[np.void]
    """[body] of SCENE_BODY, agents first."""
    sees: NDArray[np.bool_]
    """[agent, body] the sight test that the reward and the observations used."""
    step: int
    attention: NDArray[np.float16] | None = None
    """[agent, body] how much each agent's policy attended to each body, from 0 to 1."""
    value: NDArray[np.float32] | None = None
    """[agent] the discounted return that the critic expected, or NaN for a player without one."""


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
            columns = zip(Scene._fields, zip(*self.scenes, strict=True), strict=True)
            arrays = {
                name: rows for name, rows in columns if name != "step" and rows[0] is not None
            }
        else:
            arrays = {"frames": self.scenes}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, header=json.dumps(header), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Replay":
        if not path.is_file():
            raise InputError(f"There is no replay at {path}.")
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
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged or is not a replay ({error}).") from error

    @classmethod
    def _checked(cls, fields: dict[str, Any], arrays: dict[str, NDArray]) -> "Replay":
        setting = Setting(**{**fields, "teams": tuple(fields["teams"])})
        _check_setting(setting)
        if (frames := arrays.get("frames")) is not None:
            if frames.dtype != np.uint8 or frames.shape[3:] != (3,) or not frames.size:
                raise ValueError("its frames are not RGB pictures")
            return cls(setting, list(frames))
        bodies, sees = arrays["bodies"], arrays["sees"]
        extras = {"attention": sees.shape, "value": sees.shape[:2]}
        if (
            (bodies.dtype, sees.dtype, sees.ndim) != (SCENE_BODY, bool, 3)
            or bodies.shape != sees.shape[::2]
            or (bodies["kind"][:, sees.shape[1] :] == AGENT).any()
            or sees.shape[1] > sees.shape[2]
            or any(
                (arrays[name].shape, arrays[name].dtype.kind) != (shape, "f")
                for name, shape in extras.items()
                if name in arrays
            )
        ):
            raise ValueError("its arrays do not match")
        _check_bodies(bodies, len(setting.teams))
        if not (np.abs(arrays.get("attention", 0)) <= 1.01).all():
            raise ValueError("an attention weight is not from 0 to 1")
        extra = [arrays.get(name, [None] * len(bodies)) for name in extras]
        return cls(setting, list(map(Scene, bodies, sees, range(len(bodies)), *extra)))


def _check_setting(setting: Setting) -> None:
    if not all(isinstance(text, str) for text in (setting.title, *setting.teams)):
        raise ValueError("its title or a team's name is not text")
    if not (
        0.01 <= setting.size <= MAX_METRES
        and 0 < setting.step_seconds < np.inf
        and 0 <= operator.index(setting.prep_steps) <= operator.index(setting.steps) > 0
        and 0 <= setting.view_degrees <= 360
    ):
        raise ValueError("its size or duration is impossible")


def _check_bodies(bodies: NDArray, teams: int) -> None:
    """Args: bodies: [step, body]."""
    if not (0 < len(bodies) <= MAX_SCENES and 0 < bodies.shape[1] <= MAX_BODIES):
        raise ValueError(f"it must have 1 to {MAX_SCENES:,} scenes of 1 to {MAX_BODIES:,} bodies")
    if not all(np.isfinite(bodies[name]).all() for name in SCENE_BODY.fields or ()):
        raise ValueError("it holds a number that is not finite")
    real = bodies[bodies["kind"] != EMPTY]
    sizes = np.stack([real[name] for name in ("half_x", "half_y", "height")])
    places = np.abs(np.stack([real[name] for name in ("x", "y", "z")]))
    turned = np.abs(np.hypot(real["cos"], real["sin"]) - 1) < 0.1
    if not ((sizes > 0) & (np.maximum(sizes, places) <= MAX_METRES) & turned).all():
        raise ValueError("a body has an impossible size, place or heading")
    limits = {"held": bodies.shape[1], "team": teams, "lock_team": teams}
    if not all(((bodies[name] >= NOBODY) & (bodies[name] < limits[name])).all() for name in limits):
        raise ValueError("it names a body or team that does not exist")


def agent_name(team: str, number: int) -> str:
    """Return the name of a team's agent: the first of "hiders" is hider_0."""
    return f"{team.removesuffix('s')}_{number}"


def agent_names(setting: Setting, scene: Scene | Frame) -> dict[int, str]:
    """Return the name of each agent in a scene, by its slot."""
    if not isinstance(scene, Scene):
        return {}
    teams = {
        slot: int(body["team"]) for slot, body in enumerate(scene.bodies) if body["kind"] == AGENT
    }
    return {
        slot: agent_name(setting.teams[team], sum(teams[at] == team for at in teams if at < slot))
        for slot, team in teams.items()
    }
