import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from ray import cloudpickle
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.env_context import EnvContext
from toys import SMALL

import hideseek
from hideseek.agents.checkpoint import Checkpoint
from hideseek.cli.main import main
from hideseek.errors import InputError
from hideseek.training import rllib
from hideseek.training.rllib.distribution import ActionDistribution
from hideseek.training.rllib.env import RowEnv

TINY = {"hidden_size": 32, "own_size": 32, "critic_hidden_size": 32}
RAGGED = {"ragged": True, "image": True, "cut_off": True, "game": "aim"}


def module_for(env, **settings):
    torch.manual_seed(0)
    config = rllib.ppo_config(env, **settings)
    return rllib.AgentModule(model_config=config.rl_module_spec.model_config)


def play(module, env, steps, seed=0):
    """Return a batch of each agent's [time] rows, and the views that they were made from."""
    game = hideseek.batch_env(env)
    view, rows, views = game.reset(seed), [], []
    for _ in range(steps):
        rows.append(module.rows.pack(view))
        views.append(view.map(torch.clone))
        view = game.step(torch.zeros(1, game.spec.agents, game.spec.actions.width).int()).view
    memory = torch.tensor(module.get_initial_state()["memory"]).expand(game.spec.agents, -1)
    return {"obs": torch.tensor(np.stack(rows, 1)), "state_in": {"memory": memory}}, views


@pytest.mark.parametrize("env", ["quadrant", "toy"], ids=["state", "no-state"])
def test_values_are_those_of_our_critic_on_the_whole_world(env):
    module = module_for(env)
    batches, views = zip(*(play(module, env, 3, seed) for seed in (1, 2)), strict=True)
    expected = [torch.cat([module.critic.value(view) for view in each]).T for each in views]
    values = module.compute_values({"obs": torch.cat([batch["obs"] for batch in batches])})
    torch.testing.assert_close(values, torch.cat(expected))


def test_a_frozen_seeker_gives_the_policy_no_gradient_and_a_hider_does():
    module = module_for("quadrant")
    logits = module.forward_train(play(module, "quadrant", 3)[0])["action_dist_inputs"]
    hider, seeker = (
        torch.autograd.grad(logits[slot, :, 0].sum(), module.policy.head.bias, retain_graph=True)[0]
        for slot in (0, 2)
    )
    assert hider.any()
    assert not seeker.any()


def test_the_policy_is_blind_to_the_critics_view():
    module = module_for("quadrant")
    batch, _ = play(module, "quadrant", 3)
    before = module.forward_inference(batch)["action_dist_inputs"]
    module.rows.world_columns(batch["obs"]).fill_(torch.nan)
    assert module.forward_inference(batch)["action_dist_inputs"].equal(before)


def test_the_distribution_agrees_with_torchs():
    torch.manual_seed(0)
    space = hideseek.batch_env("toy", game="aim").spec.actions
    ours, choices, values = [], [], []
    for logits in torch.randn(2, 4, 6, 5):
        logits[..., :3] = logits[..., :3].log_softmax(-1)
        ours.append(ActionDistribution.from_logits(logits, actions=space))
        choices.append(torch.distributions.Categorical(logits=logits[..., :3]))
        values.append(torch.distributions.Normal(logits[..., 3], logits[..., 4].exp()))
    action, kl, close = (
        ours[0].sample(),
        torch.distributions.kl_divergence,
        torch.testing.assert_close,
    )
    chosen, value = action.unbind(-1)
    close(ours[0].logp(action), choices[0].log_prob(chosen) + values[0].log_prob(value))
    close(ours[0].entropy(), choices[0].entropy() + values[0].entropy())
    close(ours[0].kl(ours[1]), kl(*choices) + kl(*values))
    close(ours[0].to_deterministic().sample()[..., 1], values[0].mean)


def test_runners_given_one_seed_play_different_layouts():
    first, again, second = (
        RowEnv("quadrant", EnvContext({}, worker_index=runner), False).reset(5)[0]["hider_0"]
        for runner in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != second).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"init": "run"}, "init does not apply to RLlib"),
        ({"runners": -1}, "runners must be"),
        ({"ppo": {"epoch": 2}}, "did you mean"),
        ({}, "private_ray"),
    ],
)
def test_a_mistake_is_named_before_ray_starts(settings, message):
    with pytest.raises(InputError, match=message):
        rllib.ppo_config("quadrant", **settings).build_algo()


def test_a_missing_extra_says_how_to_install_it():
    code = "import sys; sys.modules['ray.rllib'] = None; import hideseek.training.rllib"
    errors = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "HideSeekError" in errors
    assert 'pip install ".[rllib]"' in errors


