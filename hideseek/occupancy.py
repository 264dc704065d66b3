"""Replays as a population: how many agents are in each zone, and how they move between zones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hideseek import runs
from hideseek.errors import InputError, unknown
from hideseek.games.mean_field.population import MAX_STEPS, Population
from hideseek.replay import AGENT, Replay, Scene
from hideseek.settings import require_range


@dataclass(frozen=True, kw_only=True)
class Zones:
    """How to read replays."""

    grid: int = 3
    """Zones along each side of the arena."""
    moves: int = 10
    """Evenly spaced moves to cut each replay into."""
    team: str | None = None
    """Count only this team's agents."""

    def __post_init__(self) -> None:
        require_range(self, 2, 10, "grid")
        require_range(self, 1, MAX_STEPS, "moves")


def occupancy(replay: Replay, zones: Zones) -> tuple[NDArray, NDArray]:
    """Return counts of agents, [move + 1, zone], and of their moves, [move, from, to].

    Zone `row × grid + column` has its row counted along y and its column along x.
    """
    if not isinstance(replay.scenes[0], Scene):
        raise InputError("It holds pictures, not positions.")
    if len(replay.scenes) <= zones.moves:
        raise InputError(f"It has {len(replay.scenes) - 1} steps, too few for {zones.moves} moves.")
    times = np.linspace(0, len(replay.scenes) - 1, zones.moves + 1).round().astype(int)
    bodies = np.stack([replay.scenes[time].bodies for time in times])
    counted = bodies["kind"] == AGENT
    if zones.team is not None:
        if zones.team not in (teams := replay.setting.teams):
            raise unknown("team", zones.team, teams)
        counted &= bodies["team"] == teams.index(zones.team)
    if not (agents := bodies[:, counted.all(0)]).size:
        raise InputError("It has no agent to count.")
    column, row = (
        (agents[axis] / replay.setting.size * zones.grid).clip(0, zones.grid - 1).astype(int)
        for axis in "xy"
    )
    places = np.eye(zones.grid**2)[row * zones.grid + column]
    return places.sum(1), places[:-1].mT @ places[1:]


def read_occupancy(folder: Path | str, zones: Zones | None = None) -> Population:
    """Return an episode for each replay of a run, in order, or of a folder, in order of name."""
    folder, zones = Path(folder), zones or Zones()
    paths = list(runs.kept(folder, runs.REPLAYS).values()) or sorted(folder.glob("[!.]*.npz"))
    if not paths:
        raise InputError(f"{folder} is not a run folder with replays, or a folder of .npz replays.")
    episodes = []
    for path in paths:
        replay = Replay.load(path)
        try:
            episodes.append(occupancy(replay, zones))
        except InputError as error:
            raise InputError(f"{path} cannot be counted. {error}") from None
    counts, flows = map(np.stack, zip(*episodes, strict=True))
    return Population(
        counts,
        flows,
        states=tuple(f"x{column} y{row}" for row, column in np.ndindex(zones.grid, zones.grid)),
        episodes=tuple(path.stem for path in paths),
        notes=(f"Each replay is an episode, of about {counts[:, 0].sum(1).mean():.0f} agents.",),
    )
