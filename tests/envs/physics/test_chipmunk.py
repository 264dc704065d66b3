"""The two engines on the same scenes."""

import pytest
from stage import Stage, act

import hideseek
from hideseek.envs import arena


def push(stage):
    bodies = stage.agent(0, 0), stage.thing("cube", 0.45, 0)
    stage.step(act(x=4), times=10)
    return bodies


def glancing_push(stage):
    bodies = stage.agent(0, 0.4), stage.thing("long", 0.5, 0, 90)
    stage.step(act(x=2), times=8)
    return bodies


def swinging_drag(stage):
    bodies = stage.agent(0, 0), stage.thing("long", 0.3, 0.2, 90)
    stage.step(act(x=-3, y=2, turn=2, grab=True), times=12)
    return bodies


def boxes_collide(stage):
    bodies = (
        stage.thing("cube", 0, 0),
        stage.thing("cube", 1, 0.1),
        stage.thing("ramp", 1.8, 0.1, 180),
    )
    bodies[0].vx = 8
    stage.step(times=10)
    return bodies


def agents_collide(stage):
    bodies = stage.agent(0, 0), stage.agent(1, 0, slot=3)
    stage.step(act(x=4), times=10, others={3: act(x=-2)})
    return bodies


def box_slides_along_a_wall(stage):
    stage.wall()
    box = stage.thing("cube", 2.2, 1)
    box.vx, box.vy = 5, 5
    stage.step(times=12)
    return (box,)


def box_meets_a_pillar(stage):
    arena.move_to(stage.world.bodies[arena.add_pillar(stage.world, 1.5)], 2, 0)
    bodies = stage.agent(0, 0), stage.thing("cube", 0.45, 0)
    stage.step(act(x=4, grab=True), times=10)
    assert bodies[1].x == pytest.approx(1, abs=0.02)
    return bodies


def anchored(stage):
    bodies = stage.agent(0, 0), stage.thing("cube", 0.45, 0)
    stage.step(act(x=-5, turn=5, grab=True, lock=True), times=10)
    return bodies


@pytest.mark.parametrize(
    "scene",
    [
        push,
        glancing_push,
        swinging_drag,
        boxes_collide,
        agents_collide,
        box_slides_along_a_wall,
        box_meets_a_pillar,
        anchored,
    ],
)
def test_the_engines_agree(scene):
    for ours, theirs in zip(scene(Stage()), scene(Stage("pymunk")), strict=True):
        travelled = abs(complex(ours.x - ours.spawn_x, ours.y - ours.spawn_y))
        assert abs(complex(ours.x - theirs.x, ours.y - theirs.y)) < 0.03 + 0.07 * travelled
        if ours.kind != arena.AGENT:
            assert abs(complex(ours.cos - theirs.cos, ours.sin - theirs.sin)) < 0.25


@pytest.mark.parametrize(("offset", "degrees"), [(0, 0), (0.09, 0), (0.12, 0), (0.2, 0), (0, 30)])
def test_the_engines_agree_on_what_jams_in_a_door(offset, degrees):
    def passes(physics):
        stage = Stage(physics)
        stage.wall(door=14)
        stage.agent(1.75 if degrees else 1.85, 3 + offset)
        cube = stage.thing("cube", 2.3, 3 + offset, degrees)
        stage.step(act(x=5, grab=True), times=12)
        return cube.x > 3.5

    assert passes("batched") == passes("pymunk")


def test_random_play_has_the_same_statistics():
    ours, theirs = (
        hideseek.evaluate("random", episodes=96, options={"physics": physics})
        for physics in ("batched", "pymunk")
    )
    assert ours["stats"] != theirs["stats"]
    for name, value in ours["stats"].items():
        assert abs(theirs["stats"][name] - value) <= 2.5 * ours["standard_errors"]["stats"][name], (
            name
        )
