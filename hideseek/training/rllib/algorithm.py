"""RLlib's PPO, set up for self-play from the settings that `hideseek.train` takes."""

import math
import tempfile
from contextlib import closing
from typing import Any

import ray
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

from hideseek import plugins
from hideseek.agents.checkpoint import Header
from hideseek.envs.hardware import usable_cores
from hideseek.errors import InputError
from hideseek.training.config import build_config
from hideseek.training.plan import portable
from hideseek.training.rllib.env import RowEnv, register_env
from hideseek.training.rllib.learner import AgentLearner
from hideseek.training.rllib.module import AgentModule, module_ids

SETTINGS = ("seed", "worlds", "policies", "ppo", "network", "options")
"""The fields of `TrainConfig` that mean something to RLlib."""


class GuardedPpo(PPO):
    """RLlib's PPO, except that it never starts a Ray and leaves no folder in ~/ray_results."""

    _logdir: Any

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if not ray.is_initialized():  # RLlib would start one that listens to the network.
            raise InputError("Ray is not running; build this inside `with hideseek.private_ray()`.")
        super().__init__(*arguments, **keywords)

    def _setup_logdir(self) -> None:
        if self._storage:  # Under Tune, which has a folder for each trial.
            super()._setup_logdir()
        else:
            self._scratch = tempfile.TemporaryDirectory(prefix="rllib")
            self._logdir = self._scratch.name


def ppo_config(
    env: str, *, runners: int | None = None, preset: str = "default", **settings: Any
) -> PPOConfig:
    """Return a config that trains our networks by self-play. RLlib's methods can still change it.

    Args:
        runners: processes that play, by default one for each core. With 0 this process plays.
        settings: those of `hideseek.train` that are in SETTINGS, with its untuned defaults. The
            worlds are divided among the runners, rounding up.
    """
    if extra := sorted(settings.keys() - SETTINGS):
        raise InputError(f"{extra[0]} does not apply to RLlib; only {', '.join(SETTINGS)} do.")
    runners = usable_cores() if runners is None else runners
    if not isinstance(runners, int) or runners < 0:
        raise InputError(f"runners must be a whole number of at least 0, got {runners!r}.")
    given = portable(env, build_config(preset, settings=settings))
    with closing(RowEnv(env, given.options, critic_view=True)) as sample:
        spec, agents = sample.spec, sample.possible_agents
    ours: Any = given.resolved(spec, on_gpu=False)
    header = Header(
        env=plugins.absolute(env),
        options=ours.options,
        spec=spec,
        network=ours.network,
        per_team=ours.policies == "per_team",
        training={"trainer": "rllib"},
    )
    ppo, modules = ours.ppo, module_ids(header)
    sizes = list(spec.teams.values()) if header.per_team else [spec.agents]
    lineup = [module for module, size in zip(modules, sizes, strict=True) for _ in range(size)]
    module_of = dict(zip(agents, lineup, strict=True))
    worlds_each = math.ceil(ours.worlds / max(runners, 1))
    worlds = worlds_each * max(runners, 1)
    # RLlib appends a step to each episode for its last value, which must not start a new sequence.
    sequence_steps = ppo.chunk_steps + (ppo.chunk_steps == ppo.rollout_steps)
    agent_steps = worlds * max(sizes) * (ppo.rollout_steps + 1)
    world_steps = worlds * ppo.rollout_steps
    # A minibatch counts agent-steps, yet RLlib refuses one above the batch's count of world-steps.
    minibatch_size = min(math.ceil(agent_steps / ppo.minibatches), world_steps)
    model = {"header": header, "max_seq_len": sequence_steps}
    return (
        PPOConfig(GuardedPpo)
        .environment(
            register_env(env, critic_view=True),
            env_config=ours.options,
            normalize_actions=False,
            clip_actions=bool(spec.actions.continuous),
            disable_env_checking=True,  # The check plays at random, which ignores action masks.
        )
        .debugging(seed=ours.seed % 2**31)
        .env_runners(
            num_env_runners=runners,
            num_envs_per_env_runner=worlds_each,
            rollout_fragment_length=ppo.rollout_steps,
            sample_timeout_s=None,  # A slow rollout would otherwise be dropped after a minute.
        )
        .multi_agent(
            policies=set(modules), policy_mapping_fn=lambda agent, *_, **__: module_of[agent]
        )
        .rl_module(rl_module_spec=RLModuleSpec(AgentModule, model_config=model))
        .learners(learner_class=AgentLearner)
        .training(
            train_batch_size_per_learner=world_steps,
            minibatch_size=minibatch_size,
            num_epochs=ppo.epochs,
            lr=ppo.learning_rate,
            gamma=ppo.gamma,
            lambda_=ppo.gae_lambda,
            clip_param=ppo.clip,
            entropy_coeff=ppo.entropy_weight,
            grad_clip=ppo.max_gradient_norm,
            grad_clip_by="global_norm",
            use_kl_loss=False,
            vf_clip_param=math.inf,
        )
    )
