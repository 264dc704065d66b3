import json

import pytest
import torch
import toys

import hideseek
from hideseek.agents.checkpoint import Checkpoint
from hideseek.cli.main import main
from hideseek.errors import InputError
from hideseek.training.fine_tuning import adopt


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("task", ["lock_and_return", "blueprint"])
def test_fine_tuning_keeps_the_features_and_resets_the_output(preset, task):
    small = {"preset": preset, "worlds": 2, "ppo": {"rollout_steps": 10, "minibatches": 1}}
    old, new = toys.learner("quadrant", **small), toys.learner(task, seed=1, **small)
    old.update()
    adopt(new.model, old.checkpoint())
    view = new.collector.view
    if task == "blueprint":  # Sites are new to it, and have weights of their own.
        view.observations["markers_mask"][:] = False
    first, second = old.model.policies[0], new.model.policies[0]
    memories = [
        policy(view, policy.new_memory(2, 1), view.present.clone())[1] for policy in (first, second)
    ]
    torch.testing.assert_close(*memories, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(first.head.weight, second.head.weight)
    assert torch.equal(old.model.critic.trunk.weight, new.model.critic.trunk.weight)
    assert new.model.critic.returns.updates == 0


def test_weights_from_an_unlike_game_are_refused(run, tmp_path):
    with pytest.raises(InputError, match="from quadrant cannot start this game"):
        hideseek.train("toy", tmp_path / "new", init=str(run), **toys.SMALL)
    assert not (tmp_path / "new").exists()


def test_compare_trains_each_start_and_scratch_on_equal_budgets(run, tmp_path, capsys):
    flags = ["--episodes=1", "--no-compile", "--option=steps=8", "--json", f"--out={tmp_path}"]
    main(["compare", "lock_and_return", str(run), *flags])
    results = json.loads(capsys.readouterr().out)
    assert list(results) == [str(run), "scratch"]
    assert results["scratch"][0].keys() >= {"return", "return_while_learning", "success"}
    starts = [
        Checkpoint.load(path).tensors
        for path in sorted(tmp_path.glob("*/checkpoints/*0.safetensors"))
    ]
    key, source = "policies.0.memory.gates.weight", Checkpoint.load(run).tensors
    assert [torch.equal(start[key], source[key]) for start in starts] == [True, False]


def test_a_probe_reads_the_count_from_memory_above_chance(capsys):
    main(
        [
            "compare",
            "object_counting",
            "--probe=went_left",
            "--episodes=2048",
            "--no-compile",
            "--json",
        ]
    )
    assert json.loads(capsys.readouterr().out)["scratch"][0]["accuracy"] > 1.5 / 7


def test_a_count_bonus_is_a_tenth_over_the_root_of_the_visits():
    intrinsic = {"kind": "count", "features": ["cue:1"]}  # The clock, which has four values.
    learner = toys.learner(intrinsic=intrinsic, ppo={"rollout_steps": 4}, options={"game": "wage"})
    for rollouts in (1, 2):
        assert learner.update()["bonus"] == pytest.approx(0.1 / (32 * 3 * rollouts) ** 0.5)
    assert learner.collector.rollout.reward.max() < 0.01
    assert learner.counters.latest["return_blues"] == 4  # Returns stay the game's own.


def test_distillation_error_falls_for_what_is_familiar():
    learner = toys.learner(intrinsic={"kind": "rnd"}, ppo={"rollout_steps": 4})
    bonuses = [learner.update()["bonus"] for _ in range(60)]
    assert 0 < bonuses[-1] < bonuses[2] / 5


@pytest.mark.parametrize("env", ["quadrant", "outsiders:Party"])
@pytest.mark.parametrize("kind", ["count", "rnd"])
def test_novelty_works_on_any_environment_and_is_restored(env, kind):
    settings = {"worlds": 4, "intrinsic": {"kind": kind}, "ppo": {"rollout_steps": 6}}
    first, second = toys.learner(env, **settings), toys.learner(env, **settings)
    first.update()
    second.restore(first.counters, first.checkpoint().tensors)
    assert first.update()["bonus"] == second.update()["bonus"] > 0
    torch.testing.assert_close(
        first.checkpoint().tensors, second.checkpoint().tensors, atol=0, rtol=0
    )
