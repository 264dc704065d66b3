import math

import numpy as np
import pytest
from stage import Stage

from hideseek.envs import arena


def lidar(stage):
    return stage.env.refresh().observations["lidar"][0, 0].numpy()


@pytest.mark.parametrize(("degrees", "seen"), [(0, True), (67, True), (-67, True), (68, False)])
def test_the_cone_is_135_degrees_wide_and_has_no_range(degrees, seen):
    stage, angle = Stage(), math.radians(degrees + 40)
    eye = stage.agent(0, 0, 40)
    assert stage.sees(eye, stage.agent(50 * math.cos(angle), 50 * math.sin(angle), slot=3)) == seen


@pytest.mark.parametrize(("offset", "seen"), [(0.0, False), (0.24, False), (0.26, True)])
def test_a_box_blocks_sight_by_its_width(offset, seen):
    stage = Stage()
    stage.thing("cube", 1, offset)
    assert stage.sees(stage.agent(0, 0), stage.agent(2, 0, slot=3)) == seen


@pytest.mark.parametrize(("offset", "seen"), [(0.14, False), (0.16, True)])
def test_an_agent_blocks_sight(offset, seen):
    stage = Stage()
    stage.agent(1, offset, slot=1)
    assert stage.sees(stage.agent(0, 0), stage.agent(2, 0, slot=3)) == seen


@pytest.mark.parametrize(("from_foot", "seen"), [(0.14, True), (0.16, False), (0.45, False)])
def test_a_ramp_blocks_sight_only_where_it_is_higher_than_the_line(from_foot, seen):
    stage = Stage()
    stage.thing("ramp", 1, 0.25 - from_foot, 90)  # The line crosses it at a height of 0.15.
    assert stage.sees(stage.agent(0, 0), stage.agent(2, 0, slot=3)) == seen


@pytest.mark.parametrize(("z", "x", "seen"), [(0, 5.9, False), (0.5, 5.9, True), (0.5, 3.5, False)])
def test_a_raised_agent_sees_over_a_wall_but_not_just_behind_it(z, x, seen):
    stage = Stage()
    stage.wall()
    assert stage.sees(stage.agent(2.7, 3, z=z), stage.agent(x, 3, slot=3)) == seen


def test_a_door_lets_sight_through():
    stage = Stage()
    stage.wall(door=14)
    assert stage.sees(stage.agent(2, 3), stage.agent(4, 3, slot=3))


@pytest.mark.parametrize("degrees", [0, 77])
def test_lidar_measures_the_outer_walls_and_does_not_turn(degrees):
    stage = Stage()
    arena.add_outer_walls(stage.world)
    stage.agent(0.5, 2, degrees)
    angles = np.radians(12 * np.arange(30)) + 1e-9
    cos, sin = np.cos(angles), np.sin(angles)
    expected = np.minimum(
        np.where(cos > 0, 5.35, -0.35) / cos, np.where(sin > 0, 3.85, -1.85) / sin
    )
    np.testing.assert_allclose(lidar(stage), expected, rtol=1e-4)
    assert expected.max() > 6  # Hits are not clipped to what a miss reads.


@pytest.mark.parametrize(
    ("kind", "degrees", "distance"),
    [
        ("cube", 0, 1.75),
        ("cube", 45, 2 - 0.25 * math.sqrt(2)),
        ("long", 90, 1.925),
        ("ramp", 0, 1.75 + 0.15),
        ("ramp", 180, 1.75),
    ],
)
def test_lidar_hits_true_shapes_and_a_miss_reads_six(kind, degrees, distance):
    stage = Stage()
    stage.agent(0, 0)
    stage.thing(kind, 2, 0, degrees)
    stage.agent(-1, 0, slot=3)
    assert lidar(stage)[[0, 15, 7]] == pytest.approx([distance, 0.85, 6], abs=1e-4)


def test_the_lidar_of_a_raised_agent_passes_over_low_things():
    stage = Stage()
    stage.wall()
    stage.agent(2, 3, z=0.5)
    stage.agent(1, 3, slot=3)
    assert (lidar(stage) == 6).all()
