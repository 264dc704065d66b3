import numpy as np
import pytest
import torch
import toys

import hideseek
from hideseek.envs.check import check
from hideseek.envs.spec import Actions
from hideseek.errors import InputError

OPPONENTS = ["none", "fictitious", "calibrated", "rational", "tit-for-tat", "grim"]


def trace(env, actions):
    """Return [step, world, number] rewards and observations."""
    steps = (env.step(each) for each in actions)
    return torch.stack(
        [torch.cat([s.reward, s.view.observations["play"].flatten(1)], 1) for s in steps]
    )


def rewards(env, actions):
    env.reset(0)
    return [env.step([[[action]]]).reward.item() for action in actions]


@pytest.mark.parametrize(
    ("name", "opponent"),
    [
        ("rock_paper_scissors", "none"),
        ("repeated_game", "none"),
        ("matching_pennies", "fictitious"),
        ("matching_pennies", "calibrated"),
        ("prisoners_dilemma", "rational"),
    ],
)
def test_it_passes_the_checks(name, opponent):
    assert [each for each in check(name, opponent=opponent) if each.fault] == []


def test_rock_paper_scissors_is_one_round_between_seats_that_know_themselves():
    env = hideseek.batch_env("rock_paper_scissors", rock_payoff=2.0)
    assert (env.spec.teams, env.spec.actions) == ({"row": 1, "column": 1}, Actions((3,)))
    assert env.reset(0).observations["play"][0, :, :2].tolist() == [[1, 0], [0, 1]]
    step = env.step([[[2], [0]]])
    assert step.reward.tolist() == [env.payoffs[:, 2, 0].tolist()] == [[-2, 2]]
    assert step.ended.all()
    stats = dict(zip(env.spec.stats, step.stats[0].tolist(), strict=True))
    assert (stats["row_scissors"], stats["column_rock"], stats["row_rock"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("opponent", "expected"),
    [("grim", [1, 2, -1, -1]), ("tit-for-tat", [1, 2, -1, 1]), ("fictitious", [-1, 0, -1, -1])],
)
def test_opponents_answer_a_defection_and_forget_it_between_episodes(opponent, expected):
    env = hideseek.batch_env("prisoners_dilemma", opponent=opponent, rounds=4)
    assert rewards(env, [0, 1, 0, 0] * 2) == expected * 2


@pytest.mark.parametrize("opponent", OPPONENTS)
def test_a_world_plays_as_it_would_alone_and_resumes_in_a_new_environment(opponent):
    batch, lone, resumed = (
        hideseek.batch_env("rock_paper_scissors", worlds, opponent=opponent, rounds=7)
        for worlds in (4, 1, 4)
    )
    actions = np.random.default_rng(0).integers(3, size=(20, 4, batch.spec.agents, 1))
    batch.reset(10)
    lone.reset(12)
    early, state = trace(batch, actions[:10]), batch.get_state()
    late = trace(batch, actions[10:])
    assert torch.equal(torch.cat([early, late])[:, 2:3], trace(lone, actions[:, 2:3]))
    resumed.set_state(state)
    assert torch.equal(late, trace(resumed, actions[10:]))


def test_an_oblong_game_from_files_masks_the_missing_action(tmp_path):
    (tmp_path / "a.csv").write_text("1,2,3\n4,5,6\n")
    (tmp_path / "b.csv").write_text("7,8,9\n1,2,0\n")
    files = {"payoffs": str(tmp_path / "a.csv"), "column_payoffs": str(tmp_path / "b.csv")}
    env = hideseek.batch_env("repeated_game", **files)
    assert env.reset(0).action_mask.tolist() == [[[True, True, False], [True, True, True]]]
    assert env.step([[[0], [2]]]).reward.tolist() == [[3, 9]]
    for opponent in OPPONENTS[1:]:
        env = hideseek.batch_env("repeated_game", opponent=opponent, **files)
        assert set(rewards(env, [1] * 5)) <= {4, 5, 6}


@pytest.mark.parametrize("options", [{"rounds": 0}, {"opponent": "kind"}, {"payoffs": "no.csv"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        hideseek.batch_env("repeated_game", **options)


def test_ppo_learns_to_beat_the_fictitious_player():
    learner = toys.learner(
        "rock_paper_scissors",
        options={"opponent": "fictitious", "rounds": 6},
        network={"hidden_size": 32, "own_size": 32, "critic_hidden_size": 32},
        ppo={"rollout_steps": 12, "learning_rate": 0.01},
    )
    earned = [learner.update()["payoff_row"] for _ in range(40)]
    assert abs(earned[0]) < 0.2  # Nash play earns 0 a round, and perfect foresight 1.
    assert np.mean(earned[-3:]) > 0.7
