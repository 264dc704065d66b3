"""hideseek against RLlib's PPO on mpe2's simple_spread: same cores, same time, like networks.

    pip install "ray[rllib]" mpe2
    python benchmarks/rllib_spread.py --minutes 3

Both use one shared policy, about 145,000 parameters, 4,096 world-steps an update, 4 epochs of 4
minibatches, and the same discount. Times leave out start-up.
"""

import argparse
import os
import secrets
import tempfile
import time
from pathlib import Path
from statistics import fmean
from unittest import mock

ENV = "mpe2.simple_spread_v4:parallel_env"


def run_hideseek(minutes, seed, folder):
    import hideseek

    result = hideseek.train(
        ENV, folder / "run", minutes=minutes, seed=seed, device="cpu", quiet=True
    )
    final = hideseek.evaluate(result.folder)
    rate = result.metrics["world_steps"] / result.metrics["seconds"]
    return rate, final["returns"]["agent"], final["standard_errors"]["returns"]["agent"]


def start_private_ray(folder):
    """Start Ray on loopback only, with a token, and with no telemetry or cloud metadata query."""
    os.environ.update(
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="off",
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(16),
    )
    import ray

    (folder / "ray_bootstrap_config.yaml").write_text("{}")  # Its presence skips the query.
    workers = {"env_vars": {"HOME": str(Path.home())}}
    with mock.patch.dict(os.environ, HOME=str(folder)):
        ray.init("local", include_dashboard=False, runtime_env=workers, _temp_dir=str(folder / "r"))
    return ray


def run_rllib(minutes, seed, folder):
    ray = start_private_ray(folder)
    from mpe2 import simple_spread_v4
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
    from ray.tune import register_env

    register_env("spread", lambda _: ParallelPettingZooEnv(simple_spread_v4.parallel_env()))
    config = (
        PPOConfig()
        .environment("spread")
        .debugging(seed=seed)
        .env_runners(num_env_runners=len(os.sched_getaffinity(0)), num_envs_per_env_runner=16)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[256, 256], vf_share_layers=False))
        .training(
            train_batch_size_per_learner=4096,
            minibatch_size=3072,  # In agent-steps: a quarter of the batch.
            num_epochs=4,
            lr=1e-3,
            gamma=0.98,
            lambda_=0.9,
            clip_param=0.2,
            entropy_coeff=0.01,
            use_kl_loss=False,
            vf_clip_param=1e4,
        )
    )
    try:
        algorithm = config.build_algo()
        first = algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"]
        started, returns = time.perf_counter(), []
        while time.perf_counter() - started < 60 * minutes:
            result = algorithm.train()["env_runners"]
            returns.append(fmean(result["agent_episode_returns_mean"].values()))
        rate = (result["num_env_steps_sampled_lifetime"] - first) / (time.perf_counter() - started)
        return rate, fmean(returns[-6:])  # About 1,000 episodes.
    finally:
        ray.shutdown()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rate, value = run_rllib(flags.minutes, flags.seed, Path(folder))
        print(f"RLlib     {rate:7,.0f} world-steps/s   return {value:.2f}", flush=True)
        rate, value, error = run_hideseek(flags.minutes, flags.seed, Path(folder))
        print(f"hideseek  {rate:7,.0f} world-steps/s   return {value:.2f} ± {error:.2f}")


if __name__ == "__main__":
    main()
