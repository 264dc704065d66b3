"""Train our attention networks by self-play under RLlib's PPO, then export and evaluate them.

    pip install ".[rllib]"
    python examples/rllib_self_play.py --out runs/rllib.safetensors --updates 100

The file is an ordinary checkpoint: try `hideseek watch runs/rllib.safetensors`.
"""

import argparse

import hideseek
from hideseek.training import rllib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--env", default="quadrant")
    parser.add_argument("--out", default="runs/rllib.safetensors")
    parser.add_argument("--updates", type=int, default=100)
    parser.add_argument("--policies", choices=["shared", "per_team"], default="shared")
    parser.add_argument("--runners", type=int, help="processes that play; by default one a core")
    parser.add_argument("--worlds", type=int, help="worlds that play at once, over all runners")
    parser.add_argument("--episodes", type=int, default=1000, help="for the evaluation")
    flags = parser.parse_args()

    config = rllib.ppo_config(
        flags.env, runners=flags.runners, worlds=flags.worlds, policies=flags.policies
    )
    with hideseek.private_ray(cpus=flags.runners):
        algorithm = config.build_algo()
        for update in range(1, flags.updates + 1):
            played = algorithm.train()["env_runners"]
            returns = sorted(played.get("agent_episode_returns_mean", {}).items())
            print(
                f"update {update}: {played['num_env_steps_sampled_lifetime']:,.0f} world-steps",
                *(f"{agent} {value:.1f}" for agent, value in returns),
                sep=", ",
            )
        path = rllib.export(algorithm, flags.out)
        algorithm.stop()
    returns = hideseek.evaluate(path, episodes=flags.episodes)["returns"]
    print(f"Saved {path}. Mean returns in self-play: {returns}")


if __name__ == "__main__":
    main()
