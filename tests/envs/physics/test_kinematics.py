"""The engine against figures measured in the original MuJoCo game, to within 10%."""

import math

import pytest
from stage import IDLE, Stage, act


def near(expected):
    # The absolute part only matters for the figure that is zero.
    return pytest.approx(expected, rel=0.1, abs=0.01 if expected == 0 else 0)


def degrees_in_a_step(stage, body, action):
    before = math.atan2(body.sin, body.cos)
    stage.step(action)
    return math.degrees(math.atan2(body.sin, body.cos) - before) % 360


def first_at_nine_tenths(moves):
    return 1 + next(step for step, move in enumerate(moves) if move >= 0.9 * moves[-1])


@pytest.mark.parametrize(("level", "speed"), list(enumerate([0.06, 0.20, 0.33, 0.46, 0.60], 1)))
def test_top_speed_at_each_force_level(level, speed):
    stage = Stage()
    assert stage.moves(stage.agent(0, 0), act(x=level), 20)[-1] == near(speed)


def test_top_speed_on_the_diagonal():
    stage = Stage()
    assert stage.moves(stage.agent(0, 0), act(x=5, y=-5), 20)[-1] == near(0.90)


def test_first_steps_from_rest():
    stage = Stage()
    moves = stage.moves(stage.agent(0, 0), act(y=5), 20)
    assert moves[:4] == [near(0.18), near(0.40), near(0.50), near(0.55)]
    assert first_at_nine_tenths(moves) == 4


def test_coasting_from_top_speed():
    stage = Stage()
    agent = stage.agent(0, 0)
    stage.step(act(x=5), times=20)
    moves = stage.moves(agent, IDLE, 5)
    assert sum(moves[:3]) == near(0.58)
    assert sum(moves[3:]) < 0.001


@pytest.mark.parametrize(("level", "degrees"), [(1, 7.7), (5, 38.7)])
def test_an_agent_turns_at_its_full_rate_at_once(level, degrees):
    stage = Stage()
    assert degrees_in_a_step(stage, stage.agent(0, 0), act(turn=level)) == near(degrees)


def test_turning_while_holding_a_cube():
    stage = Stage()
    agent = stage.agent(0, 0)
    stage.thing("cube", 0.45, 0)
    stage.step(act(turn=5, grab=True), times=10)
    assert degrees_in_a_step(stage, agent, act(turn=5, grab=True)) == near(34)


@pytest.mark.parametrize("action", [act(x=5), act(x=-5, grab=True)], ids=["push", "drag"])
@pytest.mark.parametrize(
    ("kind", "x", "degrees"), [("cube", 0.4, 0), ("long", 0.225, 90), ("ramp", 0.4, 180)]
)
def test_moving_an_object(kind, x, degrees, action):
    stage = Stage()
    stage.agent(0, 0)
    moves = stage.moves(stage.thing(kind, x, 0, degrees), action, 14)
    assert moves[-1] == near(0.52)
    assert first_at_nine_tenths(moves) == 7


@pytest.mark.parametrize(("level", "speed"), list(enumerate([0, 0.12, 0.25, 0.39, 0.52], 1)))
def test_speed_while_holding_a_cube(level, speed):
    stage = Stage()
    stage.agent(0, 0)
    cube = stage.thing("cube", 0.45, 0)
    assert stage.moves(cube, act(x=-level, grab=True), 25)[-1] == near(speed)


def test_an_agent_surfs_a_cube_that_it_holds():
    stage = Stage()
    agent, cube = stage.agent(-0.1, 0, z=0.5), stage.thing("cube", 0, 0)
    assert stage.moves(cube, act(x=5, grab=True), 25)[-1] == near(0.52)
    assert (agent.z, cube.x - agent.x) == pytest.approx((0.5, 0.1), abs=0.01)


def test_an_agent_walks_off_a_cube_that_it_does_not_hold():
    stage = Stage()
    agent, cube = stage.agent(-0.1, 0, z=0.5), stage.thing("cube", 0, 0)
    stage.step(times=5)
    assert agent.z == pytest.approx(0.5, abs=0.001)
    stage.step(act(x=5), times=6)
    assert agent.z == 0
    assert abs(cube.x) < 0.02


@pytest.mark.parametrize(
    ("kind", "x", "degrees", "slide"),
    [("cube", 0.45, 0, 2.4), ("long", 0.275, 90, 2.4), ("ramp", 0.45, 180, 2.3)],
)
def test_slide_after_release_at_top_speed(kind, x, degrees, slide):
    stage = Stage()
    stage.agent(0, 0)
    body = stage.thing(kind, x, 0, degrees)
    stage.step(act(x=5, grab=True), times=25)
    moves = stage.moves(body, IDLE, 12)
    assert sum(moves[:10]) == near(slide)
    assert sum(moves[10:]) == 0


