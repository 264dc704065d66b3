"""Sweep the learning rate of `hideseek.train` with Ray Tune, one core for each trial.

    pip install ".[rllib]"
    python examples/tune_sweep.py --out runs/sweep --minutes 3

Each trial leaves an ordinary run folder, to evaluate, watch or resume.
"""

import argparse
from pathlib import Path

from ray import tune

import hideseek


def trial(config: dict, flags: argparse.Namespace) -> dict:
    run = hideseek.train(
        "quadrant",
        flags.out / f"rate-{config['rate']:g}",
        minutes=flags.minutes,
        ppo={"learning_rate": config["rate"], "muon_rate": 2 * config["rate"]},
        worlds=flags.worlds,
        compile=not flags.no_compile,
        device="cpu",
        threads=1,
        quiet=True,
    ).folder
    # Returns in self-play say little, since both teams improve. Score against a fixed opponent.
    match = hideseek.evaluate(run, "scripted", episodes=flags.episodes)
    return {"score": match["returns"]["hiders"], "run": str(run)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    # Absolute, because each trial runs in a folder of its own.
    parser.add_argument("--out", type=lambda path: Path(path).resolve(), default="runs/sweep")
    parser.add_argument("--rates", type=float, nargs="+", default=[3e-4, 1e-3, 3e-3])
    parser.add_argument("--minutes", type=float, default=3, help="of training in each trial")
    parser.add_argument("--worlds", type=int)
    parser.add_argument("--episodes", type=int, default=1000, help="for each trial's score")
    parser.add_argument("--no-compile", action="store_true")
    flags = parser.parse_args()

    with hideseek.private_ray():
        results = tune.Tuner(
            tune.with_parameters(trial, flags=flags),
            param_space={"rate": tune.grid_search(flags.rates)},
            run_config=tune.RunConfig(name="tune", storage_path=str(flags.out), verbose=0),
        ).fit()
    if results.errors:
        raise SystemExit(f"A trial failed: {results.errors[0]}")
    for result in sorted(results, key=lambda result: -result.metrics["score"]):
        print(f"hiders' return {result.metrics['score']:7.2f}  {result.metrics['run']}")


if __name__ == "__main__":
    main()
