import numpy as np
import pytest
import torch
import toys
from audit import centre, slab_depth, sphere_depth

import hideseek
from hideseek.envs.arena.state import as_records
from hideseek.envs.physics.bodies import BODY
from hideseek.errors import InputError
from hideseek.training.stages import Window

WORLDS, STEPS = 400, 30
AGENTS, OBJECTS, SOLIDS = slice(0, 4), slice(4, 7), slice(4, 15)


def second_layouts(leftover_worlds):
    """Return the bodies at the start of the second episode, after all agents ran to one corner."""
    env = hideseek.batch_env("quadrant", WORLDS, steps=STEPS)
    if leftover_worlds:
        env.keep_leftovers(leftover_worlds)
    env.reset(0)
    for _ in range(STEPS):
        env.step(np.broadcast_to([0, 10, 5, 0, 0], (WORLDS, 4, 5)).copy())
    return np.asarray(as_records(env.get_state()["bodies"], BODY))


def test_objects_start_where_the_play_was_and_overlap_nothing():
    usual, left = second_layouts(0), second_layouts(WORLDS)

    def in_corner(bodies):
        return (abs(centre(bodies[:, OBJECTS]) - (0.3 + 5.7j)) < 0.5).mean()

    assert in_corner(usual) < 0.01 < 0.04 < in_corner(left)
    assert sphere_depth(left[:, AGENTS], left[:, OBJECTS]).max() < 1e-4
    assert (slab_depth(left[:, OBJECTS], left[:, SOLIDS]) * (1 - np.eye(3, 11))).max() < 1e-4
    places = centre(left[:, OBJECTS])
    assert max(abs(places.real - 3).max(), abs(places.imag - 3).max()) < 2.7
    assert np.array_equal(left["spawn_x"], left["x"])


def test_other_worlds_and_all_agents_start_as_usual():
    usual, mixed = second_layouts(0), second_layouts(100)
    assert np.array_equal(usual[100:], mixed[100:])
    assert np.array_equal(usual[:, AGENTS], mixed[:, AGENTS])
    assert not np.array_equal(usual[:100], mixed[:100])


def test_play_is_judged_in_the_ordinary_worlds_alone():
    learner = toys.learner("quadrant", worlds=8, leftover_share=0.75, options={"steps": 10})
    learner.update()
    line = learner.update()
    assert (line["episodes"], line["leftover_episodes"]) == (16, 12)
    returns = learner.collector.rollout.reward.sum(0)[:, 0]
    assert line["return_hiders"] == returns[6:].mean() != returns.mean()
    window = Window(["return_hiders"], 0)
    window.add(line | {"episodes": 3000, "leftover_episodes": 2250})
    assert not window.means


def test_a_run_with_leftovers_resumes_exactly():
    first, second = (
        toys.learner("quadrant", worlds=8, leftover_share=0.5, options={"steps": 10}) for _ in "ab"
    )
    first.update()
    saved = {name: value.clone() for name, value in first.checkpoint().tensors.items()}
    second.restore(first.counters, saved)
    first.update(), second.update()
    torch.testing.assert_close(
        first.checkpoint().tensors, second.checkpoint().tensors, rtol=0, atol=0
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"env": "toy"}, "needs a game on the physics engine"),
        ({"env": "quadrant", "worlds": 1}, "0 of 1 worlds"),
        ({"env": "quadrant", "pool": {"share": 0.5}}, "leave some for ordinary self-play"),
    ],
)
def test_leftovers_that_cannot_work_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        toys.learner(leftover_share=0.5, **settings)


def test_the_curriculum_can_begin_on_resuming_and_then_stays(tmp_path):
    hideseek.train("quadrant", tmp_path, minutes=0, options={"steps": 10}, **toys.SMALL)
    hideseek.resume(tmp_path, minutes=0, quiet=True, leftover_share=0.5)
    hideseek.resume(tmp_path, minutes=0, quiet=True)
    assert [line["leftover_episodes"] for line in toys.metrics(tmp_path)] == [0, 4, 8]
