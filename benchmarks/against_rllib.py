"""hideseek against RLlib's PPO: the same cores, game, training time and batch.

    pip install ".[rllib]" mpe2
    python benchmarks/against_rllib.py --minutes 3
    python benchmarks/against_rllib.py simple_spread --minutes 3

On quadrant both train our policy and critic. Ours has its tuned defaults, so it learns from half of
the steps that it plays, and RLlib from all. On simple_spread RLlib has the bare environment and its
own network, of like size: about 145,000 parameters. Times leave out start-up.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import fmean

import hideseek
from hideseek.envs.hardware import usable_cores, use_threads
from hideseek.training import rllib

GAMES = {"quadrant": "quadrant", "simple_spread": "mpe2.simple_spread_v4:parallel_env"}


def quadrant_config(flags):
    return rllib.ppo_config(
        "quadrant", runners=flags.runners, worlds=flags.rllib_worlds, seed=flags.seed
    )


def simple_spread_config(flags):
    from mpe2 import simple_spread_v4
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
    from ray.tune import register_env

    register_env("spread", lambda _: ParallelPettingZooEnv(simple_spread_v4.parallel_env()))
    worlds_each = max((flags.rllib_worlds or 32) // max(flags.runners, 1), 1)
    return (
        PPOConfig(rllib.GuardedPpo)
        .environment("spread")
        .debugging(seed=flags.seed)
        .env_runners(num_env_runners=flags.runners, num_envs_per_env_runner=worlds_each)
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


def run_rllib(flags, folder):
    """Return world-steps a second, and how well the result plays."""
    use_threads(None)  # The learner has every core, since the runners wait for it.
    with hideseek.private_ray(cpus=max(flags.runners, usable_cores())):
        config = quadrant_config if flags.game == "quadrant" else simple_spread_config
        algorithm = config(flags).build_algo()
        results, started = [algorithm.train()["env_runners"]], time.perf_counter()
        while len(results) < 2 or time.perf_counter() - started < 60 * flags.minutes:
            results.append(algorithm.train()["env_runners"])
        seconds = time.perf_counter() - started
        steps = [result["num_env_steps_sampled_lifetime"] for result in results]
        if flags.game == "quadrant":
            play = describe_play(rllib.export(algorithm, folder / "rllib.safetensors"), flags)
        else:  # RLlib's own network cannot be exported. Six updates are about 1,000 episodes.
            returns = [fmean(each["agent_episode_returns_mean"].values()) for each in results[-6:]]
            play = f"return {fmean(returns):.2f} over its last updates"
        algorithm.stop()
    return (steps[-1] - steps[0]) / seconds, play


def run_hideseek(flags, folder):
    """See `run_rllib`."""
    result = hideseek.train(
        GAMES[flags.game],
        folder / "run",
        minutes=flags.minutes,
        seed=flags.seed,
        device="cpu",
        quiet=True,
        **({"workers": flags.workers} if flags.workers > 1 else {}),
    )
    rate = result.metrics["world_steps"] / result.metrics["seconds"]
    return rate, describe_play(result.folder, flags)


def describe_play(policy, flags):
    """Give the first team's return: against a fixed opponent, if the game has two sides."""
    opponents = ["scripted"] if flags.game == "quadrant" else []
    match = hideseek.evaluate(policy, *opponents)
    team, mean = next(iter(match["returns"].items()))
    error = match["standard_errors"]["returns"][team]
    return f"return {mean:.2f} ± {error:.2f}" + (f" as {team} against scripted" * len(opponents))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", nargs="?", choices=GAMES, default="quadrant")
    parser.add_argument("--minutes", type=float, default=3, help="for each trainer")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1, help="hideseek's")
    parser.add_argument("--runners", type=int, default=usable_cores(), help="RLlib's")
    parser.add_argument("--rllib-worlds", type=int, help="over all runners")
    flags = parser.parse_args()
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        for name, run in (("RLlib", run_rllib), ("hideseek", run_hideseek)):
            rate, play = run(flags, Path(folder))
            print(f"{name:8}  {rate:7,.0f} world-steps/s   {play}", flush=True)
            rates.append(rate)
    print(f"hideseek is {rates[1] / rates[0]:.1f} times as fast.")


if __name__ == "__main__":
    main()