class TestWithRay:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def ray_is_running():
        with hideseek.private_ray(cpus=1):
            yield

    @pytest.mark.parametrize(
        ("env", "settings"),
        [
            ("quadrant", {"policies": "per_team"}),
            ("quadrant", {"network": {"memory": "lstm"}, "ppo": {"rollout_steps": 30}}),
            ("toy", {"options": RAGGED, "ppo": {"rollout_steps": 8, "minibatches": 1}}),
            ("toy", {"options": {"masked": True}, "ppo": {"rollout_steps": 8}}),
        ],
        ids=["per-team", "lstm-across-rollouts", "ragged-continuous", "masked"],
    )
    def test_an_export_acts_as_it_did_in_rllib(self, env, settings, tmp_path):
        algorithm = rllib.ppo_config(env, runners=0, worlds=2, **settings).build_algo()
        algorithm.train()
        player = hideseek.load_policy(rllib.export(algorithm, tmp_path / "policy.safetensors"))
        episodes = algorithm.env_runner.sample(num_episodes=2)
        game = RowEnv(env, player.header.options, critic_view=True)
        teams = [team for team, size in game.spec.teams.items() for _ in range(size)]
        rows = next(iter(algorithm.env_runner.module.values())).rows
        for episode in episodes:
            for agent, team in zip(game.possible_agents, teams, strict=True):
                life, policy = episode.agent_episodes[agent], player.policies[team]
                assert any(each.updates == 1 for each in policy.normalizer.moments.values())
                view = rows.own_view(torch.tensor(life.get_observations()[:-1])[:, None])
                starts = torch.arange(len(life))[:, None, None] == 0
                # Stale memory, which the start of an episode must clear.
                distribution, _ = policy(view, policy.new_memory(1, 1) + 1, starts)
                actions = torch.tensor(life.get_actions())[:, None, None]
                np.testing.assert_allclose(
                    distribution.log_probability(actions).flatten(),
                    life.get_extra_model_outputs("action_logp"),
                    atol=1e-5,
                )
        algorithm.stop()

    def test_a_remote_runner_learns_a_registered_game_that_needs_memory(self, tmp_path):
        cloudpickle.register_pickle_by_value(sys.modules["toys"])  # Runners cannot import it.
        ppo = {"rollout_steps": 4, "epochs": 4, "minibatches": 2, "learning_rate": 0.01}
        config = rllib.ppo_config(
            "toy", runners=1, worlds=32, policies="per_team", ppo=ppo, network=TINY
        )
        algorithm = config.build_algo()
        for _ in range(15):
            algorithm.train()
        path = rllib.export(algorithm, tmp_path / "policy.safetensors")
        algorithm.stop()
        # Without memory, the best is 0.5.
        assert min(hideseek.evaluate(path, episodes=200)["returns"].values()) > 0.8

    def test_an_export_can_be_watched_and_fine_tuned_but_not_resumed(self, tmp_path):
        algorithm = rllib.ppo_config("quadrant", runners=0, worlds=2).build_algo()
        path = rllib.export(algorithm, tmp_path / "new" / "policy.safetensors")
        assert "ray_results" not in Path(algorithm.logdir).parts
        with pytest.raises(InputError, match="is a folder"):
            rllib.export(algorithm, tmp_path)
        algorithm.stop()
        main(["watch", str(path), "--save", str(tmp_path / "a.png")])
        assert (tmp_path / "a.png").exists()
        still = {"learning_rate": 0, "muon_rate": 0}
        run = hideseek.train(
            "quadrant", tmp_path / "run", minutes=0, init=str(path), ppo=still, seed=1, **SMALL
        )
        before, after = Checkpoint.load(path).tensors, Checkpoint.load(run.folder).tensors
        for name in ("policies.0.encoder.output.weight", "critic.trunk.weight"):
            assert before[name].equal(after[name])
        with pytest.raises(InputError):
            hideseek.resume(path)

    def test_rllibs_own_network_trains_on_only_what_an_agent_sees(self, tmp_path):
        algorithm = (
            PPOConfig(rllib.GuardedPpo)
            .environment(rllib.register_env("quadrant"), env_config={"physics": "pymunk"})
            .debugging(seed=0)
            .env_runners(num_env_runners=0)
            .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
            .training(train_batch_size_per_learner=80, minibatch_size=80, num_epochs=1)
            .build_algo()
        )
        assert algorithm.train()["env_runners"]["episode_len_mean"] == 80
        own, lidar, sets = 16, 30, 3 * 17 + 2 * 21 + 21
        assert algorithm.get_module("shared").observation_space.shape == (own + lidar + sets,)
        with pytest.raises(InputError, match="ppo_config"):
            rllib.export(algorithm, tmp_path / "policy.safetensors")
        algorithm.stop()