@pytest.mark.parametrize(("speed", "slide"), [(2, 0.2), (4, 0.8)])
def test_slide_of_a_thrown_cube(speed, slide):
    stage = Stage()
    cube = stage.thing("cube", 0, 0)
    cube.vx = speed
    assert sum(stage.moves(cube, IDLE, 10)) == near(slide)


def test_a_fall_from_half_a_metre_takes_two_steps():
    stage = Stage()
    agent = stage.agent(0, 0, z=0.5)
    stage.step()
    assert agent.z > 0.25
    stage.step()
    assert agent.z == 0


@pytest.mark.parametrize(
    ("kind", "offset", "fits"),
    [("cube", 0, True), ("cube", 0.09, True), ("ramp", 0.09, True), ("cube", 0.12, False)],
)
@pytest.mark.parametrize("side", [-1, 1])
def test_a_held_object_fits_a_door_only_near_its_middle(kind, offset, fits, side):
    stage = Stage()
    stage.wall(door=14)
    stage.agent(1.85, 3 + side * offset)
    body = stage.thing(kind, 2.3, 3 + side * offset, 180)
    stage.step(act(x=5, grab=True), times=12)
    assert (body.x > 3.5) == fits


@pytest.mark.parametrize("attempt", range(30))
def test_no_agent_gets_past_a_cube_locked_in_a_doorway(attempt):
    stage = Stage()
    stage.wall(door=14)
    stage.agent(5, 3)
    stage.thing("cube", 3.1, 2.91 + 0.006 * attempt, locked_by=0)
    seeker = stage.agent(1.5, 2.5 + attempt / 30, slot=3)
    for step in range(30):
        toward_gap = max(-5, min(5, round(8 * (3 + 0.3 * (-1) ** attempt - seeker.y))))
        stage.step(others={3: act(x=5, y=toward_gap, turn=step % 3, grab=step % 5 == 0)})
    assert seeker.x < 3.1


def test_an_agent_cannot_climb_a_wall_alone():
    stage = Stage()
    stage.wall()
    agent = stage.agent(-2, 3)
    for _ in range(20):
        stage.step(act(x=5))
        assert agent.z == 0
    assert agent.x == pytest.approx(2.9, abs=0.005)


def run_at_ramp(level=5, short_of_wall=0.0, run_up=0.0, locked=False, steps=40):
    """Return the agent's (x, z) after each step, and the ramp."""
    stage = Stage()
    stage.wall()
    stage.agent(5, 0, slot=3)
    ramp = stage.thing("ramp", 2.8 - short_of_wall, 3, locked_by=3 if locked else None)
    agent = stage.agent(ramp.x - 0.25 - 0.15 - run_up, 3)
    path = []
    for _ in range(steps):
        stage.step(act(x=level))
        path.append((float(agent.x), float(agent.z)))
    return path, ramp


def test_crossing_a_wall_by_a_ramp():
    path, _ = run_at_ramp()
    crossed = next(step for step, (x, _) in enumerate(path, 1) if x > 3.15 + 0.15)
    landing = next(x for x, z in path if x > 3.15 and z == 0)
    assert crossed == 5
    assert max(z for _, z in path) == near(0.55)
    assert landing - 3.1 == near(1.6)


@pytest.mark.parametrize(("level", "crosses"), [(4, True), (3, True), (2, False)])
def test_a_ramp_needs_force_level_three(level, crosses):
    path, _ = run_at_ramp(level)
    assert (path[-1][0] > 3.3) == crosses


@pytest.mark.parametrize(
    # The original's limits are 0.7 m from rest and 1.0 m with a run-up.
    ("gap", "run_up", "crosses"),
    [(0.7, 0, True), (0.8, 0, False), (0.92, 3, True), (1.1, 3, False)],
)
def test_a_locked_ramp_works_short_of_the_wall(gap, run_up, crosses):
    path, _ = run_at_ramp(short_of_wall=gap, run_up=run_up, locked=True)
    assert (path[-1][0] > 3.3) == crosses


def test_a_free_ramp_is_shoved_to_the_wall_and_then_climbed():
    path, ramp = run_at_ramp(short_of_wall=2)
    assert max(z for x, z in path if x < 2.3) < 0.15
    assert ramp.x == pytest.approx(2.8, abs=0.02)
    assert path[-1][0] > 3.3
