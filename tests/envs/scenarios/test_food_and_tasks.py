import numpy as np
import pytest
from stage import IDLE, Stage, act

from hideseek.envs import arena

LOCK = act(lock=True)


def swept(name, step=0, **options):
    """A real game's world with no inner walls, and its boxes lined up far away."""
    stage = Stage.of_game(name, **options)
    world = stage.world
    world.info.walls, world.info.step = 0, step
    for index in (*arena.boxes(world), *arena.ramps(world), *arena.agents(world)):
        arena.move_to(world.bodies[index], 11, 2 * index - 5.5 if index < 9 else 50 + 2 * index)
    return stage


def stand_by(stage, slot, body, gap=0.45):
    """Put an agent just above a body in y, facing it."""
    agent = stage.world.bodies[slot]
    agent.x, agent.y, agent.cos, agent.sin, agent.active = body.x, body.y + gap, 0, -1, True
    return agent


def pellets(stage):
    return [stage.world.bodies[index] for index in arena.markers(stage.world)]


def look_away(stage, *slots):
    for slot in slots:
        stage.world.bodies[slot].cos, stage.world.bodies[slot].sin = 1, 0


def test_static_food_is_shared_runs_out_refills_and_needs_hiding():
    stage = swept("static_food", 96)
    food, *others = pellets(stage)
    assert all(max(abs(each.x - 3), abs(each.y - 3)) <= 0.75 for each in (food, *others))
    for each in others:
        each.x = 0
    look_away(stage, 2, 3)
    hider = stand_by(stage, 0, food)
    rewards = [stage.step().reward[0].tolist() for _ in range(46)]
    assert rewards == [[1.5, 1.5, -1, -1]] * 40 + [[1, 1, -1, -1]] * 5 + [[1.5, 1.5, -1, -1]]
    stand_by(stage, 2, hider)
    assert stage.step().reward[0].tolist() == [-1, -1, 1, 1]


def test_dynamic_food_reappears_near_the_centre():
    stage = swept("dynamic_food", 96)
    (food,), places = pellets(stage), set()
    look_away(stage, 3, 4)
    for _ in range(20):
        stand_by(stage, 0, food)
        assert stage.step().reward[0, 1] == pytest.approx(1 + 1 / 3)
        assert max(abs(food.x - 3), abs(food.y - 3)) <= 0.6
        places.add(food.x)
    assert len(places) == 20


def test_protected_food_pays_seekers_once_and_hiders_freeze():
    stage = swept("food_protection", 138, pellets=1)
    for slot, x in enumerate([0.4, 0.6, 5.3]):
        arena.move_to(stage.world.bodies[slot], x, 1 + slot)
    stand_by(stage, 3, pellets(stage)[0])
    first = stage.step()
    assert (first.reward[0].tolist(), first.view.active.all()) == ([-4, -3, -3, 3, 3], True)
    assert not first.view.observations["markers_mask"].any()
    second = stage.step()
    assert second.reward[0].tolist() == [-1, 0, 0, 0, 0]
    assert second.view.active[0].tolist() == [False, False, False, True, True]


def test_lock_and_return_pays_for_progress_the_lock_and_being_home():
    stage = Stage.of_game("lock_and_return", room_count=1)
    agent, box = stage.world.bodies[:2]
    apart = np.hypot(agent.x - box.x, agent.y - box.y)
    stand_by(stage, 0, box)
    assert stage.step(LOCK).reward.item() == pytest.approx(5 + 0.5 * (apart - 0.45), abs=1e-4)
    assert stage.step(IDLE).reward.item() == pytest.approx(-5, abs=1e-4)
    stage.step(LOCK)
    agent.x, agent.y = agent.spawn_x, agent.spawn_y + 0.11
    assert stage.step(LOCK, times=2).reward.item() == pytest.approx(0, abs=1e-4)
    agent.y -= 0.02
    last = stage.step(LOCK, times=115)
    assert last.reward.item() == pytest.approx(1, abs=1e-4)
    assert stage.stats(last) == {"success": 1, "locked": 1, "steps_home": 115}


def test_an_unlocked_box_costs_five_at_the_end():
    assert Stage.of_game("lock_and_return").step(times=120).reward.item() == pytest.approx(
        -5, abs=1e-4
    )


def test_cubes_lock_only_in_their_hidden_order():
    def order(seed):
        stage, found = swept("sequential_lock", seed=seed), []
        cubes = stage.world.bodies[1:5]
        for _ in range(4):
            for number in set(range(4)) - set(found):
                stand_by(stage, 0, cubes[number])
                stage.step(LOCK)
                if cubes[number].lock_team == 0:
                    found.append(number)
                    break
        assert stage.step(LOCK).reward.item() == 1
        stand_by(stage, 0, cubes[found[1]])
        assert stage.step(IDLE).reward.item() == pytest.approx(-15)
        assert (cubes.lock_team == 0).sum() == 1
        return tuple(found)

    assert len({order(seed) for seed in range(8)}) > 4


def test_a_blueprint_ends_when_every_site_is_covered():
    stage = swept("blueprint", seed=2)
    sites, boxes = pellets(stage), stage.world.bodies[1:9]
    far = stage.step().reward.item()
    for site, box in zip(sites, boxes, strict=False):
        box.x, box.y = site.x + 0.05, site.y
    boxes[0].cos, boxes[0].sin = 0.8, 0.6  # Its centre matches, but not its corners.
    near = stage.step()
    assert not near.ended.any()
    assert far < near.reward.item() < 0
    boxes[0].cos, boxes[0].sin = 0, 1
    last = stage.step()
    assert last.reward.item() == pytest.approx(3 * len(sites), abs=0.05)
    assert stage.stats(last) == {"success": 1, "sites_covered": 1}


def test_a_shelter_stops_the_rays_and_the_cylinder_is_solid():
    stage = swept("shelter")
    stage.world.info.walls = 5
    cylinder = stage.world.bodies[stage.world.info.first_wall + 4]
    arena.move_to(cylinder, 3, 3)
    assert stage.step().reward.item() == pytest.approx(-0.1)
    for number, box in enumerate(stage.world.bodies[1:5]):
        heading = 1j**number
        box.half_x, box.half_y, box.extent_x, box.extent_y = 0.05, 1.3, 1.4, 1.4
        box.cos, box.sin, box.x, box.y = (
            heading.real,
            heading.imag,
            3 + 1.4 * heading.real,
            3 + 1.4 * heading.imag,
        )
        box.half_y = 1.35 if number % 2 else 1.45
    assert stage.step().reward.item() == 0
    agent = stand_by(stage, 0, cylinder, gap=1.18)
    view = stage.step(act(y=-5), times=5).view
    assert agent.y == pytest.approx(3 + cylinder.half_x + 0.15, abs=0.01)
    assert view.observations["lidar"].min().item() == pytest.approx(0.15, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_boxes_are_seen_to_slide_and_end_up_hidden(seed):
    stage = Stage.of_game("object_counting", seed=seed)
    boxes, seen_moving = stage.world.bodies[1:7], np.zeros(6, bool)
    for _ in range(119):
        view = stage.step(act(x=5, turn=5)).view
        seen_moving |= view.observations["boxes_mask"][0, 0].numpy() & (boxes.vx != 0)
    assert seen_moving.all()
    assert not view.observations["boxes_mask"].any()
    left = int((boxes.x < 3).sum())
    assert stage.stats(stage.step((left, 0, 0, 0, 0))) == {"success": 1, "went_left": left}
