import pytest
import torch
import toys

import hideseek
from hideseek.agents.players import TrainedPlayer
from hideseek.errors import HideSeekError, InputError
from hideseek.training.ppo import loss

QUICK = {"rollout_steps": 12, "minibatches": 2, "learning_rate": 0.01, "muon_rate": 0.01}


def trained(updates, ppo=None, **settings):
    learner = toys.learner(ppo=QUICK | (ppo or {}), **settings)
    for _ in range(updates):
        learner.update()
    return learner


def returns(learner):
    return hideseek.evaluate(TrainedPlayer(learner.checkpoint()), episodes=200)["returns"]


def whole_rollout(learner):
    learner.collector.collect(torch.Generator().manual_seed(0))
    rollout = learner.collector.rollout
    noise = torch.randn(rollout.reward.shape, generator=torch.Generator())
    return toys.whole(learner, noise, noise)


@pytest.mark.parametrize(
    "settings",
    [
        {"env": "quadrant", "worlds": 3, "options": {"steps": 7}},
        {"env": "quadrant", "worlds": 3, "options": {"steps": 7}, "preset": "paper"},
        {"options": {"ragged": True, "masked": True, "image": True}, "policies": "per_team"},
        {"options": {"game": "aim", "steps": 5}},
    ],
    ids=["default", "paper", "ragged-masked-per-team", "continuous"],
)
def test_training_sees_the_same_probabilities_as_acting(settings):
    learner = trained(2, {"chunk_steps": 4}, **settings)
    for policy in learner.model.policies:
        torch.nn.init.normal_(policy.head.weight, std=0.3, generator=torch.Generator())
    batch = whole_rollout(learner)
    assert all(each.memory.any() and each.starts[1:].any() for each in batch.sequences)
    *_, kl, clip_share = loss(learner.model, batch, learner.config.ppo)[1]
    assert (kl, clip_share) == (pytest.approx(0, abs=1e-6), 0)


def test_inactive_agents_stay_out_of_the_policy_loss_and_empty_slots_out_of_both():
    learner = trained(1, options={"ragged": True})
    batch, config = whole_rollout(learner), learner.config.ppo
    before = loss(learner.model, batch, config)[0]
    (played,) = batch.sequences
    played.advantage[~played.view.active] = 1e3
    played.actions[~played.view.active] = 0
    batch.target[~batch.view.present] = 1e3
    assert loss(learner.model, batch, config)[0] == before
    batch.target[batch.view.present & ~batch.view.active] = 1e3
    assert loss(learner.model, batch, config)[0] > before + 100


@pytest.mark.parametrize(("even", "ratio"), [(False, 4), (True, 1)])
def test_even_steps_gives_a_quiet_phase_the_same_say(monkeypatch, even, ratio):
    learner, seen = toys.learner(worlds=256, ppo=QUICK | {"even_steps": even}), []
    noise = torch.randn(12, 256, 3, generator=torch.Generator())
    noise[6:] *= 4
    monkeypatch.setattr("hideseek.training.ppo.advantages", lambda *_, **__: noise)
    monkeypatch.setattr(
        learner.ppo, "_descend", lambda batch, _: seen.append(batch) or torch.ones(6)
    )
    learner.update()
    (played,) = seen[0].sequences
    early, late = (
        played.advantage[part][played.view.active[part]] for part in (slice(6), slice(6, 12))
    )
    assert late.std() / early.std() == pytest.approx(ratio, rel=0.1)


def test_normalisers_change_only_after_the_gradient_steps(monkeypatch):
    learner, seen = trained(1), []
    moments = learner.model.policies[0].normalizer.moments["of_cue"]
    monkeypatch.setattr(learner.ppo.optimizers, "step", lambda: seen.append(int(moments.updates)))
    learner.update()
    assert (seen, moments.updates) == ([1, 1], 2)


@pytest.mark.parametrize(
    ("cut_off", "expected"), [(False, [1.875, 1.75, 1.5, 1]), (True, [2, 2, 2, 2])]
)
def test_the_critic_learns_true_values_for_endings_and_cut_offs(cut_off, expected):
    ppo = {"gamma": 0.5, "learning_rate": 0.003, "muon_rate": 0.003}
    learner = trained(60, ppo, options={"game": "wage", "cut_off": cut_off})
    assert learner.collector.rollout.value[:4].mean((1, 2)).tolist() == pytest.approx(
        expected, abs=0.1
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"policies": "per_team"},
        {"network": {"memory": "lstm", "hidden_size": 32}},
        {"ppo": {"sample_share": 0.5}},
    ],
    ids=["shared", "per-team", "lstm", "sampled"],
)
def test_a_cue_is_remembered_and_each_team_learns_its_own_answer(settings):
    assert min(returns(trained(30, **settings)).values()) > 0.9


def test_a_reward_beyond_the_gradient_window_is_learned():
    ppo = {"rollout_steps": 24, "chunk_steps": 2, "gamma": 0.99, "gae_lambda": 0.95}
    assert min(returns(trained(20, ppo, options={"game": "invest", "steps": 12})).values()) > 0.9


def test_ragged_episodes_that_span_rollouts_are_learned():
    # Bolder settings leave a team answering one way in half of all seeds.
    ppo = {"rollout_steps": 7, "learning_rate": 0.005, "muon_rate": 0.005, "entropy_weight": 0.08}
    learner = trained(60, ppo, options={"ragged": True, "image": True})
    # Agent 1 leaves before it could be paid, and agent 2 joins too late for all but the picture.
    assert returns(learner) == pytest.approx({"reds": 0.5, "blues": 1}, abs=0.07)


def test_a_continuous_action_is_learned():
    learner = trained(40, options={"game": "aim"})
    assert min(returns(learner).values()) > -0.4  # Untrained, it is about -2.


def test_counters_count_world_steps_and_finished_episodes():
    metrics = toys.learner(
        ppo={"rollout_steps": 10}, options={"game": "wage", "ragged": True}
    ).update()
    assert (metrics["world_steps"], metrics["episodes"]) == (320, 64)
    assert (metrics["length"], metrics["return_blues"]) == (4.5, 3.5)


def test_seeds_give_different_runs_and_leave_the_global_stream_alone():
    state = torch.get_rng_state()
    first, second = (trained(1, seed=seed).collector.rollout for seed in (0, 1))
    assert not torch.equal(first.view.observations["cue"], second.view.observations["cue"])
    assert torch.equal(torch.get_rng_state(), state)


def test_a_non_finite_loss_stops_training():
    learner = trained(1)
    learner.model.policies[0].head.bias.register_hook(lambda gradient: gradient * torch.nan)
    with pytest.raises(HideSeekError, match=r"Training diverged: .* is not finite in update 2"):
        learner.update()


def test_a_batch_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match=r"Training on 10,000,000 worlds needs about"):
        toys.learner("quadrant", worlds=10_000_000)
