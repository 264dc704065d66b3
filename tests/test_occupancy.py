import numpy as np
import pytest

from hideseek.errors import InputError
from hideseek.occupancy import Zones, read_occupancy
from hideseek.replay import AGENT, BOX, SCENE_BODY, Replay, Scene, Setting


@pytest.fixture
def folder(tmp_path):
    """A hider walks along x past a box, while a seeker stands in the far corner."""
    bodies = np.zeros((5, 3), SCENE_BODY)
    for name in ("cos", "half_x", "half_y", "height"):
        bodies[name] = 1
    bodies["kind"], bodies["team"], bodies["y"] = [AGENT, AGENT, BOX], [0, 1, 0], [1, 6, 1]
    bodies["x"][:, 0], bodies["x"][:, 1] = [0, 1, 2, 4, 5], 6
    scenes = [Scene(each, np.zeros((2, 3), bool), at) for at, each in enumerate(bodies)]
    setting = Setting(title="", teams=("hiders", "seekers"), step_seconds=1, steps=4, size=6)
    (tmp_path / "replays").mkdir()
    for number in (10, 9):
        Replay(setting, scenes).save(tmp_path / "replays" / f"{number:09d}.npz")
    return tmp_path


@pytest.mark.parametrize("inside", ["", "replays"])
def test_agents_are_counted_by_zone_with_their_moves(folder, inside):
    population = read_occupancy(folder / inside, Zones(grid=2, moves=2))
    assert population.episodes == ("000000009", "000000010")
    assert population.states == ("x0 y0", "x1 y0", "x0 y1", "x1 y1")
    np.testing.assert_array_equal(2 * population.shares[0], [[1, 0, 0, 1]] * 2 + [[0, 1, 0, 1]])
    np.testing.assert_array_equal(population.moves[0], [np.eye(4), np.eye(4)[[1, 1, 2, 3]]])


def test_one_team_can_be_counted(folder):
    assert read_occupancy(folder, Zones(grid=2, moves=2, team="seekers")).shares[..., 3].all()
    with pytest.raises(InputError, match="did you mean 'seekers'"):
        read_occupancy(folder, Zones(moves=2, team="seeker"))


def test_a_short_replay_or_an_empty_folder_is_refused(folder):
    with pytest.raises(InputError, match="4 steps, too few for 10 moves"):
        read_occupancy(folder)
    (folder / "empty").mkdir()
    with pytest.raises(InputError, match="not a run folder"):
        read_occupancy(folder / "empty")
